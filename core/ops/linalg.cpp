#include "core/ops/linalg.h"

#include <cmath>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/graph/view.h"
#include "core/ops/complex.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

// Returns the dtype of results.
DType checkMatrices(const Value& a, bool mustBeSquare) {
  if (a.rank() < 2 || (mustBeSquare && rowsOf(a.shape()) != a.shape().back())) {
    fail(ErrorCode::InvalidArgument, "needs {} in the last two axes, got shape {}",
         std::string_view(mustBeSquare ? "square matrices" : "matrices"), a.shape());
  }
  if (isHalf(a.dtype())) refuse(a.dtype());
  return isComplex(a.dtype()) ? a.dtype() : floatDType(a.dtype());
}

Value withBatchOf(const Value& x, Shape batch) {
  batch.append(x.shape().slice(x.rank() - 2, x.rank()));
  return batch == x.shape() ? x : broadcast(x, batch);
}

}  // namespace

Value transposeMatrices(const Value& x) { return swapAxes(x, x.rank() - 2, x.rank() - 1); }

Value solveBy(const prim::Solver& solver, const Value& a, const Value& b) {
  const DType dtype = checkMatrices(a, solver.method != prim::Solver::Method::LeastSquares);
  const Value sides = b.rank() == 1 ? unsqueeze(b, 1) : b;
  if (b.rank() == 0 || rowsOf(sides.shape()) != rowsOf(a.shape())) {
    fail(ErrorCode::InvalidArgument, "the right side's rows do not match: {} and {}", a.shape(),
         b.shape());
  }
  const DType resultDType = promote(dtype, checkMatrices(sides, false));
  if (isComplex(resultDType)) return complexSolution(solver, a, b, resultDType);
  Value x;
  if (a.rank() == 2 && b.rank() > 2) {
    // One matrix is factored once, for all the right sides together.
    const Value moved = swapAxes(b, 0, b.rank() - 2);
    Shape shape = moved.shape();
    const Value flat = reshape(moved, {shape[0], sizeOf(shape.slice(1, shape.size()))});
    shape[0] = a.shape().back();
    x = swapAxes(reshape(makeSolver(solver, a, flat), shape), 0, b.rank() - 2);
    return cast(x, resultDType);
  }
  const Shape batch =
      broadcastShapes(a.shape().slice(0, a.rank() - 2), sides.shape().slice(0, sides.rank() - 2));
  x = makeSolver(solver, withBatchOf(a, batch), withBatchOf(sides, batch));
  return convert(b.rank() == 1 ? squeeze(x, Integers{-1}) : x, resultDType);
}

Value squareFunction(const prim::Solver& solver, const Value& a) {
  const DType dtype = checkMatrices(a, true);
  if (isComplex(dtype)) return complexSquareFunction(solver, a);
  const bool isSplit = solver.method == prim::Solver::Method::SplitDeterminant;
  return convert(makeSolver(solver, a), isSplit ? DType::F64 : dtype);
}

Values decompose(prim::Decomposition::Method method, const Value& a) {
  using Method = prim::Decomposition::Method;
  const bool isGeneral = method == Method::Eig || method == Method::EigValues;
  const DType dtype = floatDType(
      checkMatrices(a, isGeneral || method == Method::Eigh || method == Method::EighValues));
  const bool wide = isWide(a.shape());
  const Dim excess = rowsOf(a.shape()) - a.shape().back();
  const Value checked = guarded(a, wide ? -excess : excess, Guard::Reason::LongerSide);
  const bool isSvd = method == Method::Svd;
  const bool turns = wide && (isSvd || method == Method::SvdValues);
  Values results =
      resultsOf(makeDecomposition(method, turns ? transposeMatrices(checked) : checked));
  for (Value& result : results) result = transposeMatrices(result);
  if (isSvd) {
    if (wide) std::swap(results[0], results[2]);
    results[2] = transposeMatrices(results[2]);
  }
  if (method != Method::Qr && method != Method::Complement) {
    Value& values = results[isSvd ? 1 : 0];
    values = squeeze(values, Integers{-2});
  }
  // Copies, so that each is row-major.
  for (Value& result : results) result = cast(result, isGeneral ? complexDType(dtype) : dtype);
  return results;
}

Value norm(const Value& x, const Over& over) {
  const DType dtype = floatDType(x.dtype());
  const bool isSingle = lanesOf(dtype) == DType::F32;
  Value wide = convert(x, lanesOf(dtype));
  Value scale;
  // Squares can leave the range. A power of two brings them back, exactly.
  if (isFloat(x.dtype())) {
    const Value bulk = sum(unary(Opcode::Abs, wide), {over.axes, true});
    const auto power = [&](int single, int twice) {
      return Operand(std::ldexp(1.0, isSingle ? single : twice)).as(wide.dtype());
    };
    const Value raising = where(binary(Opcode::Less, bulk, power(-20, -400)), power(83, 600), 1.0);
    scale = where(binary(Opcode::Less, power(62, 400), bulk), power(-83, -600), raising);
    wide = mul(wide, scale);
  }
  const Value squares = sum(mul(wide, wide), over);
  // The root is kept away from 0, where the gradient is then 0 and not NaN.
  const Value isZero = binary(Opcode::Equal, squares, 0.0);
  const Value root = where(isZero, 0.0, unary(Opcode::Sqrt, where(isZero, 1.0, squares)));
  return convert(scale ? div(root, reshape(scale, root.shape())) : root, dtype);
}

}  // namespace lazuli::ops
