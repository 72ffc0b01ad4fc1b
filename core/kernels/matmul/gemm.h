// Matrix products. Each result adds up its terms in an order that depends on nothing but the shapes
// and strides, so a product can be split into parts by rows or by columns in any way.
#pragma once

#include "core/kernels/matmul/small_weights.h"

namespace lazuli::kernels {

// c = a b, or c += a b. The sizes are at least 1.
struct MatrixProduct {
  Matrix a;
  Matrix b;
  std::byte* c;
  Index cStride;
  Index rows;
  Index columns;
  Index depth;
  bool accumulates;
  PanelFormat format;
  // `b` already packed, and the row of those at which this product starts.
  Panels panels{};
  Index firstRow = 0;
};

inline constexpr Index kProductScratchBytes =
    kBlockPanels * (kBlockSteps + 2) * PanelFormat::kRowBytes + 16 * 1024 + kPackScratchBytes;

// A few rows of `a` are copied to this fixed stride and stay in L1, while a block of `b` streams
// past from L2. The kernel then reaches every row at a constant offset from one pointer. Rows that
// already have this stride are read in place.
inline constexpr Index kLeftStride = kBlockSteps + 4;

// Packed panels, cache blocks and a register tile. It sums each block of depth apart, and adds
// those to `c` in order.
void multiplyBlocked(const MatrixProduct& product, std::byte* scratch);
int tileRows(PanelFormat format);

// One f32 row of at most kLongestRow elements by panels. It streams each weight once.
inline constexpr Index kLongestRow = 1024;
void multiplyRowByPanels(const MatrixProduct& product, std::byte* scratch);

// The two below take one element a step, so not the 16-bit format.

// For one column, with `c` contiguous. Every element of `a` is used once, so nothing is packed.
// It sums in the order that suits a matrix with `strides`, which may be one that `a` is part of.
void multiplyVector(const MatrixProduct& product, TileStrides strides, std::byte* scratch);

// For sizes at which packing would cost more than the product. Neither operand converts, and the
// rows of `b` together fill at most kTinyVectors vectors.
inline constexpr Index kTinyVectors = 32;
// Products whose operands lie a fixed number of elements apart. `c` is contiguous throughout.
struct TinyBatch {
  Index count = 1;
  Index aStep = 0;
  Index bStep = 0;
};
void multiplyTiny(const MatrixProduct& product, TinyBatch batch = {});

}  // namespace lazuli::kernels
