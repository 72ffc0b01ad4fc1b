// Solvers and decompositions of the last two axes, with NumPy's rules.
#pragma once

#include "core/graph/node.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {

Value transposeMatrices(const Value& x);

// The methods that have right sides.
Value solveBy(const prim::Solver& solver, const Value& a, const Value& b);
// The others.
Value squareFunction(const prim::Solver& solver, const Value& a);
Values decompose(prim::Decomposition::Method method, const Value& a);
Value norm(const Value& x, const Over& over);

}  // namespace lazuli::ops
