// Running sums, products and extremes along one strided run.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/loop.h"

namespace lazuli::kernels {

struct Scanner {
  // If `continues`, it starts from the result one stride before `out`.
  void (*scan)(void* out, const void* values, Index count, Index stride, bool continues);
  // Combines the one value at `carry` into each of `count` contiguous results.
  void (*applyCarry)(void* out, const void* carry, Index count);
};

Scanner scannerFor(Opcode opcode, DType lanes);

}  // namespace lazuli::kernels
