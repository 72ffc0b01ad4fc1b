#include "core/ops/random.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/ordering.h"

namespace lazuli::ops {
namespace {

Value sample(Distribution distribution, const Operand& draw, const Shape& shape, DType dtype,
             uint64_t largest = 0) {
  return makeRandom(distribution, dtype, shape, draw.as(DType::U128),
                    makeConstant(DType::U64, largest));
}

// The values of a float dtype.
struct FloatGrid {
  int fractionBits;
  int leastExponent;

  static FloatGrid of(DType dtype) {
    if (!isFloat(dtype))
      fail(ErrorCode::UnsupportedDType, "dtype must be a float, got {}; see integers", dtype);
    if (dtype == DType::F16) return {10, -14};
    return dtype == DType::F32 ? FloatGrid{23, -126} : FloatGrid{52, -1022};
  }

  double spacingAt(double x) const {
    return std::ldexp(1.0, std::max(std::ilogb(x), leastExponent) - fractionBits);
  }
  double largest() const { return std::ldexp(2 - spacingAt(1), 1 - leastExponent); }
  double atOrAbove(double x) const { return std::ceil(x / spacingAt(x)) * spacingAt(x); }
  // Below both `x` and what it rounds to, so that no comparison finds them equal.
  double below(double x) const {
    const double under = std::nextafter(std::nearbyint(x / spacingAt(x)) * spacingAt(x), -INFINITY);
    return -atOrAbove(-under);
  }
};

}  // namespace

Value uniform(const Operand& draw, const Shape& shape, double low, double high, DType dtype) {
  const FloatGrid grid = FloatGrid::of(dtype);
  const DType lanes = lanesOf(dtype);
  if (!(low >= -grid.largest() && high <= grid.largest() &&
        high - low <= FloatGrid::of(lanes).largest())) {
    fail(ErrorCode::InvalidArgument, "the range from {} to {} must be finite in {}", low, high,
         dtype);
  }
  if (!(low < high && grid.atOrAbove(low) <= grid.below(high))) {
    fail(ErrorCode::InvalidArgument, "no {} value is at least low, {}, and below high, {}", dtype,
         low, high);
  }
  Value unit = sample(Distribution::Uniform, draw, shape, lanes);
  if (low == 0 && high == 1 && dtype == lanes) return unit;
  // Rounding could otherwise reach `high`, or fall short of `low`.
  return convert(clamp(add(mul(unit, high - low), low), grid.atOrAbove(low), grid.below(high)),
                 dtype);
}

Value normal(const Operand& draw, const Shape& shape, double mean, double deviation, DType dtype) {
  const double largest = FloatGrid::of(dtype).largest();
  if (!(std::abs(mean) <= largest && deviation >= 0 && deviation <= largest)) {
    fail(ErrorCode::InvalidArgument,
         "mean and std must be finite in {}, and std not negative, got {} and {}", dtype, mean,
         deviation);
  }
  const Value standard = sample(Distribution::Normal, draw, shape, lanesOf(dtype));
  return convert(add(mul(standard, deviation), mean), dtype);
}

Value integers(const Operand& draw, const Shape& shape, const Scalar& low, const Scalar& high,
               DType dtype) {
  if (isFloat(dtype) || dtype == DType::U128) {
    fail(ErrorCode::UnsupportedDType, "dtype must be an integer of up to 64 bits, or bool, got {}",
         dtype);
  }
  const auto first = static_cast<__int128>(low.bitsAs(DType::U128));
  const __int128 last = static_cast<__int128>(high.bitsAs(DType::U128) - 1);
  const bool isWhole = high.fits(DType::I64) || (high.fits(DType::U128) && high.number() <= 0x1p64);
  if (!isWhole || !low.fits(dtype) || first > last ||
      !Scalar::bigint(last < 0, last < 0 ? -last : last).fits(dtype)) {
    fail(ErrorCode::InvalidArgument,
         "low and high must be integers, with low < high and all from low up to high in {}, got {} "
         "and {}",
         dtype, low, high);
  }
  const auto largest = static_cast<uint64_t>(last - first);
  const Value offsets = sample(Distribution::UpTo, draw, shape,
                               largest >> 32 == 0 ? DType::U32 : DType::U64, largest);
  // An offset may not fit, but arithmetic that wraps still lands on the right value.
  return add(convert(offsets, dtype), makeConstant(dtype, first));
}

Value permutation(const Operand& draw, Dim count) {
  return argsort(sample(Distribution::UpTo, draw, {count}, DType::U64, ~uint64_t{0}), 0, false);
}

}  // namespace lazuli::ops
