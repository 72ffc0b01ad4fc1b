// Exponentials, logarithms and their relatives on f32x4 and f64x2, within 4 ulp everywhere.
//
// Some functions branch past the handling of extreme arguments when no lane needs it. Both branches
// give an ordinary lane the same bits, so a result never depends on its neighbours.
//
// The polynomials interpolate their functions at Chebyshev nodes of the reduced range. Coefficients
// are listed from the constant term up.
#pragma once

#include <array>
#include <numbers>

#include "core/kernels/simd.h"

namespace lazuli::simd {

template <typename T>
struct FloatFormat;

template <>
struct FloatFormat<float> {
  static constexpr int kFractionBits = 23;
  static constexpr int kBias = 127;
  // The high part ends in enough zeros for its product with any exponent to be exact.
  static constexpr float kLn2High = 0x1.62e4p-1F;
  static constexpr float kLn2Low = 0x1.7f7d1cp-20F;
  // exp is a normal number within the first of these, and is 0 or infinite beyond the second.
  static constexpr float kExpNormal = 86;
  static constexpr float kExpExtreme = 105;
  // (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2
  static constexpr std::array kExp{0.5F, 0.16666578F, 0.041666556F, 0.008363174F, 0.0013926177F};
  // (2 atanh(s) - 2s) / s^3 in powers of s^2, for |s| <= 3 - 2 sqrt(2)
  static constexpr std::array kLog{0.66666687F, 0.39988777F, 0.29580045F};
};

template <>
struct FloatFormat<double> {
  static constexpr int kFractionBits = 52;
  static constexpr int kBias = 1023;
  static constexpr double kLn2High = 0x1.62e42ffp-1;
  static constexpr double kLn2Low = -0x1.718432a1b0e26p-35;
  static constexpr double kExpNormal = 707;
  static constexpr double kExpExtreme = 746;
  static constexpr std::array kExp{
      0.5000000000000001,     0.16666666666666669,    0.04166666666662416,
      0.008333333333330063,   0.0013888888917199863,  0.00019841269863042963,
      2.4801521317484083e-05, 2.7557268476553644e-06, 2.7620078203806405e-07,
      2.510037761962729e-08};
  static constexpr std::array kLog{0.666666666666667,   0.3999999999989945,  0.28571428626001427,
                                   0.22222211130560723, 0.18182889433757787, 0.15331711346664914,
                                   0.14616576421735997};
};

template <typename V>
using FormatOf = FloatFormat<Lane<V>>;

template <typename V>
inline constexpr Lane<V> kInfinity = std::numeric_limits<Lane<V>>::infinity();

// 2^fractionBits: from here on, floats are whole numbers one apart.
template <typename V>
inline constexpr auto kFirstWhole = static_cast<Lane<V>>(uint64_t{1} << FormatOf<V>::kFractionBits);

template <typename V, typename T, size_t N>
LAZULI_INLINE V polynomial(V x, const std::array<T, N>& coefficients) {
  V sum = splat<V>(coefficients[N - 1]);
#pragma GCC unroll 16
  for (size_t i = N - 1; i > 0; --i) sum = multiplyAdd(sum, x, splat<V>(coefficients[i - 1]));
  return sum;
}

template <typename V>
LAZULI_INLINE V signBit(V x) {
  return as<V>(bits(x) & bits(splat<V>(-0.0)));
}

// `magnitude` must not be negative.
template <typename V>
LAZULI_INLINE V withSignOf(V magnitude, V x) {
  return as<V>(bits(magnitude) | bits(signBit(x)));
}

// exp(x) = 2^n (1 + fraction)
template <typename V>
struct ExpParts {
  // Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias.
  static constexpr Lane<V> kRounder = kFirstWhole<V> * Lane<V>{1.5} + FormatOf<V>::kBias;

  V n;
  V shifted;
  V fraction;

  explicit LAZULI_INLINE ExpParts(V x) {
    shifted = multiplyAdd(x, splat<V>(std::numbers::log2e_v<Lane<V>>), splat<V>(kRounder));
    n = shifted - kRounder;
    V r = multiplyAdd(n, splat<V>(-FormatOf<V>::kLn2High), x);
    r = multiplyAdd(n, splat<V>(-FormatOf<V>::kLn2Low), r);
    fraction = multiplyAdd(r * r, polynomial(r, FormatOf<V>::kExp), r);
  }

