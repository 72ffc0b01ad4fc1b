// Tensors made from a rule. They take no memory until something stores them.
#pragma once

#include "core/ops/operand.h"

namespace lazuli::ops {

Value full(const Shape& shape, const Operand& value, DType dtype);
// The bounds are scalars or sizes.
Value arange(const Operand& start, const Operand& stop, const Scalar& step, DType dtype);
Value linspace(double start, double stop, Dim count, DType dtype);
Value eye(Dim size, DType dtype);

}  // namespace lazuli::ops
