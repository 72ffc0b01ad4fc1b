// An operand of a product, and how its tiles are read in the type that the product works in.
#pragma once

#include "core/kernels/elementwise/convert.h"
#include "core/kernels/layout/tile.h"

namespace lazuli::kernels {

// From one stored dtype to another that holds its values.
class Conversion {
 public:
  static constexpr Index kBatch = 1024;
  static constexpr Index kBatchBytes = kBatch * 8;  // u128 never converts

  Conversion() = default;
  Conversion(DType from, DType to);

  bool isNeeded() const { return !loops_.empty(); }
  int fromWidth() const { return fromWidth_; }
  int toWidth() const { return toWidth_; }
  // At most kBatch elements. `scratch` holds two batches.
  void run(std::byte* to, const std::byte* from, Index count, std::byte* scratch) const;

 private:
  Loops loops_;
  int fromWidth_ = 0;
  int toWidth_ = 0;
};

struct Matrix {
  static constexpr Index kScratchBytes = 3 * Conversion::kBatchBytes;

  const std::byte* data;
  TileStrides strides;
  const Conversion* conversion;

  Matrix at(Index row, Index column) const {
    const int64_t offset = int64_t{row} * strides.row + int64_t{column} * strides.column;
    return {offsetBy(data, offset * conversion->fromWidth()), strides, conversion};
  }
  Matrix transposed() const { return {data, {strides.column, strides.row}, conversion}; }
  // Whether a kernel can read its rows where they are.
  bool hasPlainRows() const { return strides.column == 1 && !conversion->isNeeded(); }

  // Writes a converted tile with contiguous rows.
  void read(std::byte* to, Index toStride, Index rows, Index columns, std::byte* scratch) const;
};

}  // namespace lazuli::kernels
