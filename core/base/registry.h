// Finds an object again by its number, without owning it. The object leaves before it dies.
#pragma once

#include <cstdint>
#include <unordered_map>

namespace lazuli {

template <typename T>
class Registry {
 public:
  void add(int64_t number, T* object) { entries_[number] = object; }
  void remove(int64_t number) { entries_.erase(number); }
  T* find(int64_t number) const {
    const auto found = entries_.find(number);
    return found == entries_.end() ? nullptr : static_cast<T*>(found->second);
  }
  // Into a new table, which takes the lowest memory that is free.
  void settle() {
    Entries fresh;
    for (const auto& [number, object] : entries_) fresh[number] = object;
    entries_.swap(fresh);
  }

 private:
  // Untyped, so that all registries share their code.
  using Entries = std::unordered_map<int64_t, void*>;
  Entries entries_;
};

}  // namespace lazuli
