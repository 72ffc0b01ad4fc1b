// Implicit QR iteration on a tridiagonal or a bidiagonal band. The rotations are logged, and then
// applied to the vectors many sweeps at a time, in strips of rows that stay in cache.
#include <algorithm>

#include "core/kernels/fault.h"
#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {
namespace {

struct IterationState {
  double norm;
  int32_t settled;  // values at the end of the band
  int32_t sweeps;
  int32_t logged;   // doubles
  int32_t touched;  // the log leaves the columns from here on alone
  // The block that was swept last, and which way.
  int32_t low;
  int32_t high;
  int32_t step;
};
static_assert(sizeof(IterationState) <= kIterationState * sizeof(double));

// In the log, it precedes a (cosine, sine) for each neighbouring pair of columns: those of the left
// vectors, and then any of the right.
struct SweepHeader {
  int32_t first;
  int32_t count;
  int32_t step;
  int32_t length;
};
constexpr Index kHeaderLength = 2;

// An unreduced block, seen from the end that the sweep starts at.
struct BandBlock {
  double* first;
  Index step;
  Index last;

  double& d(Index i) const { return first[2 * i * step]; }
  double& e(Index i) const { return first[(2 * i + 1) * step]; }
};

// Writes the rotation that takes (x, y) to (length, 0), and returns the length.
[[gnu::noinline]] double rotationOnto(double x, double y, double* rotation) {
  double unscale = 1;
  if (const double squares = x * x + y * y; !isSafeSum(squares)) {
    x *= rescueFor(squares);
    y *= rescueFor(squares);
    unscale = 1 / rescueFor(squares);
  }
  const double length = std::sqrt(x * x + y * y);
  simd::store(rotation, length == 0 ? simd::F64{1, 0} : simd::F64{x, y} / length);
  return length * unscale;
}

void sweepTridiagonal(const BandBlock& t, double* rotation) {
  const Index m = t.last;
  // Wilkinson's shift: the eigenvalue of the last 2 by 2 block that is nearer to its corner.
  const double ratio = (t.d(m - 1) - t.d(m)) / (2 * t.e(m - 1));
  const double shift =
      t.d(m) - t.e(m - 1) / (ratio + std::copysign(std::sqrt(ratio * ratio + 1), ratio));
  double x = t.d(0) - shift;
  double bulge = t.e(0);
  for (Index k = 0; k < m; ++k, rotation += 2) {
    const double length = rotationOnto(x, bulge, rotation);
    if (k > 0) t.e(k - 1) = length;
    const double c = rotation[0];
    const double s = rotation[1];
    const double change = (t.d(k + 1) - t.d(k)) * s + 2 * c * t.e(k);
    t.d(k) += s * change;
    t.d(k + 1) -= s * change;
    x = t.e(k) = c * change - t.e(k);
    if (k + 1 == m) break;
    bulge = s * t.e(k + 1);
    t.e(k + 1) *= c;
  }
}

// Demmel and Kahan's sweep with no shift. It has no subtractions, and deflates a zero at once.
void sweepUnshifted(const BandBlock& b, double* left, double* right) {
  double rightCosine = 1;
  double leftCosine = 1;
  double leftSine = 0;
  for (Index k = 0; k < b.last; ++k, left += 2, right += 2) {
    const double length = rotationOnto(b.d(k) * rightCosine, b.e(k), right);
    if (k > 0) b.e(k - 1) = leftSine * length;
    b.d(k) = rotationOnto(leftCosine * length, b.d(k + 1) * right[1], left);
    rightCosine = right[0];
    leftCosine = left[0];
    leftSine = left[1];
  }
  const double corner = b.d(b.last) * rightCosine;
  b.d(b.last) = corner * leftCosine;
  b.e(b.last - 1) = corner * leftSine;
}

void sweepBidiagonal(const BandBlock& b, double* left, double* right) {
  const Index m = b.last;
  double smallest = std::abs(b.d(m));
  double largest = smallest;
  for (Index k = 0; k < m; ++k) {
    smallest = std::min(smallest, std::abs(b.d(k)));
    largest = std::max(largest, std::max(std::abs(b.d(k)), std::abs(b.e(k))));
  }
  // A shift would be lost on its way past so small an element.
  if (smallest <= kEpsilon64 * largest) return sweepUnshifted(b, left, right);

  // The smaller singular value of the last 2 by 2 block, as its determinant over the larger.
  const double f = std::abs(b.d(m - 1));
  const double h = std::abs(b.d(m));
  const double larger =
      (rotationOnto(f + h, b.e(m - 1), left) + rotationOnto(f - h, b.e(m - 1), left)) / 2;
  const double shift = f * (h / larger);
  // Only their ratio counts, and so neither need overflow.
  double x = (b.d(0) - shift) * ((b.d(0) + shift) / largest);
  double bulge = b.e(0) * (b.d(0) / largest);
  for (Index k = 0; k < m; ++k, left += 2, right += 2) {
    const double length = rotationOnto(x, bulge, right);
    if (k > 0) b.e(k - 1) = length;
    const double above = right[0] * b.e(k) - right[1] * b.d(k);
    const double next = right[0] * b.d(k + 1);
    b.d(k) = rotationOnto(right[0] * b.d(k) + right[1] * b.e(k), right[1] * b.d(k + 1), left);
    x = b.e(k) = left[0] * above + left[1] * next;
    b.d(k + 1) = left[0] * next - left[1] * above;
    if (k + 1 == m) break;
    bulge = left[1] * b.e(k + 1);
    b.e(k + 1) *= left[0];
  }
}

// Where the unreduced block that ends at `high` starts. What is negligible above it becomes 0.
Index findBlock(const BandBlock& band, Index high, double floor, double tolerance) {
  Index low = high;
  // The second pass also splits it where a sweep would underflow. That goes by its own peak, since
  // another block's scale is nothing to it.
  for (int pass = 0; pass < 2; ++pass) {
    double peak = 0;
    for (low = high; low > 0; --low) {
      const double e = std::abs(band.e(low - 1));
      const double above = std::abs(band.d(low - 1));
      const double below = std::abs(band.d(low));
      if (e <= floor || (e <= tolerance * (above + below) &&
                         e <= tolerance * std::sqrt(above) * std::sqrt(below))) {
        band.e(low - 1) = 0;
        break;
      }
      peak = std::max(peak, e + above + below);
    }
    floor = std::max(floor, peak * 0x1p-150);
  }
  return low;
}

IterationState& stateOf(const LinalgCall& call) {
  return *reinterpret_cast<IterationState*>(call.c.data);
}
double* bandOf(const LinalgCall& call) { return call.c.data + kIterationState; }

}  // namespace

