// A vector that keeps its first few elements inline, so that shapes cost no allocation.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace lazuli {

template <typename T, int InlineCount>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  SmallVector() = default;
  SmallVector(std::initializer_list<T> items) { append(items.begin(), items.end()); }
  SmallVector(const T* first, const T* last) { append(first, last); }
  SmallVector(int count, T fill) {
    reserve(count);
    std::fill_n(data(), count, fill);
    size_ = count;
  }
  [[gnu::noinline]] SmallVector(const SmallVector& other) : items_(other.items_) {
    if (other.onHeap())
      append(other.begin(), other.end());
    else
      size_ = other.size_;
  }
  SmallVector(SmallVector&& other) noexcept
      : items_(other.items_),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, InlineCount)) {}
  SmallVector& operator=(SmallVector other) noexcept {
    swap(other);
    return *this;
  }
  ~SmallVector() {
    if (onHeap()) freeHeap();
  }

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return onHeap() ? items_.heap : reinterpret_cast<T*>(items_.local); }
  const T* data() const { return const_cast<SmallVector*>(this)->data(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](int index) { return data()[index]; }
  const T& operator[](int index) const { return data()[index]; }
  T& back() { return data()[size_ - 1]; }
  const T& back() const { return data()[size_ - 1]; }

  SmallVector slice(int first, int last) const { return {begin() + first, begin() + last}; }
  int indexOf(const T& item) const {
    const T* found = std::find(begin(), end(), item);
    return found == end() ? -1 : static_cast<int>(found - begin());
  }
  bool contains(const T& item) const { return indexOf(item) >= 0; }

  void push_back(T item) {
    reserve(size_ + 1);
    data()[size_++] = item;
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void append(const SmallVector& other) { append(other.begin(), other.end()); }
  void insert(int index, T item) {
    push_back(item);
    std::rotate(begin() + index, end() - 1, end());
  }
  void erase(int index) {
    std::copy(begin() + index + 1, end(), begin() + index);
    --size_;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  bool onHeap() const { return capacity_ > InlineCount; }

  void swap(SmallVector& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] void append(const T* first, const T* last) {
    reserve(size_ + static_cast<int>(last - first));
    T* next = end();
    size_ += static_cast<int>(last - first);
    while (first != last) *next++ = *first++;
  }

  void reserve(int count) {
    if (count > capacity_) grow(std::max(count, 2 * capacity_));
  }

  [[gnu::noinline]] void grow(int capacity) {
    T* larger = static_cast<T*>(::operator new(capacity * sizeof(T)));
    std::copy(begin(), end(), larger);
    if (onHeap()) freeHeap();
    items_.heap = larger;
    capacity_ = capacity;
  }

  [[gnu::noinline]] void freeHeap() {
    ::operator delete(static_cast<void*>(items_.heap), capacity_ * sizeof(T));
  }

  union Items {
    T* heap;
    alignas(T) unsigned char local[InlineCount * sizeof(T)];
  } items_;
  int size_ = 0;
  int capacity_ = InlineCount;
};

}  // namespace lazuli
