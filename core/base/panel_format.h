// How the right operand of a matrix product is packed: panels a few columns wide, each holding its
// columns for every row in turn, padded with zeros. 16-bit integers are interleaved by pairs of
// rows, as the SIMD dot instruction wants them.
#pragma once

#include "core/base/dim.h"
#include "core/base/dtype.h"

namespace lazuli {

struct PanelFormat {
  static constexpr int kRowBytes = 32;

  DType element;

  // For operands of these dtypes, accumulated in `accumulator`.
  static constexpr PanelFormat of(DType left, DType right, DType accumulator) {
    const auto fitsI16 = [](DType dtype) { return bytesOf(dtype) == 1 || dtype == DType::I16; };
    if (accumulator == DType::I32 && fitsI16(left) && fitsI16(right)) return {DType::I16};
    // A wrapping product has the same bits whether it is signed or not.
    if (accumulator == DType::U32) return {DType::I32};
    return {accumulator == DType::U64 ? DType::I64 : accumulator};
  }

  constexpr int rowsPerStep() const { return element == DType::I16 ? 2 : 1; }
  constexpr int columns() const { return kRowBytes / (bytesOf(element) * rowsPerStep()); }
  Dim paddedRows(Dim rows) const { return rows.ceilDiv(rowsPerStep()) * rowsPerStep(); }
  Dim elementsFor(Dim rows, Dim width) const {
    return paddedRows(rows) * width.ceilDiv(columns()) * columns();
  }
};

}  // namespace lazuli
