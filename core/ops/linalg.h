// Solvers and decompositions of the last two axes, with NumPy's rules.
#pragma once

#include "core/graph/node.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {

// The attribute of a Linalg node, which is f64 whatever its inputs are. They share one batch shape.
// Svd takes no wide matrix.
enum class LinalgRoutine : uint8_t {
  Solve,
  Inverse,
  Determinant,
  Cofactors,
  Cholesky,
  LeastSquares,
  // These three have several results, which follow each other along the last axis, each in
  // column-major order: Q and R; values and vectors; U, values and V.
  Qr,
  Eigh,
  Svd,
};

// What Solve, Inverse and LeastSquares refuse.
enum class LinalgCheck : uint8_t {
  // A pivot that is exactly zero.
  Pivots,
  // Also a matrix that is singular to the precision of its dtype.
  Condition,
  // Like Pivots, in the words of a gradient. For LeastSquares, a cutoff that drops values which are
  // not negligible.
  Gradient,
  // Like Pivots, saying that vectors which share a value have no gradient.
  SharedValues,
};

// The attributes after the routine and the rank.
struct LinalgOptions {
  LinalgCheck check = LinalgCheck::Pivots;
  // The cutoff of LeastSquares, or negative for the default.
  double rcond = -1;

  static LinalgOptions decode(const Dims& attributes);
};

// A matrix of this dtype is taken to have been rounded to so many bits after the point.
constexpr int fractionBitsOf(DType dtype) { return dtype == DType::F32 ? 23 : 52; }

Value makeLinalg(LinalgRoutine routine, const Value& a, const Value& b = {},
                 const LinalgOptions& options = {});
// The results within `packed`, which has the shape of such a node. All are matrices, and values are
// a single row.
Values unpackResults(const Node& node, const Value& packed);

// The number 1, whose run fails in the words of `check` if any of `isFaulty` is set. It is the
// Inverse of a 1 or a 0.
Value refuseIfAny(const Value& isFaulty, LinalgCheck check);

Value transposeMatrices(const Value& x);

// Solve or LeastSquares.
Value solveBy(LinalgRoutine routine, const Value& a, const Value& b,
              const LinalgOptions& options = {});
// Inverse, Determinant or Cholesky.
Value squareFunction(LinalgRoutine routine, const Value& a, const LinalgOptions& options = {});
// Qr, Eigh or Svd.
Values decompose(LinalgRoutine routine, const Value& a);
Value norm(const Value& x, const Over& over);

}  // namespace lazuli::ops
