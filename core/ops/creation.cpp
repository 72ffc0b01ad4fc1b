#include "core/ops/creation.h"

#include <cmath>

#include "core/base/error.h"
#include "core/graph/node.h"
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
  if (dtype == DType::Bool) refuse(dtype);
  const Dim count = (stop - start).ceilDiv(step.value());
  const Dim last = start + (count - 1) * step;
  const Value index = convert(makeIota(count), DType::I64);
  Value values = convert(add(mul(index, step), start), dtype);
  if (isFloat(dtype)) return values;
  const auto [lowest, highest] = step.value() > 0 ? std::pair(start, last) : std::pair(last, start);
  const int bits = std::min(8 * bytesOf(dtype) - (isSigned(dtype) ? 1 : 0), 53);
  const Dim bound = int64_t{1} << bits;
  for (const Dim margin : {lowest + (isSigned(dtype) ? bound : 0), bound - 1 - highest}) {
    if (margin.isKnownBelow(0))
      fail(ErrorCode::InvalidArgument, "{} cannot hold the values from {} to {}", dtype, start,
           last);
    values = guarded(values, margin, Guard::Reason::Fits);
  }
  return values;
}

// A power of two by which to multiply two bounds, so that the distance between them is finite and
// its small fractions are not subnormal.
double safeScale(double start, double stop) {
  if (std::isinf(stop - start)) return 0.5;
  return std::max(std::abs(start), std::abs(stop)) < 0x1p-800 ? 0x1p200 : 1;
}

Value unscaled(const Value& x, double scale) { return scale == 1 ? x : mul(x, 1 / scale); }

Dim countSteps(const Scalar& start, const Scalar& stop, const Scalar& step) {
  const double scale = std::min(safeScale(start.number(), stop.number()), 1.0);
  const double distance = stop.number() * scale - start.number() * scale;
  double count = std::ceil(distance / step.number() / scale);
  // A quotient that underflows still leaves room for the start.
  if (count == 0 && distance != 0 && (distance > 0) == (step.number() > 0)) count = 1;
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
  // NumPy steps by the distance between the first two values. That is followed to the bit, unless
  // it has cancelled the step's digits or overflowed.
  const double first = start.scalar()->number();
  const double distance = (first + step.number()) - first;
  const double stride = std::abs(distance / step.number() - 1) < 0x1p-40 ? distance : step.number();
  const double scale = std::isinf(stride * static_cast<double>(count.value())) ? 0.5 : 1;
  const Value index = convert(makeIota(count), DType::F64);
  return convert(unscaled(add(mul(index, stride * scale), first * scale), scale), dtype);
}

Value linspace(double start, double stop, Dim count, bool reachesStop, DType dtype) {
  const double last = reachesStop || stop <= start ? std::floor(stop) : std::ceil(stop) - 1;
  if (!isFloat(dtype) && !(Scalar(std::floor(start)).fits(dtype) && Scalar(last).fits(dtype))) {
    fail(ErrorCode::InvalidArgument, "{} cannot hold the values from {} to {}", dtype, start, stop);
  }
  const Value index = convert(makeIota(count), DType::F64);
  const Value intervals =
      binary(Opcode::Maximum, Operand(reachesStop ? count - 1 : count).as(DType::F64), 1.0);
  const double scale = safeScale(start, stop);
  const double distance = stop * scale - start * scale;
  // Dividing last keeps a whole value from falling just short, and so rounding down.
  const Value offsets =
      isFloat(dtype) ? mul(index, div(distance, intervals)) : div(mul(index, distance), intervals);
  const Value spaced = unscaled(add(offsets, start * scale), scale);
  const Value values = where(binary(Opcode::Equal, index, intervals), stop, spaced);
  return convert(isFloat(dtype) ? values : unary(Opcode::Floor, values), dtype);
}

Value eye(Dim rows, Dim columns, int64_t k, DType dtype) {
  const Value column = k == 0 ? makeIota(columns) : sub(makeIota(columns), static_cast<double>(k));
  return convert(binary(Opcode::Equal, unsqueeze(makeIota(rows), 1), column), dtype);
}

}  // namespace lazuli::ops
