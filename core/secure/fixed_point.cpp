// The constants here come from exact or correctly rounded arithmetic alone, so that every build
// lowers a computation to the same graph.
#include "core/secure/fixed_point.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/ops/reduce.h"
#include "core/secure/circuits.h"

namespace lazuli::secure {
namespace {

constexpr uint128_t kMinusOne = ~uint128_t{0};
// Kept below the last place until the final rounding.
constexpr int kGuardBits = 2;

uint128_t encodeNumber(double number, int fraction) {
  const auto size = static_cast<uint128_t>(std::rint(std::ldexp(std::abs(number), fraction)));
  return number < 0 ? -size : size;
}

// The fraction bits to work with, for a result with `bits` that matter. Any product below 4 can
// then be truncated. Results leave as f64, so more than 58 would not show.
int workingBits(const Shared& x, int bits) {
  return std::min(std::clamp(bits + 6, 16, 58), widthOf(x) / 2 - 2);
}

// a * b / 2^shift, where |b| <= 2^factorBits and the result is at most 2^(resultBits - 1). If the
// product is too wide to truncate, `a` is cut into pieces whose products are not.
Shared wideProduct(const Trio& trio, const Shared& a, const Shared& b, int factorBits, int shift,
                   int resultBits) {
  const int room = widthOf(a) - 2;
  if (shift <= 0 || resultBits + shift <= room) return trio.product(a, b, shift);
  const int cut = std::min(shift, room - factorBits);
  const Shared high = trio.truncate(a, cut);
  const Shared low = trio.product(minus(a, times(high, bitAt(cut))), b, shift);
  return plus(low, wideProduct(trio, high, b, factorBits, shift - cut, resultBits));
}

// `factor` times 2 to the power that the bits spell, from the lowest. They are 0 or 1 in the ring.
Shared timesPowerOfTwo(const Trio& trio, const Shared& factor, std::vector<Shared> bits) {
  for (size_t place = 0; place < bits.size(); ++place)
    bits[place] = offset(times(bits[place], bitAt(1 << place) - 1), 1);
  bits.push_back(factor);
  // As a queue, so that the products form a balanced tree.
  for (size_t next = 0; next + 1 < bits.size(); next += 2)
    bits.push_back(trio.multiply(bits[next], bits[next + 1]));
  return bits.back();
}

// The sign of an integer of `bits` bits, and the place e at which 2^(e-1) <= |x| <= 2^e.
struct Magnitude {
  Magnitude(const Trio& trio, const Shared& x, int bits) : trio(trio), ring(x[0].dtype()) {
    const Shared words = decompose(trio, x, bits);
    const Shared signs = each(Opcode::ShiftRight, words, widthOf(words) - 1);
    // Flipping every bit of a negative 2x gives 2|x| - 1.
    place = leadingOne(trio, exclusiveOr(times(words, 2), times(signs, kMinusOne)));
    negative = toRing(trio, castEach(signs, DType::Bool), ring);
    positive = minus(toRing(trio, parity(place, kMinusOne), ring), negative);
  }

  // `factor` times 2^exponents[e]. Each bit of the exponent is a parity, which needs no message.
  Shared lookUp(const Shared& factor, const Axes& exponents) const {
    std::vector<Shared> bits;
    for (int weight = 1; weight <= std::max(exponents[0], exponents.back()); weight *= 2) {
      uint128_t mask = 0;
      for (int e = 0; e < exponents.size(); ++e) {
        if ((exponents[e] & weight) != 0) mask |= bitAt(e);
      }
      bits.push_back(toRing(trio, parity(place, mask), ring));
    }
    return timesPowerOfTwo(trio, factor, std::move(bits));
  }

