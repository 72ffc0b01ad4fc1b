#include <algorithm>
#include <tuple>

#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {

using simd::load;
using simd::store;

[[gnu::noinline]] double dotProduct(const double* x, const double* y, Index count) {
  Index at = 0;
  double total = 0;
  if (count >= 8) {
    Doubles8 sums{};
    LAZULI_PLAIN_LOOP
    for (; at + 8 <= count; at += 8)
      sums = simd::multiplyAdd(load<Doubles8>(x + at), load<Doubles8>(y + at), sums);
    const Doubles4 halves = simd::half<false>(sums) + simd::half<true>(sums);
    total = (halves[0] + halves[2]) + (halves[1] + halves[3]);
  }
  LAZULI_PLAIN_LOOP
  for (; at < count; ++at) total += x[at] * y[at];
  return total;
}

[[gnu::noinline]] void addMultiple(double* y, const double* x, double factor, Index count) {
  const auto factors = simd::splat<Doubles4>(factor);
  Index at = 0;
  LAZULI_PLAIN_LOOP
  for (; at + 4 <= count; at += 4)
    store(y + at, simd::multiplyAdd(factors, load<Doubles4>(x + at), load<Doubles4>(y + at)));
  LAZULI_PLAIN_LOOP
  for (; at < count; ++at) y[at] += factor * x[at];
}

[[gnu::noinline]] void setMultiple(double* y, const double* x, double factor, Index count) {
  Index at = 0;
  // Adding 0 keeps -0 out of results.
  LAZULI_PLAIN_LOOP
  for (; at + 4 <= count; at += 4) store(y + at, factor * load<Doubles4>(x + at) + 0.0);
  LAZULI_PLAIN_LOOP
  for (; at < count; ++at) y[at] = factor * x[at] + 0.0;
}

[[gnu::noinline]] void clearDoubles(double* y, Index count) {
  // A literal zero would become memset, which in wasm is a call out to the runtime.
  const auto zeros = simd::constant<Doubles4, 0>();
  Index at = 0;
  LAZULI_PLAIN_LOOP
  for (; at + 4 <= count; at += 4) store(y + at, zeros);
  LAZULI_PLAIN_LOOP
  for (; at < count; ++at) y[at] = zeros[0];
}

[[gnu::noinline]] double noiseAt(uint32_t position) {
  uint32_t bits = (position + 1) * 0x9e3779b9U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  return static_cast<int32_t>((bits ^ bits >> 13) * 0xc2b2ae35U | 1) * 0x1p-31;
}

[[gnu::noinline]] void copyDoubles(double* to, TileStrides toStrides, const double* from,
                                   TileStrides fromStrides, Index rows, Index columns) {
  // Choosing a vector loop takes longer than copying so few.
  if (rows * columns < 16) {
    for (Index j = 0; j < columns; ++j, to += toStrides.column, from += fromStrides.column) {
      LAZULI_PLAIN_LOOP
      for (Index i = 0; i < rows; ++i) to[i * toStrides.row] = from[i * fromStrides.row];
    }
    return;
  }
  copyTile(reinterpret_cast<std::byte*>(to), toStrides, reinterpret_cast<const std::byte*>(from),
           fromStrides, rows, columns, sizeof(double));
}

void loadInput(const LinalgCall& call) {
  // A column of `a` is read as a row of the transpose.
  const Matrix& input = call.inputs[call.option & kLoadSecond];
  const Matrix tile =
      ((call.option & kLoadTransposed) != 0 ? input : input.transposed()).at(call.column, call.row);
  const MatrixView& a = call.a;
  if (tile.conversion->isNeeded())
    return tile.read(reinterpret_cast<std::byte*>(a.data), a.columnStep, a.columns, a.rows,
                     call.scratch);
  copyDoubles(a.data, {a.columnStep, 1}, reinterpret_cast<const double*>(tile.data), tile.strides,
              a.columns, a.rows);
}

void copyMatrix(const LinalgCall& call) {
  const auto& [a, b] = std::tie(call.a, call.b);
  copyDoubles(a.data, {a.columnStep, a.rowStep}, &b(call.row, call.column),
              {b.columnStep, b.rowStep}, a.columns, a.rows);
}

void fillMatrix(const LinalgCall& call) {
  const MatrixView& a = call.a;
  for (Index j = 0; j < a.columns; ++j) {
    const Index diagonal = call.column + j - call.row;
    const Index count = call.option == kFillZeroAbove ? std::min(diagonal, a.rows) : a.rows;
    if (a.rowStep == 1) {
      clearDoubles(a.column(j), count);
    } else {
      for (Index i = 0; i < count; ++i) a(i, j) = 0;
    }
    if (call.option == kFillIdentity && diagonal >= 0 && diagonal < a.rows) a(diagonal, j) = 1;
  }
}

void multiplyMatrices(const LinalgCall& call) {
  const auto& [a, b, c] = std::tie(call.a, call.b, call.c);
  if (call.option == kProductSubtractAbove && call.row >= call.column + a.columns) return;
  const Conversion plain(DType::F64, DType::F64);
  const auto transposeAt = [&](const MatrixView& x, Index row, Index column) {
    return Matrix{reinterpret_cast<std::byte*>(&x(row, column)), {x.columnStep, x.rowStep}, &plain};
  };
  // The product kernel is row-major and only adds, so this is c' b', and is subtracted afterwards.
  const bool subtracts = call.option >= kProductSubtract;
  auto* const tile = reinterpret_cast<double*>(call.scratch + kProductScratchBytes);
  multiplyBlocked({transposeAt(c, 0, call.column),
                   transposeAt(b, call.row, 0),
                   reinterpret_cast<std::byte*>(subtracts ? tile : a.data),
                   subtracts ? a.rows : a.columnStep,
                   a.columns,
                   a.rows,
                   b.columns,
                   call.option == kProductAdd,
                   {DType::F64}},
                  call.scratch);
  for (Index j = 0; subtracts && j < a.columns; ++j)
    addMultiple(a.column(j), tile + j * a.rows, -1, a.rows);
}

void multiplyThin(const LinalgCall& call) {
  const auto& [a, b, c] = std::tie(call.a, call.b, call.c);
  const double sign = call.option >= kProductSubtract ? -1 : 1;
  for (Index j = 0; j < a.columns; ++j) {
    if (call.option == kProductSet) clearDoubles(a.column(j), a.rows);
    if (b.rowStep == 1) {
      for (Index k = 0; k < b.columns; ++k)
        addMultiple(a.column(j), &b(call.row, k), sign * c(k, call.column + j), a.rows);
    } else {
      for (Index i = 0; i < a.rows; ++i)
        a(i, j) += sign * dotProduct(&b(call.row + i, 0), c.column(call.column + j), b.columns);
    }
  }
}

}  // namespace lazuli::kernels
