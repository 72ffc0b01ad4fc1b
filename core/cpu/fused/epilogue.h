// The kernel that a product or a convolution runs on its results while they are in cache.
#pragma once

#include "core/cpu/fused/program.h"

namespace lazuli::cpu {

class Epilogue {
 public:
  Epilogue(const Kernel& kernel, ScratchLayout& scratch)
      : program_(kernel, Program::Use::StoreAnywhere),
        output_(kernel.output),
        scratchOffset_(scratch.add(program_.scratchBytes())) {}

  // Once for each run, on the calling thread.
  void begin() const { program_.expect(program_.size()); }

  // Stores `runs` runs of `length` positions, which start at `first` and lie `step` apart.
  void run(const Memory& memory, std::byte* scratch, int64_t first, int64_t length, Index runs = 1,
           int64_t step = 0) const {
    Evaluator evaluator(program_, memory, scratch + scratchOffset_);
    for (; runs > 0; --runs, first += step)
      evaluator.store(memory.buffers[output_], first, first + length);
  }

 private:
  Program program_;
  BufferId output_;
  int64_t scratchOffset_;
};

}  // namespace lazuli::cpu
