// Conversions, and the operations that take in more than one element.
#include "core/ops/complex.h"

#include "core/base/error.h"
#include "core/ops/creation.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/ops/linalg.h"
#include "core/ops/matmul.h"
#include "core/ops/ordering.h"

namespace lazuli::ops {
namespace {

using Solving = prim::Solver::Method;

// A + iB acts on x + iy as [[A, -B], [B, A]] does on x above y, and has the same condition.
Value asRealMatrices(const Value& z) {
  const Value real = makeRealPart(z);
  const Value imaginary = makeImaginaryPart(z);
  return concat({concat({real, unary(Opcode::Neg, imaginary)}, -1), concat({imaginary, real}, -1)},
                -2);
}

// From `count` real parts along an axis, and then the imaginary ones.
Value fromHalves(const Value& x, int axis, Dim count) {
  return makeComplex(selectRun(x, axis, 0, count), selectRun(x, axis, count, count));
}

}  // namespace

Value complexOf(const Operand& real, const Operand& imaginary) {
  const DType parts = lanesOf(floatDType(commonDType(real, imaginary)));
  return makeComplex(real.as(parts), imaginary.as(parts));
}

Value realPart(const Value& x) { return isComplex(x.dtype()) ? makeRealPart(x) : x; }

Value imaginaryPart(const Value& x) {
  return isComplex(x.dtype()) ? makeImaginaryPart(x) : full(x.shape(), 0.0, x.dtype());
}

Value conjugate(const Value& x) {
  if (!isComplex(x.dtype())) return x;
  return makeComplex(makeRealPart(x), unary(Opcode::Neg, makeImaginaryPart(x)));
}

Value convertComplex(const Value& x, DType dtype) {
  if (dtype == DType::Bool) return binary(Opcode::NotEqual, x, 0.0);
  if (!isComplex(dtype)) refuseAsReal(x.dtype(), dtype);
  const DType parts = partDType(dtype);
  return makeComplex(convert(realPart(x), parts), isComplex(x.dtype())
                                                      ? convert(makeImaginaryPart(x), parts)
                                                      : makeConstant(parts, 0));
}

void refuseAsReal(DType complex, DType real) {
  fail(ErrorCode::UnsupportedDType, "{} cannot hold {} values; take real(), imag() or abs() first",
       real, complex);
}

Value complexScan(Opcode opcode, const Value& z, int axis) {
  if (opcode == Opcode::Add)
    return makeComplex(scan(opcode, makeRealPart(z), axis),
                       scan(opcode, makeImaginaryPart(z), axis));
  if (opcode != Opcode::Mul) refuse(z.dtype());
  return convert(makeScan({opcode, axis}, asContiguous(convert(z, DType::C128))), z.dtype());
}

Value complexProduct(const Value& z, const Over& over) {
  Value product = convert(z, DType::C128);
  Integers axes;
  for (const int axis : resolveAxes(over.axes, z.shape())) {
    // A leading 1 is the product of an empty axis.
    Dims widths(2 * z.rank(), 0);
    widths[2 * axis] = 1;
    const Value running = complexScan(Opcode::Mul, pad(product, widths, 1.0, "constant"), axis);
    product = selectRun(running, axis, z.shape()[axis], 1);
    axes.push_back(axis);
  }
  return makeCopy(convert(over.keepDims ? product : squeeze(product, axes), z.dtype()));
}

Value complexMatMul(const Value& a, const Value& b, DType dtype) {
  const auto times = [&](const Value& x, const Value& y) { return matmul(x, y, partDType(dtype)); };
  const Value left = realPart(a);
  const Value right = realPart(b);
  const Value real = times(left, right);
  if (!isComplex(a.dtype()) && !isComplex(b.dtype())) return convert(real, dtype);
  if (!isComplex(a.dtype())) return makeComplex(real, times(a, makeImaginaryPart(b)));
  const Value leftImaginary = makeImaginaryPart(a);
  const Value imaginary = times(leftImaginary, right);
  if (!isComplex(b.dtype())) return makeComplex(real, imaginary);
  // Three products would do, but lose the digits of a part that is much smaller than the other.
  const Value rightImaginary = makeImaginaryPart(b);
  return makeComplex(sub(real, times(leftImaginary, rightImaginary)),
                     add(imaginary, times(left, rightImaginary)));
}

Value complexSolution(const prim::Solver& solver, const Value& a, const Value& b, DType dtype) {
  if (solver.method != Solving::Solve) refuse(dtype);
  const Value sides = convert(b, dtype);
  const Value real = makeRealPart(sides);
  const Value imaginary = makeImaginaryPart(sides);
  if (!isComplex(a.dtype()))
    return makeComplex(solveBy(solver, a, real), solveBy(solver, a, imaginary));
  const int rows = b.rank() == 1 ? -1 : -2;
  const Value x = solveBy(solver, asRealMatrices(a), concat({real, imaginary}, rows));
  return fromHalves(x, x.rank() + rows, a.shape().back());
}

Value complexSquareFunction(const prim::Solver& solver, const Value& a) {
  if (solver.method == Solving::Determinant)
    return convert(makeSolver(solver, asContiguous(convert(a, DType::C128))), a.dtype());
  if (solver.method != Solving::Inverse) refuse(a.dtype());
  const Dim n = a.shape().back();
  const Value inverse = squareFunction(solver, asRealMatrices(a));
  return fromHalves(selectRun(inverse, a.rank() - 1, 0, n), a.rank() - 2, n);
}

}  // namespace lazuli::ops