void iterateBand(const LinalgCall& call) {
  IterationState& state = stateOf(call);
  const Index size = call.a.columns;
  const BandBlock band{bandOf(call), 1, size - 1};
  double* const log = band.first + 2 * size;
  const Index room = call.c.rows - kIterationState - 2 * size - sweepLength(size);
  const bool isBidiagonal = (call.option & kBidiagonal) != 0;
  state.logged = 0;
  state.touched = static_cast<int32_t>(size) - state.settled;
  if (state.sweeps == 0) {
    state.norm = 0;
    for (Index i = 0; i < 2 * size - 1; ++i) state.norm += std::abs(band.first[i]);
  }
  // Two sweeps a value is usual. Long before giving up, it settles for a small absolute error.
  const bool isStuck = state.sweeps > 60 * size;
  if (isStuck) {
    fault.report(ErrorCode::SingularMatrix, "linalg: matrix {} did not converge in {} sweeps",
                 call.item, state.sweeps);
  }
  if (isStuck || !std::isfinite(state.norm)) {
    for (Index i = 0; i < size; ++i) band.d(i) = std::numeric_limits<double>::quiet_NaN();
    return;
  }
  const double floor = state.sweeps > 10 * size ? 4 * kEpsilon64 * state.norm : 0;
  // Between equal values, anything smaller would be rounded out of the shift, and never shrink.
  const double tolerance = isBidiagonal ? 3 * kEpsilon64 : kEpsilon64;

  while (state.settled < size - 1 && state.logged <= room) {
    const Index high = size - 1 - state.settled;
    const Index low = findBlock(band, high, floor, tolerance);
    if (low == high) {
      ++state.settled;
      continue;
    }
    // A graded block is swept from its large end, and keeps that direction as it shrinks.
    if (low >= state.high || high <= state.low)
      state.step = std::abs(band.d(low)) >= std::abs(band.d(high)) ? 1 : -1;
    state.low = low;
    state.high = high;
    const int32_t count = state.high - state.low;
    const SweepHeader header{state.step > 0 ? state.low : state.high, count, state.step,
                             static_cast<int32_t>(kHeaderLength) + (isBidiagonal ? 4 : 2) * count};
    simd::store(log + state.logged, header);
    double* const rotations = log + state.logged + kHeaderLength;
    const BandBlock block{&band.d(header.first), header.step, header.count};
    if (isBidiagonal) {
      // Reversing an upper bidiagonal matrix transposes it, which exchanges the two sides.
      sweepBidiagonal(block, rotations + (1 - state.step) * count,
                      rotations + (1 + state.step) * count);
    } else {
      sweepTridiagonal(block, rotations);
    }
    state.logged += header.length;
    ++state.sweeps;
  }
}