  const Trio& trio;
  DType ring;
  Shared place;
  Shared negative;
  Shared positive;
};

// 1 / d for d from 0.5 to 1, by Goldschmidt's iteration.
Shared reciprocal(const Trio& trio, const Shared& d, int working) {
  Shared guess = offset(times(d, -uint128_t{2}), encodeNumber(2.9142, working));
  Shared error = offset(times(trio.product(d, guess, working), kMinusOne), bitAt(working));
  // The first guess has 3.5 good bits, and each step doubles them.
  for (int twiceGood = 7; twiceGood < 2 * (working - 2); twiceGood *= 2) {
    guess = plus(guess, trio.product(guess, error, working));
    error = trio.product(error, error, working);
  }
  return guess;
}

// a / b with the precision of `result`, for integers a and b of `bits` bits.
Shared quotient(const Trio& trio, const Shared& a, const Shared& b, int bits, Precision result) {
  const int working = workingBits(a, result.bits);
  const Magnitude magnitude(trio, b, bits);
  Axes exponents;
  for (int e = 0; e < bits; ++e) exponents.push_back(bits - 1 - e);
  // It takes b to between 2^(bits-2) and 2^(bits-1).
  const Shared factor = magnitude.lookUp(minus(magnitude.positive, magnitude.negative), exponents);
  const Shared inverse = reciprocal(trio, trio.product(b, factor, bits - 1 - working), working);
  const Shared scaled = wideProduct(trio, a, factor, bits, bits - 1 - result.fraction - kGuardBits,
                                    result.bits + kGuardBits);
  return wideProduct(trio, scaled, inverse, working + 2, working + kGuardBits, result.bits);
}

// 2^(u + 1/2) for |u| <= 1/2, by its Taylor series.
Shared powerOfFraction(const Trio& trio, const Shared& u, int working) {
  std::vector<Shared> powers(2, u);
  double coefficient = std::numbers::sqrt2 * std::numbers::ln2;
  Shared sum = times(u, encodeNumber(coefficient, working));
  for (int degree = 2;; ++degree) {
    coefficient *= std::numbers::ln2 / degree;
    if (std::ldexp(coefficient, working - degree) < 1) break;
    powers.push_back(trio.product(powers[degree / 2], powers[degree - degree / 2], working));
    sum = plus(sum, times(powers.back(), encodeNumber(coefficient, working)));
  }
  return offset(trio.truncate(sum, working), encodeNumber(std::numbers::sqrt2, working));
}

// e^x with the precision of `result`. However negative x is, a result too small to hold is zero.
Shared exponential(const Trio& trio, const Shared& x, int fraction, Precision result) {
  constexpr uint128_t kLog2OfE = uint128_t{0xB8AA3B295C17F0BC} << 1;  // times 2^64
  const int working = workingBits(x, result.bits - 2);
  const DType ring = x[0].dtype();
  const uint128_t cutoff = encodeNumber((result.fraction + 1) * std::numbers::ln2, fraction);
  const Shared vanishes = toRing(trio, isNegative(trio, offset(x, cutoff)), ring);

  // The power of two that the result's integer form is, with guard bits. It wraps only if the
  // result vanishes or overflows.
  const int extra = std::min(63, widthOf(x) - 9 - fraction);
  const int point = fraction + extra;
  Shared power = offset(times(x, ((kLog2OfE >> (63 - extra)) + 1) >> 1),
                        bitAt(point) * (result.fraction + kGuardBits));
  const int count = std::bit_width(static_cast<unsigned>(result.bits + kGuardBits));
  const Shared words = decompose(trio, power, point + count);
  std::vector<Shared> whole;
  for (int place = point; place < point + count; ++place) {
    const Shared bit = each(Opcode::And, each(Opcode::ShiftRight, words, place), 1);
    whole.push_back(toRing(trio, castEach(bit, DType::Bool), ring));
    power = minus(power, times(whole.back(), bitAt(place)));
  }

  const Shared centred = offset(trio.truncate(power, point - working), -bitAt(working - 1));
  const Shared factor = timesPowerOfTwo(trio, offset(times(vanishes, kMinusOne), 1), whole);
  return wideProduct(trio, factor, powerOfFraction(trio, centred, working), working + 2,
                     working + kGuardBits, result.bits);
}

}  // namespace

Shared scale(const Trio& trio, const Shared& x, double factor, Precision precision) {
  int exponent = 0;
  std::frexp(factor, &exponent);
  int shift = std::clamp(workingBits(x, precision.bits) - exponent, 0, widthOf(x) - 2);
  if (factor == std::rint(factor)) shift = 0;
  factor = std::ldexp(std::rint(std::ldexp(factor, shift)), -shift);
  while (shift > 0 && (encodeNumber(factor, shift) & 1) == 0) --shift;
  const Shared multiplier = offset(times(x, 0), encodeNumber(factor, shift));
  return wideProduct(trio, x, multiplier, std::max(exponent + shift + 1, 1), shift, precision.bits);
}

Shared divide(const Trio& trio, const Shared& a, const Shared& b, Precision precision) {
  return quotient(trio, a, b, precision.bits, precision);
}

Shared sqrt(const Trio& trio, const Shared& x, Precision precision) {
  const auto [bits, fraction] = precision;
  const int working = workingBits(x, (bits + fraction) / 2);
  const Magnitude magnitude(trio, x, bits);
  // An even shift takes x to between 2^(top-2) and 2^top, and half of it is undone at the end.
  const int top = bits - (bits + fraction) % 2;
  Axes up;
  Axes down;
  for (int e = 0; e < bits; ++e) {
    up.push_back((top - e) / 2 * 2);
    down.push_back((top + fraction) / 2 - (top - e) / 2);
  }
  const Shared d = trio.product(x, magnitude.lookUp(magnitude.positive, up), top - working);

  // Goldschmidt's iteration, from a line that is within 9% of 1 / sqrt(d).
  Shared inverse = offset(trio.truncate(times(d, -uint128_t{39}), 5), encodeNumber(2.133, working));
  Shared root = trio.product(d, inverse, working);
  for (double error = 0.09; std::ldexp(error, working) > 4; error *= 1.6 * error) {
    const Shared step =
        offset(times(trio.product(root, inverse, working), kMinusOne), bitAt(working));
    root = plus(root, trio.product(root, step, working + 1));
    inverse = plus(inverse, trio.product(inverse, step, working + 1));
  }
  return trio.product(root, magnitude.lookUp(magnitude.positive, down), working);
}

Shared exp(const Trio& trio, const Shared& x, Precision precision) {
  return exponential(trio, x, precision.fraction, precision);
}

Shared sigmoid(const Trio& trio, const Shared& x, Precision precision) {
  const int fraction = precision.fraction;
  const int working = workingBits(x, fraction);
  const Shared negative = toRing(trio, isNegative(trio, x), x[0].dtype());
  const Shared sign = offset(times(negative, -uint128_t{2}), 1);
  // With one fraction bit less, 1 + e^-|x| reads as its half, which needs no normalising.
  const Shared decay = exponential(trio, times(trio.multiply(x, sign), kMinusOne), fraction,
                                   {working + 1, working - 1});
  const Shared twice = reciprocal(trio, offset(decay, bitAt(working - 1)), working);
  return plus(trio.product(twice, sign, working + 1 - fraction), times(negative, bitAt(fraction)));
}

Shared softmax(const Trio& trio, const Shared& x, Precision precision) {
  const int fraction = precision.fraction;
  const int countBits = std::bit_width(static_cast<unsigned>(x[0].shape().back().value()));
  const int inner =
      std::min(workingBits(x, fraction + countBits), widthOf(x) * 3 / 4 - 2 - countBits);
  const Shared weights =
      exponential(trio, minus(x, largest(trio, x, false)), fraction, {inner + 2, inner});
  Shared totals = weights;
  for (Value& share : totals) share = ops::sum(share, {Integers{-1}, true});
  return quotient(trio, weights, totals, inner + countBits + 2, {fraction + 2, fraction});
}

}  // namespace lazuli::secure
