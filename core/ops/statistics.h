// Quantiles, sums that skip NaN, counts, and the parts of selections whose shape depends on data.
#pragma once

#include "core/ops/operand.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {

// The axes of `q` lead the result.
Value quantile(const Value& x, const Operand& q, const Over& over);
Value median(const Value& x, const Over& over);
Value nanSum(const Value& x, const Over& over);
Value nanMean(const Value& x, const Over& over);

Value searchSorted(const Value& sorted, const Operand& values, bool afterEquals);
// `weights` may be empty.
Value bincount(const Value& x, Dim length, const Value& weights);
Value histogram(const Value& x, const Value& edges, const Value& weights);

// `mask`, once it is known to suit the leading axes of `x`.
Value checkedMask(const Value& x, const Value& mask);
// Of a sorted vector, which elements differ from the one before. NaNs count as equal.
Value startsOfRuns(const Value& sorted);
// `count` is how many elements of `mask` are true.
Value truePositions(const Value& mask, Dim count);
Value selectByMask(const Value& x, const Value& mask, Dim count);

}  // namespace lazuli::ops
