// Householder reflections, one at a time.
#include <algorithm>

#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {
namespace {

// Turns `x` into its reflector, and returns what that makes of its first element.
double reflectInPlace(double* x, Index count) {
  Index zeros = 1;
  while (zeros < count && x[zeros] == 0) ++zeros;
  if (zeros == count) return std::exchange(x[0], 0);
  double unscale = 1;
  double squares = dotProduct(x, x, count);
  if (!isSafeSum(squares)) {
    unscale = 1 / rescueFor(squares);
    setMultiple(x, x, rescueFor(squares), count);
    squares = dotProduct(x, x, count);
  }
  const double length = std::copysign(std::sqrt(squares), x[0]);
  x[0] += length;
  setMultiple(x, x, 1 / std::sqrt(length * x[0]), count);
  return -length * unscale;
}

void splitColumn(double* column, Index count, double* top, Index moved) {
  setMultiple(top, column, 1, moved);
  clearDoubles(column, moved);
  if (moved < count) top[moved] = reflectInPlace(column + moved, count - moved);
}

}  // namespace

void makeReflector(const LinalgCall& call) {
  splitColumn(call.a.data, call.a.rows, call.b.data, call.b.rows - 1);
}

void applyReflector(const LinalgCall& call) {
  const double* const v = call.b.data;
  for (Index j = 0; j < call.a.columns; ++j) {
    double* const column = call.a.column(j);
    addMultiple(column, v, -dotProduct(v, column, call.a.rows), call.a.rows);
  }
}

// Reflecting both sides by v takes A to A + v w' + w v', where p = A v and w = (v'p / 2) v - p.
void reduceSymmetricColumn(const LinalgCall& call) {
  const Index count = call.a.rows;
  double* const column = call.a.data;
  double* const v = call.b.column(0);
  double* const w = call.b.column(1);
  double* const reflector = call.b.column(2);
  setMultiple(v, reflector, 1, count);
  clearDoubles(w, count);
  for (Index tile = 0; tile < call.option; ++tile)
    addMultiple(w, call.b.column(kTridiagonalVectors + tile), -1, count);
  addMultiple(w, v, -0.5 * dotProduct(v, w, count), count);
  addMultiple(column, v, w[0], count);
  addMultiple(column, w, v[0], count);
  splitColumn(column, count, call.c.data, 1);
  setMultiple(reflector, column, 1, count);
}

// The update and the product share one pass, since memory is what limits both.
void updateSymmetric(const LinalgCall& call) {
  const Index count = call.a.rows;
  const double* const v = call.b.column(0);
  const double* const w = call.b.column(1);
  const double* const reflector = call.b.column(2);
  double* const product = call.b.column(kTridiagonalVectors + call.column / call.option);
  clearDoubles(product, count);
  for (Index j = call.column; j < call.column + call.a.columns; ++j) {
    double* const column = call.a.column(j - call.column);
    const double vj = v[j];
    const double wj = w[j];
    const double weight = reflector[j];
    column[j] += 2 * vj * wj;
    double total = column[j] * weight;
    Index i = j + 1;
    // The odd ones come first, so that each column meets the vectors at the same alignment.
    for (; (count - i) % 4 != 0; ++i) {
      column[i] += v[i] * wj + w[i] * vj;
      total += column[i] * reflector[i];
      product[i] += column[i] * weight;
    }
    Doubles4 totals{};
    for (; i < count; i += 4) {
      const auto at = [i](const double* vector) { return simd::load<Doubles4>(vector + i); };
      Doubles4 x = simd::multiplyAdd(at(v), simd::splat<Doubles4>(wj), at(column));
      x = simd::multiplyAdd(at(w), simd::splat<Doubles4>(vj), x);
      simd::store(column + i, x);
      totals = simd::multiplyAdd(x, at(reflector), totals);
      simd::store(product + i, simd::multiplyAdd(x, simd::splat<Doubles4>(weight), at(product)));
    }
    product[j] += total + ((totals[0] + totals[2]) + (totals[1] + totals[3]));
  }
}

}  // namespace lazuli::kernels