void applyRotations(const LinalgCall& call) {
  const MatrixView a = call.a;
  const double* const log = bandOf(call) + 2 * a.columns;
  const double* const end = log + stateOf(call).logged;
  const Index side = (call.option & kRightVectors) != 0 ? 2 : 0;
  const Index columns = stateOf(call).touched;
  auto* const strip = reinterpret_cast<double*>(call.scratch);
  for (Index row = 0; row < a.rows && log != end; row += kStripRows) {
    const Index height = std::min(kStripRows, a.rows - row);
    if (height < kStripRows) clearDoubles(strip, columns * kStripRows);
    copyDoubles(strip, {kStripRows, 1}, a.data + row, {a.columnStep, 1}, columns, height);
    for (const double* entry = log; entry != end;) {
      const auto header = simd::load<SweepHeader>(entry);
      const double* rotation = entry + kHeaderLength + side * header.count;
      const double* const last = rotation + 2 * header.count;
      entry += header.length;
      // The column that two rotations share stays in registers.
      double* column = strip + header.first * kStripRows;
      const Index step = header.step * kStripRows;
      auto carried = simd::load<Doubles8>(column);
      for (; rotation != last; rotation += 2, column += step) {
        const auto c = simd::splat<Doubles8>(rotation[0]);
        const auto s = simd::splat<Doubles8>(rotation[1]);
        const auto next = simd::load<Doubles8>(column + step);
        simd::store(column, simd::multiplyAdd(c, carried, s * next));
        carried = simd::multiplyAdd(-s, carried, c * next);
      }
      simd::store(column, carried);
    }
    copyDoubles(a.data + row, {a.columnStep, 1}, strip, {kStripRows, 1}, columns, height);
  }
}

void finishIteration(const LinalgCall& call) {
  LinalgCall right = call;
  right.a = call.b;
  right.option = kRightVectors;
  for (iterateBand(call); stateOf(call).logged > 0; iterateBand(call)) {
    if ((call.option & kValuesOnly) != 0) continue;
    applyRotations(call);
    if ((call.option & kBidiagonal) != 0) applyRotations(right);
  }
}

void placeInOrder(const LinalgCall& call) {
  const double* const band = bandOf(call);
  const bool isSingular = (call.option & kBidiagonal) != 0;
  const auto keyOf = [&](Index i) { return isSingular ? -std::abs(band[2 * i]) : band[2 * i]; };
  for (Index j = call.column; j < call.column + call.a.columns; ++j) {
    // Ties stay in order, and so do values that are all NaN.
    const double key = keyOf(j);
    Index rank = 0;
    for (Index i = 0; i < call.b.columns; ++i)
      rank += static_cast<Index>(i < j ? !(keyOf(i) > key) : keyOf(i) < key);
    const double value = band[2 * j];
    if ((call.option & kValuesOnly) != 0) {
      call.b(0, rank) = isSingular ? std::abs(value) : value;
      continue;
    }
    const double sign = (call.option & kRightVectors) != 0 && value < 0 ? -1 : 1;
    setMultiple(call.b.column(rank), call.a.column(j - call.column),
                std::isnan(value) ? value : sign, call.a.rows);
  }
}

void divideBySingularValues(const LinalgCall& call) {
  const MatrixView& a = call.a;
  const double* const band = bandOf(call);
  double largest = 0;
  for (Index i = 0; i < a.rows; ++i) largest = std::max(largest, std::abs(band[2 * i]));
  const double cutoff = call.tolerance * largest;
  double cleared = 0;
  double kept = std::numeric_limits<double>::infinity();
  for (Index i = 0; i < a.rows && call.option != 0; ++i) {
    const double value = std::abs(band[2 * i]);
    value <= cutoff ? cleared = std::max(cleared, value) : kept = std::min(kept, value);
  }
  if (cleared * (1 << call.option) > kept) {
    fault.report(ErrorCode::SingularMatrix,
                 "grad: lstsq drops a singular value of matrix {} that is too near one it keeps",
                 call.item, 0);
  }
  for (Index j = 0; j < a.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i)
      a(i, j) = std::abs(band[2 * i]) <= cutoff ? a(i, j) * 0 : a(i, j) / band[2 * i];
  }
}

}  // namespace lazuli::kernels
