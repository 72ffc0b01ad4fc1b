// What JavaScript holds, by number. An embind handle for each would cost several microseconds.
#pragma once

#include <memory>
#include <vector>

#include "core/runtime/skeleton.h"

namespace lazuli::bindings {

template <typename T>
class HandleTable {
 public:
  int add(T item) {
    if (firstFree_ < 0) {
      entries_.push_back({std::move(item), -1});
      return static_cast<int>(entries_.size()) - 1;
    }
    const int handle = std::exchange(firstFree_, entries_[firstFree_].nextFree);
    entries_[handle].item = std::move(item);
    return handle;
  }

  T& operator[](int handle) { return entries_[handle].item; }

  void release(int handle) { entries_[handle] = {T(), std::exchange(firstFree_, handle)}; }

  // Cuts the table to the handles in use, and moves it lower if it grew among a large graph.
  void settle() {
    while (!entries_.empty() && !entries_.back().item) entries_.pop_back();
    firstFree_ = -1;
    for (int handle = static_cast<int>(entries_.size()); handle-- > 0;) {
      if (!entries_[handle].item) entries_[handle].nextFree = std::exchange(firstFree_, handle);
    }
    std::vector<Entry> fresh;
    fresh.reserve(entries_.size());
    if (fresh.data() > entries_.data() && entries_.size() > entries_.capacity() / 4) return;
    for (Entry& entry : entries_) fresh.push_back(std::move(entry));
    entries_.swap(fresh);
  }

 private:
  struct Entry {
    T item;
    int nextFree;
  };

  // In one piece, since pieces among a graph's nodes would cut the heap up.
  std::vector<Entry> entries_;
  int firstFree_ = -1;
};

inline HandleTable<Value> valueHandles;
inline HandleTable<std::unique_ptr<Skeleton>> skeletonHandles;
inline HandleTable<std::unique_ptr<Run>> runHandles;

}  // namespace lazuli::bindings