  static LAZULI_INLINE V powerOfTwo(V rounded) {
    return as<V>(bits(rounded) << FormatOf<V>::kFractionBits);
  }
  // 2^n, if that is a normal number.
  LAZULI_INLINE V scale() const { return powerOfTwo(shifted); }
};

// 2^extra exp(x) for any x. Scaling in two halves reaches the subnormals and infinity.
template <typename V>
[[gnu::noinline]] V scaledExp(V x, Lane<V> extra) {
  using Parts = ExpParts<V>;
  const V bound = splat<V>(FormatOf<V>::kExpExtreme);
  const Parts parts(atMost(atLeast(x, -bound), bound));
  const V half = floor(parts.n * Lane<V>{0.5});
  return (parts.fraction + 1) * Parts::powerOfTwo(half + Parts::kRounder) *
         Parts::powerOfTwo(parts.n - half + extra + Parts::kRounder);
}

template <typename V>
LAZULI_INLINE V exp(V x) {
  if (any(abs(x) > FormatOf<V>::kExpNormal)) [[unlikely]] {
    return scaledExp(x, 0);
  }
  const ExpParts<V> parts(x);
  return (parts.fraction + 1) * parts.scale();
}

// For |x| up to kExpNormal.
template <typename V>
LAZULI_INLINE V moderateExpm1(V x) {
  const ExpParts<V> parts(x);
  return multiplyAdd(parts.fraction, parts.scale(), parts.scale() - 1);
}

// Beyond this, exp(-x) is too small to change 1 in either format.
inline constexpr float kNegligible = 40;

template <typename V>
LAZULI_INLINE V expm1(V x) {
  const V moderate = moderateExpm1(atLeast(x, splat<V>(-kNegligible)));
  const auto isLarge = x > kNegligible;
  return any(isLarge) ? select(isLarge, scaledExp(x, 0), moderate) : moderate;
}

template <typename V>
LAZULI_INLINE V tanh(V x) {
  // With t = exp(-2|x|) - 1, tanh |x| = -t / (t + 2), and nothing cancels near 0.
  const V t = moderateExpm1(atLeast(abs(x) * -2, splat<V>(-kNegligible)));
  return withSignOf(abs(t / (t + 2)), x);
}

template <typename V>
LAZULI_INLINE V sigmoid(V x) {
  const V small = exp(-abs(x));
  return select(x < 0, small, splat<V>(1)) / (small + 1);
}

template <typename V>
LAZULI_INLINE V sinh(V x) {
  const V t = moderateExpm1(abs(x));
  const V moderate = (t + t / (t + 1)) * Lane<V>{0.5};
  const auto isLarge = abs(x) > kNegligible;
  return withSignOf(any(isLarge) ? select(isLarge, scaledExp(abs(x), -1), moderate) : moderate, x);
}

template <typename V>
LAZULI_INLINE V cosh(V x) {
  const V half = scaledExp(abs(x), -1);
  return half + Lane<V>{0.25} / half;
}

// Splits x into 2^n m with m in [sqrt(1/2), sqrt(2)), and gives `finish` n and log(m).
template <typename V, typename Finish>
LAZULI_INLINE V logarithm(V x, Finish finish) {
  using T = Lane<V>;
  constexpr int kFractionBits = FormatOf<V>::kFractionBits;
  const auto ofNormal = [&](V normal, V scaledBy) __attribute__((always_inline)) {
    // The shift makes the exponent step up at sqrt(2), not at 2.
    const auto lowest = bits(splat<V>(std::numbers::sqrt2_v<T> / 2));
    const auto shifted = bits(normal) + (bits(splat<V>(1)) - lowest);
    const V biased = as<V>((shifted >> kFractionBits) | bits(splat<V>(kFirstWhole<V>)));
    const V f = as<V>((shifted & ((UnsignedLike<T>{1} << kFractionBits) - 1)) + lowest) - 1;
    // log(1 + f) = 2 atanh(s), and 2s = f - sf, which leaves the leading term exact.
    const V s = f / (f + 2);
    const V tail = multiplyAdd(s * s, polynomial(s * s, FormatOf<V>::kLog), -f);
    return finish(biased - (scaledBy + (kFirstWhole<V> + FormatOf<V>::kBias)), multiplyAdd(s, tail, f));
  };
  constexpr T kSmallestNormal = std::numeric_limits<T>::min();
  if (!any(~((x >= kSmallestNormal) & (x < kInfinity<V>)))) [[likely]] {
    return ofNormal(x, V{});
  }
  const auto isTiny = x < kSmallestNormal;
  const V finite =
      ofNormal(select(isTiny, x * kFirstWhole<V>, x), select(isTiny, splat<V>(kFractionBits), V{}));
  // sqrt is NaN below zero, and keeps NaN and infinity.
  const V special = select(x == 0, splat<V>(-kInfinity<V>), sqrt(x));
  return select((x > 0) & (x < kInfinity<V>), finite, special);
}

template <typename V>
LAZULI_INLINE V log(V x) {
  return logarithm(x, [](V n, V rest) {
    return multiplyAdd(n, splat<V>(FormatOf<V>::kLn2High),
                       multiplyAdd(n, splat<V>(FormatOf<V>::kLn2Low), rest));
  });
}

template <typename V>
LAZULI_INLINE V log2(V x) {
  return logarithm(
      x, [](V n, V rest) { return multiplyAdd(rest, splat<V>(std::numbers::log2e_v<Lane<V>>), n); });
}

template <typename V>
LAZULI_INLINE V log1p(V x) {
  // What rounding took from 1 + x comes back through the derivative.
  const V sum = x + 1;
  const V correction = (x - (sum - 1)) / sum;
  return log(sum) + select((sum > 0) & (sum < kInfinity<V>), correction, V{});
}

template <bool Cosine>
LAZULI_INLINE F64 sine(F64 x) {
  // Pi in 33-bit parts, whose products with a count of half turns below 2^19 are exact.
  constexpr std::array kPi{0x1.921fb544p+1, 0x1.0b4611a6p-33, 0x1.3198a2ep-68, 0x1.b839a252049c1p-103};
  constexpr double kLargest = 0x1p19;
  // (sin(r) / r - 1) / r^2 in powers of r^2, for |r| <= pi / 2
  constexpr std::array kSine{-0.16666666666666666,   0.008333333333333316,   -0.0001984126984125488,
                             2.75573192191379e-06,   -2.505210761377135e-08, 1.6058977103490652e-10,
                             -7.643963628352691e-13, 2.731361662655782e-15};
  constexpr double kRounder = 0x1.8p52;
  constexpr double kPhase = Cosine ? 0.5 : 0;
  const F64 shifted = (x * std::numbers::inv_pi + kPhase) + kRounder;
  const F64 turns = (shifted - kRounder) - kPhase;
  F64 r = x;
#pragma GCC unroll 4
  for (const double part : kPi) r = multiplyAdd(turns, splat<F64>(-part), r);
  const F64 wave = multiplyAdd(r * (r * r), polynomial(r * r, kSine), r);
  // Each half turn flips the sign. Rounding must not carry the result past 1.
  F64 result = as<F64>(bits(atMost(atLeast(wave, splat<F64>(-1)), splat<F64>(1))) ^ (bits(shifted) << 63));
  if (any(abs(x) > kLargest)) [[unlikely]] {
    for (int lane = 0; lane < 2; ++lane) {
      if (std::abs(x[lane]) > kLargest) result[lane] = Cosine ? std::cos(x[lane]) : std::sin(x[lane]);
    }
  }
  return result;
}

LAZULI_INLINE F32 erf(F32 x) {
  // erf(x) / x - 1 in powers of x^2, for |x| <= 1
  constexpr std::array kNear{0.12837917F,   -0.37612626F,    0.11283594F,  -0.026854211F,
                             0.0051890872F, -0.00080168643F, 7.875875e-05F};
  // log(erfc(1 + t)) for t in [0, 3], past which erf is 1
  constexpr std::array kFar{-1.8496058F,  -2.6389534F,    -0.84320414F,   -0.041311335F,
                            0.009732538F, -0.0018094488F, 0.00022403049F, -1.3272362e-05F};
  const F32 size = atMost(abs(x), splat<F32>(4));
  const F32 near = multiplyAdd(size, polynomial(size * size, kNear), size);
  const ExpParts<F32> tail(polynomial(size - 1, kFar));
  return withSignOf(select(size > 1, 1 - (tail.fraction + 1) * tail.scale(), near), x);
}

}  // namespace lazuli::simd
