// Checks that refuse a matrix for which a routine would give plausible but meaningless numbers.
#include <algorithm>

#include "core/kernels/fault.h"
#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {
namespace {

// x = inverse(L U) x, or the same with the transpose.
void substitute(const MatrixView& lu, double* x, bool isTransposed) {
  const Index size = lu.rows;
  for (Index j = 0; j < size; ++j) {
    const double* const column = lu.column(j);
    if (isTransposed) {
      x[j] = (x[j] - dotProduct(column, x, j)) / column[j];
    } else {
      addMultiple(x + j + 1, column + j + 1, x[j], size - j - 1);
    }
  }
  for (Index j = size - 1; j >= 0; --j) {
    const double* const column = lu.column(j);
    if (isTransposed) {
      x[j] += dotProduct(column + j + 1, x + j + 1, size - j - 1);
    } else {
      x[j] /= column[j];
      addMultiple(x, column, -x[j], j);
    }
  }
}

// Whether the least singular value is above `tolerance`, by inverse iteration. Each step's growth
// is at most the inverse's norm, and falls short of it by more than the margin only if the start
// was nearly orthogonal to the vector sought. So one step settles most matrices.
bool isFarFromSingular(const MatrixView& lu, double* x, double tolerance) {
  const Index size = lu.rows;
  for (Index i = 0; i < size; ++i) x[i] = noiseAt(i);
  double length = std::sqrt(dotProduct(x, x, size));
  double margin = 0x1p26;
  for (int step = 0; step < 5 && length < std::numeric_limits<double>::infinity(); ++step) {
    setMultiple(x, x, 1 / length, size);
    substitute(lu, x, step % 2 != 0);
    length = std::sqrt(dotProduct(x, x, size));
    if (length * tolerance * margin < 1) break;
    margin = std::sqrt(margin);
  }
  return length * tolerance < 1;
}

}  // namespace

void checkPivots(const LinalgCall& call) {
  static constexpr const char* kMessages[] = {
      "solve: matrix {} is singular: pivot {} is zero",
      "inv: matrix {} is singular: pivot {} is zero", kSingularInGradient,
      "solve: matrix {} is singular to working precision; use lstsq, or { check: false }",
      "inv: matrix {} is singular to working precision; use lstsq, or { check: false }"};
  const MatrixView& lu = call.a;
  const Index size = lu.rows;
  // Of a typical column.
  const double length = std::sqrt(call.b(0, kSumOfSquares) / size);
  // The least singular value is above this, by the determinant and the inequality of the means.
  double bound = length / 2;
  double largest = 0;
  for (Index i = 0; i < size; ++i) {
    const double pivot = std::abs(lu(i, i));
    if (pivot == 0)
      return fault.report(ErrorCode::SingularMatrix, kMessages[call.option % kEstimatesCondition],
                          call.item, i);
    bound *= pivot / length;
    largest = std::max(largest, pivot);
  }
  if (call.option < kEstimatesCondition || !std::isfinite(length)) return;
  if (largest > 0x1p26 * length) {
    return fault.report(ErrorCode::SingularMatrix,
                        "linalg: elimination loses its precision on matrix {}; use lstsq",
                        call.item, 0);
  }
  // The rounding of the input, and that of the elimination, which adds up over a row.
  const double tolerance = length * (call.tolerance + kEpsilon64 * std::sqrt(size));
  if (bound > tolerance || isFarFromSingular(lu, call.b.column(kFirstWork), tolerance)) return;
  fault.report(ErrorCode::SingularMatrix, kMessages[call.option], call.item, 0);
}

void prepareTriangle(const LinalgCall& call) {
  const MatrixView& a = call.a;
  const bool isUpper = call.option == kUpper;
  bool isExtreme = false;
  for (Index i = 0; i < a.rows; ++i) {
    const double size = std::abs(a(i, i));
    if (size == 0) {
      return fault.report(ErrorCode::SingularMatrix,
                          "solveTriangular: matrix {} is singular: diagonal element {} is zero",
                          call.item, i);
    }
    isExtreme |= size < 0x1p-100 || size > 0x1p100;
    integersOf(call.b, kRowShifts)[i] = integersOf(call.b, kColumnShifts)[i] = 0;
  }
  bool isUsed = false;
  bool isOtherFilled = false;
  for (Index j = 0; j < a.rows && (isExtreme || !isUsed); ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      if (i == j || a(i, j) == 0) continue;
      if ((i < j) == isUpper) {
        isUsed = true;
      } else {
        isOtherFilled = true;
        a(i, j) = 0;
      }
    }
  }
  if (isOtherFilled && !isUsed) {
    fault.report(ErrorCode::InvalidArgument,
                 "solveTriangular: only the other triangle of matrix {} is filled; see { lower }",
                 call.item, 0);
  }
  if (!isExtreme) return;
  // `a` is stored transposed, and only scaling the equations first keeps the unknowns in range.
  for (const bool isBack : {false, true}) {
    for (Index j = 0; j < a.rows; ++j) {
      for (Index i = 0; i < j; ++i) std::swap(a(i, j), a(j, i));
    }
    if (!isBack) equilibrate(call);
  }
}

void checkSymmetry(const LinalgCall& call) {
  // Columns that are read together, so that their mirror images share cache lines.
  constexpr Index kStrip = 4;
  const MatrixView a = call.a;
  // An inverse or a difference of products is symmetric to far fewer digits than it has.
  const double slack = std::sqrt(call.tolerance);
  bool hasUpper = false;
  double worst = 0;
  Index worstRow = 0;
  for (Index first = 0; first < a.rows; first += kStrip) {
    for (Index i = first + 1; i < a.rows; ++i) {
      const double* lower = &a(i, first);
      const double* upper = &a(first, i);
      for (Index j = first, last = std::min(i, first + kStrip); j < last;
           ++j, lower += a.columnStep, upper += a.rowStep) {
        hasUpper |= *upper != 0;
        const double gap = std::abs(*upper - *lower);
        if (gap <= worst) continue;
        const double diagonal = std::sqrt(std::abs(a(i, i))) * std::sqrt(std::abs(a(j, j)));
        if (gap <= slack * std::max(diagonal, std::abs(*lower))) continue;
        worst = std::isnan(gap) ? std::numeric_limits<double>::infinity() : gap;
        worstRow = i;
      }
    }
  }
  if (!hasUpper || worst == 0) return;
  // A row may hold nothing but the rounding errors of others. And NaN and infinity only spread.
  for (Index j = 0; j < a.rows; ++j) {
    for (Index i = j; i < a.rows; ++i) {
      if (!(worst > 64 * call.tolerance * std::abs(a(i, j)))) return;
    }
  }
  fault.report(
      ErrorCode::InvalidArgument,
      call.option == kSymmetryOfEigh
          ? "eigh: matrix {} is not symmetric or lower triangular: see row and column {}"
          : "cholesky: matrix {} is not symmetric or lower triangular: see row and column {}",
      call.item, worstRow);
}

}  // namespace lazuli::kernels
