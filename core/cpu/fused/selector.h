// Keeps the best of each row of a product's results as its tiles are computed, so that the results
// are never stored. Ties go by position, so the tiles may come in any order and from any thread.
#pragma once

#include "core/cpu/fused/program.h"
#include "core/kernels/reduce/reduce.h"
#include "core/kernels/sort/top_k.h"

namespace lazuli::cpu {

class Selector {
 public:
  // `scores` computes what is compared from the buffer `product`.
  Selector(const Selection& selection, const Kernel& scores, BufferId product,
           ScratchLayout& scratch);

  int64_t workspaceBytes() const { return rows_.total * rowBytes_; }
  // Once for each run, on the calling thread.
  void begin(const Memory& memory) const;
  // `tile` holds the product's results, each of `width` bytes: `runs` runs of `length` positions,
  // which start at `first` and lie `step` apart.
  void take(const Memory& memory, std::byte* scratch, const std::byte* tile, int width,
            int64_t first, int64_t length, Index runs, int64_t step) const;
  // After the last tile, these units write the outputs.
  int64_t finishingUnits() const { return rows_.count(); }
  void finish(const Memory& memory, int64_t unit) const;

 private:
  // In the workspace, a row's leaders follow its lock.
  kernels::Leader* leadersOf(const Memory& memory, int64_t row) const;
  void offer(kernels::Leader* leaders, const std::byte* scores, Index count, Index first) const;

  Selection selection_;
  Program program_;
  BufferId product_;
  DType lanes_;
  int64_t scratchOffset_;
  int64_t rowBytes_;
  Pieces rows_;
  kernels::ArgReducer argReduce_;
};

}  // namespace lazuli::cpu
