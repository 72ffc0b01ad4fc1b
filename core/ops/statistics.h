// Quantiles, sums that skip NaN, searches and counts.
#pragma once

#include "core/ops/operand.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {

// The axes of `q` lead the result.
Value quantile(const Value& x, const Operand& q, const Over& over);
Value median(const Value& x, const Over& over);
Value nanSum(const Value& x, const Over& over);
Value nanMean(const Value& x, const Over& over);

// `result`, which runs only if the vector `x` ascends, with any NaN last.
Value checkedAsSorted(const Value& x, const Value& result);
// It trusts the order.
Value searchSorted(const Value& sorted, const Operand& values, bool afterEquals);
// `weights` may be empty.
Value bincount(const Value& x, Dim length, const Value& weights);
Value histogram(const Value& x, const Value& edges, const Value& weights);

// The row-major positions at which `mask` is true, of which the caller has found `count`.
Value truePositions(const Value& mask, Dim count);

}  // namespace lazuli::ops
