#include "core/ops/reduce.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/graph/primitives.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

Dim countOver(const Value& x, const Over& over) {
  return sizeOf(permute(x.shape(), resolveAxes(over.axes, x.shape())));
}

Value reduce(Opcode opcode, const Value& x, const Over& over, Kind kind = Kind::Reduce) {
  Axes axes = resolveAxes(over.axes, x.shape());
  std::ranges::sort(axes);
  Value result = makeReduce(kind, opcode, x, axes);
  if (!over.keepDims) return result;
  Shape shape = x.shape();
  for (const int axis : axes) shape[axis] = 1;
  return deriveView(result, Layout::rowMajor(shape), {Derivation::Step::Reshape, {}});
}

Value total(Opcode opcode, const Value& x, const Over& over) {
  const DType dtype = totalDType(opcode, x.dtype());
  return convert(reduce(opcode, convert(x, lanesOf(dtype)), over), dtype);
}

Value extreme(Opcode opcode, const Value& x, const Over& over, Kind kind) {
  if (x.dtype() == DType::U128) refuse(x.dtype());
  const Dim count = countOver(x, over);
  if (count == 0) {
    fail(ErrorCode::EmptyReduction, "no elements along axes {} of shape {}",
         resolveAxes(over.axes, x.shape()), x.shape());
  }
  if (kind == Kind::ArgReduce && !count.isSymbolic() && count.value() > kMaxElements) {
    fail(ErrorCode::LimitExceeded, "an i32 cannot index the {} elements of shape {}", count,
         x.shape());
  }
  Value checked = guarded(x, count - 1, Guard::Reason::NotEmpty);
  if (kind == Kind::ArgReduce)
    checked = guarded(checked, kMaxElements - count, Guard::Reason::Fits);
  return reduce(opcode, checked, over, kind);
}

// f16 rounds once, at the end of a composite reduction.
Value widened(const Value& x) { return convert(x, lanesOf(floatDType(x.dtype()))); }
Value narrowedLike(const Value& result, const Value& x) {
  return convert(result, floatDType(x.dtype()));
}

Value wideVariance(const Value& x, const Over& over, double ddof) {
  // Two passes, since the mean of squares less the squared mean cancels catastrophically.
  const Value deviation = sub(widened(x), mean(widened(x), {over.axes, true}));
  const Value count = Operand(countOver(x, over)).as(deviation.dtype());
  const Value divisor = ddof == 0 ? count : relu(sub(count, ddof));
  return div(sum(mul(deviation, deviation), over), divisor);
}

Value lessItsMaximum(const Value& x, const Over& along) {
  // The shift cancels out of every result, and so out of their gradients.
  const Value peak = stopGradient(reduce(Opcode::Maximum, x, along));
  return sub(widened(x), convert(peak, lanesOf(floatDType(x.dtype()))));
}

}  // namespace

DType totalDType(Opcode opcode, DType dtype) {
  if (dtype == DType::U128 && opcode != Opcode::Add) refuse(dtype);
  if (dtype == DType::U128 || isFloat(dtype)) return dtype;
  if (dtype == DType::Bool && opcode == Opcode::Add) return DType::I32;
  return isUnsigned(dtype) ? DType::U64 : DType::I64;
}

Value sum(const Value& x, const Over& over) { return total(Opcode::Add, x, over); }
Value prod(const Value& x, const Over& over) { return total(Opcode::Mul, x, over); }

Value mean(const Value& x, const Over& over) {
  const Value wide = widened(x);
  return narrowedLike(div(sum(wide, over), Operand(countOver(x, over)).as(wide.dtype())), x);
}

Value max(const Value& x, const Over& over) {
  return extreme(Opcode::Maximum, x, over, Kind::Reduce);
}
Value min(const Value& x, const Over& over) {
  return extreme(Opcode::Minimum, x, over, Kind::Reduce);
}
Value maxAbs(const Value& x, const Over& over) { return max(unary(Opcode::Abs, x), over); }

Value any(const Value& x, const Over& over) {
  return reduce(Opcode::Maximum, convert(x, DType::Bool), over);
}

Value all(const Value& x, const Over& over) {
  return reduce(Opcode::Minimum, convert(x, DType::Bool), over);
}

Value argmax(const Value& x, const Over& over) {
  return extreme(Opcode::Maximum, x, over, Kind::ArgReduce);
}

Value argmin(const Value& x, const Over& over) {
  return extreme(Opcode::Minimum, x, over, Kind::ArgReduce);
}

Value logSumExp(const Value& x, const Over& over) {
  const Value peak = stopGradient(reduce(Opcode::Maximum, widened(x), {over.axes, true}));
  // Subtracting an infinite peak would turn a right answer of infinity into NaN.
  const Value shift = where(isFinite(peak), peak, 0.0);
  const Value scaled = sum(unary(Opcode::Exp, sub(widened(x), shift)), over);
  return narrowedLike(add(unary(Opcode::Log, scaled), reshape(shift, scaled.shape())), x);
}

Value variance(const Value& x, const Over& over, double ddof) {
  return narrowedLike(wideVariance(x, over, ddof), x);
}

Value standardDeviation(const Value& x, const Over& over, double ddof) {
  return narrowedLike(unary(Opcode::Sqrt, wideVariance(x, over, ddof)), x);
}

Value softmax(const Value& x, int64_t axis) {
  const Over along{Integers{axis}, true};
  const Value weights = unary(Opcode::Exp, lessItsMaximum(x, along));
  // The sum is at least 1, so its reciprocal is safe, and multiplying is faster than dividing.
  return narrowedLike(mul(weights, div(1.0, sum(weights, along))), x);
}

Value logSoftmax(const Value& x, int64_t axis) {
  const Over along{Integers{axis}, true};
  const Value shifted = lessItsMaximum(x, along);
  return narrowedLike(sub(shifted, unary(Opcode::Log, sum(unary(Opcode::Exp, shifted), along))), x);
}

}  // namespace lazuli::ops
