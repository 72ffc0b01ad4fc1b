// Balancing: a similarity by a permutation and by powers of two, which rounds nothing. It shows the
// eigenvalues of what is triangular, and evens out the units of the rest.
#include <algorithm>

#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {
namespace {

constexpr int kMostSweeps = 256;

// A row or a column.
struct Line {
  double* data;
  Index step;

  [[gnu::noinline]] double peak(Index first, Index last, Index skipped = -1) const {
    double largest = 0;
    for (Index i = first; i < last; ++i) {
      if (i != skipped) largest = std::max(largest, std::abs(data[i * step]));
    }
    return largest;
  }
};

[[gnu::noinline]] void exchangePlaces(const LinalgCall& call, Index i, Index j) {
  const MatrixView& a = call.a;
  for (Index k = 0; k < a.rows; ++k) std::swap(a(k, i), a(k, j));
  for (Index k = 0; k < a.rows; ++k) std::swap(a(i, k), a(j, k));
  std::swap(integersOf(call.b, kOrigins)[i], integersOf(call.b, kOrigins)[j]);
}

}  // namespace

void balance(const LinalgCall& call) {
  const MatrixView& a = call.a;
  const Index size = a.rows;
  const auto row = [&](Index i) { return Line{a.data + i, a.columnStep}; };
  const auto column = [&](Index j) { return Line{a.column(j), 1}; };
  int32_t* const shifts = integersOf(call.b, kUnits);
  double poison = 0;
  for (Index j = 0; j < size; ++j) {
    integersOf(call.b, kOrigins)[j] = static_cast<int32_t>(j);
    shifts[j] = 0;
    for (Index i = 0; i < size; ++i) poison += 0 * a.column(j)[i];
  }
  if (std::isnan(poison)) {
    for (Index j = 0; j < size; ++j) setMultiple(a.column(j), a.column(j), poison, size);
    return;
  }
  Index low = 0;
  Index high = size;
  for (Index before = -1; before != high - low;) {
    before = high - low;
    for (Index i = high - 1; i >= low; --i) {
      if (row(i).peak(low, high, i) == 0) {
        exchangePlaces(call, i, --high);
      } else if (column(i).peak(low, high, i) == 0) {
        exchangePlaces(call, i, low++);
      }
    }
  }
  for (int sweep = 0, changes = 1; changes > 0 && sweep < kMostSweeps; ++sweep) {
    changes = 0;
    for (Index i = low; i < high; ++i) {
      // The diagonal counts, or this would spoil the vectors of nearly triangular matrices.
      const double across = row(i).peak(low, high);
      const double down = column(i).peak(low, high);
      if (across == 0 || down == 0) continue;
      const int shift = std::clamp((std::ilogb(across) - std::ilogb(down)) / 2, -1000, 1000);
      if (shift == 0) continue;
      const double factor = std::ldexp(1.0, shift);
      // What lies outside the block must stay finite too.
      if (!std::isfinite(column(i).peak(0, low) * factor + row(i).peak(high, size) / factor))
        continue;
      for (Index k = 0; k < size; ++k) {
        if (k == i) continue;
        a(k, i) *= factor;
        a(i, k) /= factor;
      }
      shifts[i] += shift;
      ++changes;
    }
  }
}

void finishEigenvectors(const LinalgCall& call) {
  const Index size = call.b.rows;
  const int32_t* const shifts = integersOf(call.c, kUnits);
  for (Index j = call.column; j < call.column + call.a.columns; ++j) {
    // The two of a pair share a column of real parts, and one of imaginary parts.
    const double pairing = call.c(j, kImaginaryParts);
    const double* const real = call.b.column(pairing < 0 ? j - 1 : j);
    const double* const imaginary = pairing == 0 ? real : real + call.b.columnStep;
    const double sign = pairing > 0 ? 1 : pairing < 0 ? -1 : pairing;
    int top = std::numeric_limits<int>::min() / 2;
    for (Index i = 0; i < size && !std::isnan(pairing); ++i) {
      const double bulk = std::abs(real[i]) + std::abs(imaginary[i]);
      if (bulk > 0) top = std::max(top, std::ilogb(bulk) + shifts[i]);
    }
    double* const vector = call.a.column(j - call.column);
    double* largest = vector;
    double peak = 0;
    for (Index i = 0; i < size; ++i) {
      double* const z = vector + 2 * integersOf(call.c, kOrigins)[i];
      z[0] = std::ldexp(real[i], shifts[i] - top);
      z[1] = std::ldexp(sign * imaginary[i], shifts[i] - top);
      if (const double square = z[0] * z[0] + z[1] * z[1]; square > peak) {
        peak = square;
        largest = z;
      }
    }
    // To length 1, and turned so that the largest element is real and positive.
    const double length = std::sqrt(dotProduct(vector, vector, 2 * size) * peak);
    const double cosine = largest[0] / length;
    const double sine = largest[1] / length;
    for (double* z = vector; z != vector + 2 * size; z += 2) {
      const double x = z[0];
      z[0] = x * cosine + z[1] * sine + 0.0;
      z[1] = z[1] * cosine - x * sine + 0.0;
    }
    largest[1] = 0;
  }
}

}  // namespace lazuli::kernels
