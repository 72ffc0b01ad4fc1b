// Operations on complex values, as real ones on their parts. The general operations hand over to
// these once they have checked their arguments.
#pragma once

#include "core/ops/operand.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {

Value complexOf(const Operand& real, const Operand& imaginary);
// These four take real values too, of which the first and the third give `x` itself.
Value realPart(const Value& x);
Value imaginaryPart(const Value& x);
Value conjugate(const Value& x);
Value angle(const Value& x);

// One of the two dtypes is complex.
Value convertComplex(const Value& x, DType dtype);
[[noreturn]] void refuseAsReal(DType complex, DType real);

Value complexUnary(Opcode opcode, const Value& z);
Value complexBinary(Opcode opcode, const Operand& a, const Operand& b);

Value complexScan(Opcode opcode, const Value& z, int axis);
Value complexProduct(const Value& z, const Over& over);
// `dtype` is the result's, and either operand may be real.
Value complexMatMul(const Value& a, const Value& b, DType dtype);
Value complexSolution(const prim::Solver& solver, const Value& a, const Value& b, DType dtype);
Value complexSquareFunction(const prim::Solver& solver, const Value& a);

}  // namespace lazuli::ops
