// Francis's double-shift QR iteration, from Hessenberg to real Schur form, and that form's vectors.
#include <algorithm>

#include "core/kernels/fault.h"
#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {
namespace {

// Negligible beside any matrix that has been normalized.
constexpr double kTiny = 0x1p-970;

struct SchurState {
  int32_t settled;  // values at the end
  int32_t sweeps;   // since the last of those
};

// The Hessenberg matrix, with any Schur vectors above it in the same columns.
struct Hessenberg {
  double* data;
  Index step;
  Index size;
  Index rowsAbove;

  double& operator()(Index row, Index column) const { return data[row + column * step]; }
};

// The roots of a 2 by 2 block are its last element plus `offset` or `other`, or if `imaginary` is
// not 0, plus `offset` and plus or minus that times i.
struct Roots {
  double offset;
  double other;
  double imaginary;
};

[[gnu::noinline]] Roots rootsOf(const Hessenberg& h, Index k) {
  const double half = (h(k, k) - h(k + 1, k + 1)) / 2;
  const double b = h(k, k + 1);
  const double c = h(k + 1, k);
  const double scale = std::abs(half) + std::sqrt(std::abs(b)) * std::sqrt(std::abs(c));
  if (scale < kTiny) return {half, half, 0};
  // A power of two, so that exact roots stay so.
  const double unit = std::ldexp(1.0, std::ilogb(scale));
  const double product = (b / unit) * (c / unit);
  const double discriminant = (half / unit) * (half / unit) + product;
  const double root = std::sqrt(std::abs(discriminant)) * unit;
  if (discriminant < 0) return {half, half, root};
  const double offset = half + std::copysign(root, half);
  return {offset, offset == 0 ? 0 : -product * (unit / offset) * unit, 0};
}

// Reflects rows and columns k to k + 2 of the block from `low` to `high`, so that (x, y, z) goes
// onto its first axis. The padding lets it take three of each, and four rows at a time.
[[gnu::noinline]] void reflectBothSides(const Hessenberg& given, Index k, Index low, Index high,
                                        double x, double y, double z) {
  if (y == 0 && z == 0) return;
  const Hessenberg h = given;
  const double scale = std::abs(x) + std::abs(y) + std::abs(z);
  x /= scale;
  y /= scale;
  z /= scale;
  const double length = std::copysign(std::sqrt(x * x + y * y + z * z), x);
  const double second = y / (x + length);
  const double third = z / (x + length);
  const double weights[] = {-(x + length) / length, -y / length, -z / length};
  const bool isWhole = h.rowsAbove > 0;
  const simd::F64 pair{weights[0], weights[1]};
  double* const end = &h(k, isWhole ? h.size : high + 1);
  for (double* at = &h(k, std::max(k - 1, low)); at != end; at += h.step) {
    const double sum = at[0] + second * at[1] + third * at[2];
    simd::store(at,
                simd::multiplyAdd(simd::splat<simd::F64>(sum), pair, simd::load<simd::F64>(at)));
    at[2] += sum * weights[2];
  }
  if (k > low) h(k + 1, k - 1) = h(k + 2, k - 1) = 0;
  const auto all = [](double value)
                       __attribute__((always_inline)) { return simd::splat<Doubles4>(value); };
  double* const last = &h(std::min(k + 3, high), k);
  for (double* at = &h(isWhole ? -h.rowsAbove : low, k); at <= last; at += 4) {
    const auto a = simd::load<Doubles4>(at);
    const auto b = simd::load<Doubles4>(at + h.step);
    const auto c = simd::load<Doubles4>(at + 2 * h.step);
    const Doubles4 sum = simd::multiplyAdd(all(third), c, simd::multiplyAdd(all(second), b, a));
    simd::store(at, simd::multiplyAdd(all(weights[0]), sum, a));
    simd::store(at + h.step, simd::multiplyAdd(all(weights[1]), sum, b));
    simd::store(at + 2 * h.step, simd::multiplyAdd(all(weights[2]), sum, c));
  }
}

// Where the unreduced block that ends at `high` starts. What is negligible before it becomes 0.
Index findHessenbergBlock(const Hessenberg& h, Index high, bool isImpatient) {
  double peak = 0;
  for (Index k = high; k > 0; --k) {
    const double below = std::abs(h(k, k - 1));
    const double corner = std::abs(h(k, k));
    double beside = corner + std::abs(h(k - 1, k - 1));
    if (beside == 0) beside = (k > 1 ? std::abs(h(k - 1, k - 2)) : 0) + std::abs(h(k + 1, k));
    peak = std::max(peak, beside + below);
    // Ahues and Tisseur's test keeps the small eigenvalues of a graded matrix.
    const double gap = std::abs(h(k, k) - h(k - 1, k - 1));
    if (!(below > (isImpatient ? std::max(kTiny, kEpsilon64 * peak) : kTiny)) ||
        (below <= kEpsilon64 * beside &&
         below / beside * std::abs(h(k - 1, k)) <= kEpsilon64 * (corner / beside) * gap + kTiny)) {
      h(k, k - 1) = 0;
      return k;
    }
  }
  return 0;
}

void sweepHessenberg(const Hessenberg& h, Index low, Index high, int sweeps) {
  // The shifts are a conjugate pair, or twice the real root that is nearer to the corner.
  const Roots roots = rootsOf(h, high - 1);
  double real = h(high, high) + roots.other;
  double imaginary = roots.imaginary;
  // Those can cycle for ever, so now and then it takes arbitrary ones, from each end in turn.
  if (sweeps % 10 == 0) {
    const Index k = sweeps % 20 == 0 ? high : low + 2;
    const double size = std::abs(h(k, k - 1)) + std::abs(h(k - 1, k - 2));
    real = h(k, k) + size * (0.75 + noiseAt(sweeps) / 4);
    imaginary = size * 0.66;
  }
  // The first column of the product of the two shifted matrices.
  const double head = h(low, low) - real;
  const double scale = std::abs(head) + imaginary + std::abs(h(low + 1, low));
  const double below = h(low + 1, low) / scale;
  double x = below * h(low, low + 1) + head * (head / scale) + imaginary * (imaginary / scale);
  double y = below * (head + (h(low + 1, low + 1) - real));
  double z = below * h(low + 2, low + 1);
  for (Index k = low; k < high; ++k) {
    reflectBothSides(h, k, low, high, x, y, z);
    x = h(k + 1, k);
    y = h(k + 2, k);
    z = h(k + 3, k);
  }
}

struct Number {
  double real;
  double imaginary = 0;

