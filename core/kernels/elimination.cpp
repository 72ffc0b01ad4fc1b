// The leaves of LU, Cholesky and triangular solves. The rest of their work is matrix products.
#include <algorithm>

#include "core/kernels/dense_loops.h"
#include "core/kernels/fault.h"

namespace lazuli::kernels {

LAZULI_COMPACT void factorLuLeaf(const DenseCall& call) {
  const Dense a = call.a;
  for (Index j = 0; j < a.columns; ++j) {
    double* const column = &a(j, j);
    const Index length = a.rows - j;
    Index best = 0;
    double peak = 0;
    for (Index i = 0; i < length; ++i) {
      // A NaN wins and ends the search, so that it is not taken for a column of zeros.
      if (std::abs(column[i]) <= peak) continue;
      peak = std::abs(column[i]);
      best = i;
      if (std::isnan(peak)) break;
    }
    simd::store(call.b.data + j, static_cast<int32_t>(best));
    if (peak == 0) continue;
    for (Index k = 0; k < a.columns; ++k) std::swap(a(j, k), a(j + best, k));
    // Unlike a reciprocal, dividing gives exactly 1 for a repeated row, which then cancels.
    const double pivot = -column[0];
    Index i = 1;
    for (; i + 2 <= length; i += 2)
      simd::store(column + i, simd::load<simd::F64>(column + i) / pivot);
    if (i < length) column[i] /= pivot;
    for (Index k = j + 1; k < a.columns; ++k)
      addMultiple(&a(j + 1, k), column + 1, a(j, k), length - 1);
  }
}

LAZULI_COMPACT void swapRows(const DenseCall& call) {
  constexpr int kTogether = 4;
  const Dense a = call.a;
  const Dense pivots = call.b;
  // Several columns at once, so that their cache misses overlap. The last may stand for several.
  for (Index j = 0; j < a.columns; j += kTogether) {
    double* columns[kTogether];
#pragma GCC unroll 4
    for (int k = 0; k < kTogether; ++k) columns[k] = a.column(std::min(j + k, a.columns - 1));
    // Wasm has no prefetch. Reading the columns in order fetches them sooner than the swaps would.
    for (Index i = 0; i < a.rows && 16 * pivots.rows >= a.rows; i += 8) {
#pragma GCC unroll 4
      for (const volatile double* column : columns) static_cast<void>(double{column[i]});
    }
    for (Index i = 0; i < pivots.rows; ++i) {
      const Index other = i + simd::load<int32_t>(pivots.data + i);
      double held[kTogether][2];
#pragma GCC unroll 4
      for (int k = 0; k < kTogether; ++k) {
        held[k][0] = columns[k][i];
        held[k][1] = columns[k][other];
      }
#pragma GCC unroll 4
      for (int k = 0; k < kTogether; ++k) {
        columns[k][i] = held[k][1];
        columns[k][other] = held[k][0];
      }
    }
  }
}

LAZULI_COMPACT void checkPivots(const DenseCall& call) {
  static constexpr const char* kMessages[] = {
      "solve: matrix {} is singular: pivot {} is zero",
      "inv: matrix {} is singular: pivot {} is zero",
      "grad: the vectors of eigh or svd have no gradient where two values are equal, or s is 0"};
  for (Index i = 0; i < call.a.rows; ++i) {
    if (call.a(i, i) == 0)
      return fault.report(ErrorCode::SingularMatrix, kMessages[call.option], call.item, i);
  }
}

LAZULI_COMPACT void perturbPivots(const DenseCall& call) {
  const Dense& a = call.a;
  double smallest = 1;
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i <= j; ++i) {
      if (a(i, j) != 0) smallest = std::min(smallest, std::abs(a(i, j)));
    }
  }
  for (Index i = 0; i < a.rows; ++i) {
    if (a(i, i) == 0) a(i, i) = std::max(smallest * 0x1p-60, 0x1p-1000);
  }
}

LAZULI_COMPACT void scaleByDeterminant(const DenseCall& call) {
  // The exponent is kept apart, since a partial product can overflow where the whole does not.
  double fraction = 1;
  int exponent = 0;
  for (Index i = 0; i < call.b.rows; ++i) {
    int own = 0;
    int carried = 0;
    const double pivot = std::frexp(call.b(i, i), &own);
    fraction = std::frexp(fraction * (simd::load<int32_t>(call.c.data + i) == 0 ? pivot : -pivot),
                          &carried);
    exponent += own + carried;
  }
  for (Index j = 0; j < call.a.columns; ++j) {
    for (Index i = 0; i < call.a.rows; ++i)
      call.a(i, j) = std::ldexp(call.a(i, j) * fraction, exponent) + 0.0;
  }
}

LAZULI_COMPACT void factorCholeskyLeaf(const DenseCall& call) {
  const Dense a = call.a;
  for (Index j = 0; j < a.columns; ++j) {
    double* const column = a.column(j);
    for (Index i = 0; i < j; ++i)
      column[i] = (column[i] - dotProduct(a.column(i), column, i)) / a(i, i);
    const double square = column[j] - dotProduct(column, column, j);
    if (square <= 0) {
      fault.report(ErrorCode::SingularMatrix,
                   "cholesky: matrix {} is not positive definite: pivot {} is not above zero",
                   call.item, call.option + j);
    }
    column[j] = std::sqrt(square);
  }
}

// A strip of columns at a time, transposed so that each row of it is a few vectors.
LAZULI_COMPACT void solveTriangleLeaf(const DenseCall& call) {
  constexpr Index kWidth = 8;
  const Dense a = call.a;
  const Dense triangle = call.b;
  const Index first = (call.option & kUpper) != 0 ? a.rows - 1 : 0;
  const Index step = (call.option & kUpper) != 0 ? -1 : 1;
  // In the order of use, since the triangle's own strides may put all of a row in one cache set.
  double weights[kTriangleLeaf * (kTriangleLeaf + 1) / 2];
  const double sign = (call.option & kNegated) != 0 ? 1 : -1;
  double* next = weights;
  for (Index i = first; i >= 0 && i < a.rows; i += step) {
    for (Index k = first; k != i; k += step) *next++ = sign * triangle(i, k);
    *next++ = triangle(i, i);
  }
  alignas(64) double strip[kTriangleLeaf * kWidth];
  for (Index j = 0; j < a.columns; j += kWidth) {
    const Index width = std::min(kWidth, a.columns - j);
    if (width < kWidth) clearDoubles(strip, a.rows * kWidth);
    copyDoubles(strip, {kWidth, 1}, a.column(j), {1, a.columnStep}, a.rows, width);
    const double* weight = weights;
    for (Index i = first; i >= 0 && i < a.rows; i += step, ++weight) {
      double* const row = strip + i * kWidth;
      auto sums = simd::load<Doubles8>(row);
      for (const double* done = strip + first * kWidth; done != row; done += step * kWidth)
        sums =
            simd::multiplyAdd(simd::splat<Doubles8>(*weight++), simd::load<Doubles8>(done), sums);
      simd::store(row, (call.option & kUnitDiagonal) != 0 ? sums : sums / *weight + 0.0);
    }
    copyDoubles(a.column(j), {a.columnStep, 1}, strip, {1, kWidth}, width, a.rows);
  }
}

}  // namespace lazuli::kernels
