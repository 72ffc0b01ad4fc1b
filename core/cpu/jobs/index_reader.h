// Reads the index inputs of a gather or a scatter.
#pragma once

#include "core/cpu/job.h"
#include "core/kernels/layout/walk.h"

namespace lazuli::cpu {

class IndexReader {
 public:
  static constexpr Index kBatch = 256;

  // Reads the first `axes` axes of `input`.
  IndexReader(const Access& input, int axes)
      : buffer_(input.buffer), width_(bytesOf(input.dtype)), walk_(input.layout.axes(0, axes)) {}

  // At most kBatch, and in 64 bits, so that no index is narrowed before it has been checked.
  void read(int64_t* indices, const Memory& memory, int64_t position, Index count) const {
    int32_t narrow[kBatch];
    void* target = width_ == 8 ? static_cast<void*>(indices) : narrow;
    walk_.read(static_cast<std::byte*>(target), memory.buffers[buffer_], position, count, width_);
    if (width_ == 4) std::copy_n(narrow, count, indices);
  }

 private:
  BufferId buffer_;
  int width_;
  kernels::Walk walk_;
};

}  // namespace lazuli::cpu