  double size() const { return std::abs(real) + std::abs(imaginary); }
};

// a - b c
[[gnu::noinline]] Number lessProduct(const Number& a, const Number& b, const Number& c) {
  return {a.real - (b.real * c.real - b.imaginary * c.imaginary),
          a.imaginary - (b.real * c.imaginary + b.imaginary * c.real)};
}

[[gnu::noinline]] Number quotientOf(const Number& a, const Number& b) {
  const double size = b.size();
  const double x = b.real / size;
  const double y = b.imaginary / size;
  const double divisor = (x * x + y * y) * size;
  return {(a.real * x + a.imaginary * y) / divisor, (a.imaginary * x - a.real * y) / divisor};
}

// Solves (T - value) x = 0 upwards. Rows that are not yet solved hold their right sides.
struct BackSubstitution {
  const MatrixView& t;
  Number value;
  double* real;
  double* imaginary;  // unused for a real value
  Index count;

  bool isComplex() const { return value.imaginary != 0; }
  [[gnu::noinline]] Number at(Index i) const { return {real[i], isComplex() ? imaginary[i] : 0}; }
  [[gnu::noinline]] void set(Index i, const Number& x) const {
    real[i] = x.real;
    if (isComplex()) imaginary[i] = x.imaginary;
  }
  [[gnu::noinline]] Number shifted(Index i, Index j) const {
    return i == j ? Number{t(i, i) - value.real, -value.imaginary} : Number{t(i, j)};
  }

  // A repeated value gives a pivot of 0, for which one of rounding's size will do as well. All of
  // the vector shrinks if the quotient would be large.
  [[gnu::noinline]] void divide(Index i, Number pivot) const {
    const double least = std::max(kEpsilon64 * value.size(), kTiny);
    if (pivot.size() < least) pivot = {least};
    Number x = at(i);
    if (const double size = x.size(); size > 16 * pivot.size()) {
      const double factor = pivot.size() / size;
      setMultiple(real, real, factor, count);
      if (isComplex()) setMultiple(imaginary, imaginary, factor, count);
      x = {x.real / size * pivot.size(), x.imaginary / size * pivot.size()};
    }
    set(i, quotientOf(x, pivot));
  }

