// The leaves of LU, Cholesky and triangular solves. The rest of their work is matrix products.
#include <algorithm>

#include "core/kernels/fault.h"
#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {

void factorLuLeaf(const LinalgCall& call) {
  const MatrixView a = call.a;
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
    // Scaling can make another element look as large as the one that a row was matched for. That
    // one keeps its place, or a triangle or a dominant diagonal would lose its small unknowns.
    if (double* const matches = &call.b(j, kMatches); *matches != 0) {
      const Index match = call.option / 2 + j + 2;
      for (Index i = 0; i < length; ++i) {
        if (matches[i] == match && 4 * std::abs(column[i]) > peak) best = i;
      }
      std::swap(matches[0], matches[best]);
    }
    simd::store(call.b.data + j, static_cast<int32_t>(best));
    if (peak == 0) {
      if ((call.option & kPerturbsZeros) == 0) continue;
      // The whole column, since tiny pivots alone can compound until the inverse overflows.
      for (Index i = 0; i < length; ++i) column[i] = noiseAt(length << 16 | i) * 0x1p-600;
      --j;
      continue;
    }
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

void swapRows(const LinalgCall& call) {
  constexpr int kAtOnce = 4;
  const MatrixView a = call.a;
  const MatrixView pivots = call.b;
  // Several columns at once, so that their cache misses overlap. The last may stand for several.
  for (Index j = 0; j < a.columns; j += kAtOnce) {
    double* columns[kAtOnce];
#pragma GCC unroll 4
    for (int k = 0; k < kAtOnce; ++k) columns[k] = a.column(std::min(j + k, a.columns - 1));
    // Wasm has no prefetch. Reading the columns in order fetches them sooner than the swaps would.
    for (Index i = 0; i < a.rows && 16 * pivots.rows >= a.rows; i += 8) {
#pragma GCC unroll 4
      for (const volatile double* column : columns) static_cast<void>(double{column[i]});
    }
    for (Index i = 0; i < pivots.rows; ++i) {
      const Index other = i + simd::load<int32_t>(pivots.data + i);
      double held[kAtOnce][2];
#pragma GCC unroll 4
      for (int k = 0; k < kAtOnce; ++k) {
        held[k][0] = columns[k][i];
        held[k][1] = columns[k][other];
      }
#pragma GCC unroll 4
      for (int k = 0; k < kAtOnce; ++k) {
        columns[k][i] = held[k][1];
        columns[k][other] = held[k][0];
      }
    }
  }
}

void scaleByDeterminant(const LinalgCall& call) {
  // The exponent is kept apart, since a partial product can overflow where the whole does not.
  double fraction = 1;
  int exponent = 0;
  const int32_t* const rowShifts = integersOf(call.c, kRowShifts);
  const int32_t* const columnShifts = integersOf(call.c, kColumnShifts);
  for (Index i = 0; i < call.b.rows; ++i) {
    const double pivot = simd::load<int32_t>(call.c.data + i) == 0 ? call.b(i, i) : -call.b(i, i);
    exponent -= rowShifts[i] + columnShifts[i];
    if (const double size = std::abs(fraction * pivot); size > 0x1p-64 && size < 0x1p64) {
      fraction *= pivot;
      continue;
    }
    int own = 0;
    int carried = 0;
    fraction = std::frexp(fraction * std::frexp(pivot, &own), &carried);
    exponent += own + carried;
  }
  if (call.option == kSplit) {
    int own = 0;
    call.a.data[0] = 2 * std::frexp(fraction, &own) + 0.0;
    call.a.data[1] = std::isfinite(fraction) ? exponent + own - 1 : 0;
    return;
  }
  for (Index j = 0; j < call.a.columns; ++j) {
    for (Index i = 0; i < call.a.rows; ++i) {
      const int own = call.option * (columnShifts[call.row + i] + rowShifts[call.column + j]);
      call.a(i, j) = std::ldexp(call.a(i, j) * fraction, exponent + own) + 0.0;
    }
  }
}

void factorCholeskyLeaf(const LinalgCall& call) {
  const MatrixView a = call.a;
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
void solveTriangleLeaf(const LinalgCall& call) {
  constexpr Index kWidth = 8;
  const MatrixView a = call.a;
  const MatrixView triangle = call.b;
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
