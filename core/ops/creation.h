// Tensors made from a rule. They take no memory until something stores them.
#pragma once

#include "core/ops/operand.h"

namespace lazuli::ops {

Value full(const Shape& shape, const Operand& value, DType dtype);
// The bounds are scalars or sizes.
Value arange(const Operand& start, const Operand& stop, const Scalar& step, DType dtype);
Value linspace(double start, double stop, Dim count, bool reachesStop, DType dtype);
// Ones on the diagonal that is `k` above the main one.
Value eye(Dim rows, Dim columns, int64_t k, DType dtype);
inline Value eye(Dim size, DType dtype) { return eye(size, size, 0, dtype); }

}  // namespace lazuli::ops
