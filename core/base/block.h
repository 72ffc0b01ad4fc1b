// An owned run of heap bytes for tensor data or scratch.
//
// Any allocation may move a block, unless the heap is held (`heap.h`). So ask for `data()` again
// after one, or when `Heap::moves` has changed, and store no address inside a block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace lazuli {

class Block {
 public:
  static constexpr int kAlignment = 64;
  // SIMD loops read whole vectors, and so up to this far past a block's end. They never write
  // there.
  static constexpr int kSlack = 64;

  Block() = default;
  // Evicts idle storages if need be, and fails with OutOfMemory if that is not enough.
  explicit Block(int64_t bytes);
  Block(Block&& other) noexcept { *this = std::move(other); }
  Block& operator=(Block&& other) noexcept;
  ~Block();

  explicit operator bool() const { return allocation_ != nullptr; }
  std::byte* data() const {
    return allocation_ + (-reinterpret_cast<uintptr_t>(allocation_) & (alignmentFor(bytes_) - 1));
  }
  size_t bytes() const { return bytes_; }

  // The heap's hook.
  static void move(std::byte* from, std::byte* to);

 private:
  // Small blocks come in millions, and gain nothing from starting on a cache line or from moving.
  static bool isSmall(size_t bytes) { return bytes < 1024; }
  static size_t alignmentFor(size_t bytes) { return isSmall(bytes) ? 16 : kAlignment; }
  static size_t paddedSize(size_t bytes) { return bytes + alignmentFor(bytes) + kSlack; }

  bool isMovable() const;
  bool tryToAllocate();
  void recordOwner();

  std::byte* allocation_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace lazuli
