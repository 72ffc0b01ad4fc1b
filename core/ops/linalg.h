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

Value makeLinalg(LinalgRoutine routine, const Value& a, const Value& b = {});
// The results within `packed`, which has the shape of such a node. All are matrices, and values are
// a single row.
Values unpackResults(const Node& node, const Value& packed);

// The number 1, whose run fails if any of `isFaulty` is set, saying that vectors which share a
// value have no gradient. It is the Inverse of a 1 or a 0, with a second attribute of 1 for that
// message.
Value refuseSharedValues(const Value& isFaulty);

Value transposeMatrices(const Value& x);

// Solve or LeastSquares.
Value solveBy(LinalgRoutine routine, const Value& a, const Value& b);
// Inverse, Determinant or Cholesky.
Value squareFunction(LinalgRoutine routine, const Value& a);
// Qr, Eigh or Svd.
Values decompose(LinalgRoutine routine, const Value& a);
Value norm(const Value& x, const Over& over);

}  // namespace lazuli::ops
