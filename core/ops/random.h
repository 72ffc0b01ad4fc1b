// Random tensors. `draw` names one call of one generator: the seed, plus 2^64 times the call's
// number.
#pragma once

#include "core/ops/operand.h"

namespace lazuli::ops {

Value uniform(const Operand& draw, const Shape& shape, double low, double high, DType dtype);
Value normal(const Operand& draw, const Shape& shape, double mean, double deviation, DType dtype);
Value integers(const Operand& draw, const Shape& shape, const Scalar& low, const Scalar& high,
               DType dtype);
Value permutation(const Operand& draw, Dim count);

}  // namespace lazuli::ops
