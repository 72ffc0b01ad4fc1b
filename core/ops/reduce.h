// Reductions, and the normalisations built on them.
#pragma once

#include "core/graph/node.h"
#include "core/ops/axes.h"

namespace lazuli::ops {

struct Over {
  AxisChoice axes;
  bool keepDims = false;
};

// The dtype of sums, or of products, of `dtype`. Scans share it.
DType totalDType(Opcode opcode, DType dtype);

// The unit of a ScaledSum of `count` terms. It broadcasts to `shape`.
Value sumUnit(Dim count, const Shape& shape, DType dtype);
// A sum of f32 or f64 divided by `divisor`, which has the result's shape. The sum cannot overflow.
Value sumOver(const Value& terms, const Value& divisor, const Over& over);

Value sum(const Value& x, const Over& over);
Value prod(const Value& x, const Over& over);
Value mean(const Value& x, const Over& over);
Value max(const Value& x, const Over& over);
Value min(const Value& x, const Over& over);
Value maxAbs(const Value& x, const Over& over);
Value any(const Value& x, const Over& over);
Value all(const Value& x, const Over& over);
Value argmax(const Value& x, const Over& over);
Value argmin(const Value& x, const Over& over);
Value logSumExp(const Value& x, const Over& over);
Value variance(const Value& x, const Over& over, double ddof);
Value standardDeviation(const Value& x, const Over& over, double ddof);

Value softmax(const Value& x, int64_t axis);
Value logSoftmax(const Value& x, int64_t axis);

}  // namespace lazuli::ops
