// An owned run of heap bytes for tensor data or scratch.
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
  Block& operator=(Block&& other) noexcept {
    std::swap(allocation_, other.allocation_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Block();

  explicit operator bool() const { return allocation_ != nullptr; }
  std::byte* data() const {
    return allocation_ + (-reinterpret_cast<uintptr_t>(allocation_) & (alignmentFor(bytes_) - 1));
  }
  size_t bytes() const { return bytes_; }

 private:
  // Small blocks come in millions, and gain nothing from starting on a cache line.
  static size_t alignmentFor(size_t bytes) { return bytes < 1024 ? 16 : kAlignment; }
  static size_t paddedSize(size_t bytes) { return bytes + alignmentFor(bytes) + kSlack; }

  std::byte* allocation_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace lazuli