  // Rows i and i + 1, by elimination with complete pivoting.
  void solvePair(Index i) const {
    Index row = i;
    Index column = i;
    for (Index k = 1; k < 4; ++k) {
      if (shifted(i + k / 2, i + k % 2).size() <= shifted(row, column).size()) continue;
      row = i + k / 2;
      column = i + k % 2;
    }
    const Index otherRow = 2 * i + 1 - row;
    const Index otherColumn = 2 * i + 1 - column;
    const Number pivot = shifted(row, column);
    const Number beside = shifted(row, otherColumn);
    const Number ratio = quotientOf(shifted(otherRow, column), pivot);
    const Number side = at(row);
    set(otherColumn, lessProduct(at(otherRow), ratio, side));
    set(column, side);
    divide(otherColumn, lessProduct(shifted(otherRow, otherColumn), ratio, beside));
    set(column, lessProduct(at(column), beside, at(otherColumn)));
    divide(column, pivot);
  }

  // The rows from `first` on are known.
  void run(Index first) const {
    for (Index end = count; first > 0;) {
      for (Index j = first; j < end; ++j) {
        addMultiple(real, t.column(j), -real[j], first);
        if (isComplex()) addMultiple(imaginary, t.column(j), -imaginary[j], first);
      }
      end = first--;
      first > 0 && t(first, first - 1) != 0 ? solvePair(--first)
                                            : divide(first, shifted(first, first));
    }
  }
};

}  // namespace

void iterateHessenberg(const LinalgCall& call) {
  const Index size = call.a.rows;
  const Hessenberg h{call.a.data, call.a.columnStep, size, call.b.rows};
  double* const real = call.c.column(kRealParts);
  double* const imaginary = call.c.column(kImaginaryParts);
  auto& state = *reinterpret_cast<SchurState*>(call.c.column(kSchurState));
  for (int left = call.option; left > 0 && state.settled < size;) {
    const Index high = size - 1 - state.settled;
    const Index low = findHessenbergBlock(h, high, state.sweeps > 40);
    if (low < high - 1) {
      if (++state.sweeps > 300 + 30 * size) {
        return fault.report(ErrorCode::SingularMatrix,
                            "linalg: matrix {} did not converge in {} sweeps", call.item,
                            state.sweeps);
      }
      sweepHessenberg(h, low, high, state.sweeps);
      --left;
      continue;
    }
    real[high] = h(high, high);
    imaginary[high] = 0 * real[high] + 0.0;
    if (low < high) {
      const Roots roots = rootsOf(h, low);
      real[low] = real[high] + roots.offset;
      real[high] += roots.other;
      imaginary[low] = roots.imaginary;
      imaginary[high] = 0 - roots.imaginary;
      if (roots.imaginary == 0) {
        // By the first root's vector, which makes the block triangular.
        reflectBothSides(h, low, low, high, roots.offset, h(high, low), 0);
        h(low, low) = real[low];
        h(high, high) = real[high];
        h(high, low) = 0;
      }
    }
    state = {static_cast<int32_t>(size - low), 0};
  }
}

void solveSchurVectors(const LinalgCall& call) {
  const MatrixView& t = call.b;
  for (Index j = call.column; j < call.column + call.a.columns; ++j) {
    const Number value{call.c(j, kRealParts), call.c(j, kImaginaryParts)};
    // The first of a pair fills both columns.
    if (value.imaginary < 0) continue;
    const bool isPair = value.imaginary > 0;
    double* const real = call.a.column(j - call.column);
    const BackSubstitution x{t, value, real, isPair ? real + call.a.columnStep : real,
                             j + (isPair ? 2 : 1)};
    x.set(j, {1});
    if (isPair) {
      // From whichever row of the block has the larger element off the diagonal.
      const Index row = std::abs(t(j, j + 1)) >= std::abs(t(j + 1, j)) ? j : j + 1;
      const Index other = 2 * j + 1 - row;
      x.set(row, {1});
      x.set(other, x.shifted(row, row));
      x.divide(other, {-t(row, other)});
    }
    x.run(j);
  }
}

}  // namespace lazuli::kernels
