// Running sums, products and extremes along one strided run.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

struct Scanner {
  // Scans `lines` runs, each right after the one before. If `continues`, a run starts from the
  // result one stride before it.
  void (*scan)(void* out, const void* values, Index lines, Index count, Index stride,
               bool continues);
  // Combines the one value at `carry` into each of `count` contiguous results.
  void (*applyCarry)(void* out, const void* carry, Index count);
};

Scanner scannerFor(Opcode opcode, DType lanes);

}  // namespace lazuli::kernels
