// Panels that are narrower than the product works in. They widen a block at a time, or for a single
// row, in registers.
#pragma once

#include "core/kernels/matmul/pack.h"

namespace lazuli::kernels {

struct Panels {
  // The first panel, at its first row. Null if the operand is not packed.
  const std::byte* data = nullptr;
  Index panelBytes = 0;
  // That of the PanelFormat, unless they are narrower.
  DType dtype = DType::Bool;
  CodeFormat codes{};

  Panels from(Index panel) const {
    return {offsetBy(data, int64_t{panel} * panelBytes), panelBytes, dtype, codes};
  }
};

// Writes `depth` rows of one panel, from row `first`, in `format`.
void widenPanel(std::byte* to, const Panels& panel, Index first, Index depth, PanelFormat format);

// sums[0 to 16] = a[0 to depth] times the rows from `first` of two coded panels, which lie
// `panelBytes` apart. `first` is a multiple of 8, and `prepareRow` has seen `a`.
void multiplyCodedRow(float* sums, const float* a, const Panels& panels, Index first, Index depth);
// Pads `a` to a multiple of 8, and writes behind that what `multiplyCodedRow` wants of it. It needs
// room for three times as much.
void prepareRow(float* a, Index depth, CodeFormat codes);

}  // namespace lazuli::kernels
