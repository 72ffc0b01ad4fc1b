#include "core/ops/creation.h"

#include <cmath>

#include "core/base/error.h"
#include "core/graph/primitives.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

bool isWhole(const Scalar& scalar) { return scalar.fits(DType::I64) || scalar.fits(DType::U64); }
__int128 wholeValue(const Scalar& scalar) {
  return static_cast<__int128>(scalar.bitsAs(DType::U128));
}

Scalar scalarOf(__int128 value) { return Scalar::bigint(value < 0, value < 0 ? -value : value); }

Dim sizeOfBound(const Operand& bound) {
  if (bound.symbol() != nullptr) return *bound.symbol();
  if (!bound.scalar()->fits(DType::I32)) {
    fail(ErrorCode::InvalidArgument, "beside a symbolic size, {} must be a 32-bit integer",
         *bound.scalar());
  }
  return static_cast<int64_t>(bound.scalar()->number());
}

Value symbolicRange(Dim start, Dim stop, Dim step, DType dtype) {
  const Value index = convert(makeIota((stop - start).ceilDiv(step.value())), DType::I64);
  return convert(add(mul(index, step), start), dtype);
}

Dim countSteps(const Scalar& start, const Scalar& stop, const Scalar& step) {
  double count = std::ceil((stop.number() - start.number()) / step.number());
  if (isWhole(start) && isWhole(stop) && isWhole(step)) {
    const __int128 stride = wholeValue(step);
    const __int128 span = wholeValue(stop) - wholeValue(start) + stride + (stride > 0 ? -1 : 1);
    const __int128 steps = span / stride;
    count = static_cast<double>(steps);
  }
  if (!std::isfinite(start.number()) || std::isnan(count) || !std::isfinite(step.number())) {
    fail(ErrorCode::InvalidArgument, "cannot count from {} to {} by {}", start, stop, step);
  }
  if (count > kMaxElements) {
    fail(ErrorCode::LimitExceeded, "from {} to {} by {} is 2^31 or more values", start, stop, step);
  }
  return static_cast<int64_t>(std::max(count, 0.0));
}

Value integerRange(const Scalar& start, Dim count, const Scalar& step, DType dtype) {
  if (dtype == DType::Bool) refuse(dtype);
  if (!isWhole(start) || !isWhole(step)) {
    fail(ErrorCode::InvalidArgument, "{} needs a whole start and step, got {} and {}", dtype, start,
         step);
  }
  const Scalar last = scalarOf(wholeValue(start) + wholeValue(step) * (count.value() - 1));
  if (count != 0 && (!start.fits(dtype) || !last.fits(dtype))) {
    fail(ErrorCode::InvalidArgument, "{} cannot hold the values from {} to {}", dtype, start, last);
  }
  // The step may not fit, but arithmetic that wraps still lands on the right values.
  const auto wrapped = [&](const Scalar& x) { return makeConstant(dtype, x.bitsAs(dtype)); };
  return add(mul(convert(makeIota(count), dtype), wrapped(step)), wrapped(start));
}

}  // namespace

Value full(const Shape& shape, const Operand& value, DType dtype) {
  return makeCopy(broadcast(value.as(dtype), shape));
}

Value arange(const Operand& start, const Operand& stop, const Scalar& step, DType dtype) {
  if (start.tensor() != nullptr || stop.tensor() != nullptr)
    fail(ErrorCode::InvalidArgument, "start and stop must be numbers or sizes, got a tensor");
  if (step.number() == 0) fail(ErrorCode::InvalidArgument, "step must not be 0");
  if (start.scalar() == nullptr || stop.scalar() == nullptr) {
    return symbolicRange(sizeOfBound(start), sizeOfBound(stop), sizeOfBound(step), dtype);
  }
  const Dim count = countSteps(*start.scalar(), *stop.scalar(), step);
  if (!isFloat(dtype)) return integerRange(*start.scalar(), count, step, dtype);
  // NumPy steps by the distance between the first two values, which rounding can make differ.
  const double first = start.scalar()->number();
  const double distance = (first + step.number()) - first;
  return convert(add(mul(convert(makeIota(count), DType::F64), distance), first), dtype);
}

Value linspace(double start, double stop, Dim count, DType dtype) {
  if (!isFloat(dtype) &&
      !(Scalar(std::floor(start)).fits(dtype) && Scalar(std::floor(stop)).fits(dtype))) {
    fail(ErrorCode::InvalidArgument, "{} cannot hold the values from {} to {}", dtype, start, stop);
  }
  const Value index = convert(makeIota(count), DType::F64);
  const Value intervals = binary(Opcode::Maximum, Operand(count - 1).as(DType::F64), 1.0);
  const Value spaced = add(mul(index, div(stop - start, intervals)), start);
  const Value values = where(binary(Opcode::Equal, index, intervals), stop, spaced);
  return convert(isFloat(dtype) ? values : unary(Opcode::Floor, values), dtype);
}

Value eye(Dim size, DType dtype) {
  const Value index = makeIota(size);
  return convert(binary(Opcode::Equal, unsqueeze(index, 1), index), dtype);
}

}  // namespace lazuli::ops
