// How the right operand of a matrix product is packed: panels a few columns wide, each holding its
// columns for every row in turn, padded with zeros. 16-bit integers are interleaved by pairs of
// rows, as the SIMD dot instruction wants them.
//
// Weights of 8 or 16 bits keep their own dtype, in the order of the panels that they widen to.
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

// Quantised weights, in panels of 8 columns. For each group of rows, a panel has a record: each
// column's f32 scale, each one's u8 zero, and rows of one u32 for each column. Such a word has the
// unsigned codes of several rows, from its lowest bits up. A weight is `(code - zero) * scale`.
struct CodeFormat {
  static constexpr int kColumns = 8;
  static constexpr int kHeaderBytes = kColumns * 5;

  // 4 or 8, or 0 for plain panels.
  int bits = 0;
  // A multiple of 8.
  int groupSize = 0;

  int recordBytes() const { return kHeaderBytes + groupSize * bits; }

  // Records are attached to a value in a dtype that no plain panel has, with the shape
  // [panels, groups, a record].
  static constexpr DType dtypeFor(int bits) { return bits == 8 ? DType::U32 : DType::U64; }
  static CodeFormat of(DType dtype, Dim recordLength) {
    if (dtype != dtypeFor(4) && dtype != dtypeFor(8)) return {};
    const int bits = dtype == dtypeFor(8) ? 8 : 4;
    return {bits, static_cast<int>((recordLength.value() * bytesOf(dtype) - kHeaderBytes) / bits)};
  }
};

}  // namespace lazuli
