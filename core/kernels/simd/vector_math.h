// Exponentials, logarithms and their relatives on f32x4 and f64x2, within 4 ulp everywhere.
//
// Some functions branch past the handling of extreme arguments when no lane needs it. Both branches
// give an ordinary lane the same bits, so a result never depends on its neighbours.
//
// `cpu/jit/vector_writer.h` also runs some of them on a type that writes wasm in place of
// computing, so that generated loops take the same steps.
//
// The polynomials are minimax or Chebyshev fits over the reduced range. Coefficients are listed
// from the constant term up.
#pragma once

#include <array>
#include <numbers>

#include "core/kernels/simd/pair.h"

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
  // Within the first of these, exp is far from subnormal. Beyond the second it is 0 or infinite.
  static constexpr float kExpNormal = 64;
  static constexpr float kExpExtreme = 105;
  // (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2
  static constexpr std::array kExp{0.5F, 0.16666578F, 0.041666556F, 0.008363174F, 0.0013926177F};
  // (2 atanh(s) - 2s) / s^3 in powers of s^2, for |s| <= 3 - 2 sqrt(2)
  static constexpr std::array kLog{0.66666687F, 0.39988777F, 0.29580045F};
  static constexpr float kLog10Of2High = 0x1.344p-2F;
  static constexpr float kLog10Of2Low = 0x1.3509f8p-18F;
  // erf(x) / x - 1 in powers of x^2, for |x| <= 1
  static constexpr std::array kErfNear{0.12837917F,   -0.37612626F,    0.11283594F,  -0.026854211F,
                                       0.0051890872F, -0.00080168643F, 7.875875e-05F};
  // log(erfc(1 + t)), up to where erf is 1
  static constexpr std::array kErfFar{-1.8496058F,    -2.6389534F,    -0.84320414F,
                                      -0.041311335F,  0.009732538F,   -0.0018094488F,
                                      0.00022403049F, -1.3272362e-05F};
  static constexpr float kErfIsOne = 4;
};

template <>
struct FloatFormat<double> {
  static constexpr int kFractionBits = 52;
  static constexpr int kBias = 1023;
  static constexpr double kLn2High = 0x1.62e42ffp-1;
  static constexpr double kLn2Low = -0x1.718432a1b0e26p-35;
  static constexpr double kExpNormal = 640;
  static constexpr double kExpExtreme = 746;
  static constexpr std::array kExp{0.5000000000000001,     0.16666666666666669,
                                   0.04166666666662416,    0.008333333333330063,
                                   0.0013888888917199863,  0.00019841269863042963,
                                   2.4801521317484083e-05, 2.7557268476553644e-06,
                                   2.7620078203806405e-07, 2.510037761962729e-08};
  static constexpr std::array kLog{0.666666666666667,   0.3999999999989945,  0.28571428626001427,
                                   0.22222211130560723, 0.18182889433757787, 0.15331711346664914,
                                   0.14616576421735997};
  static constexpr double kLog10Of2High = 0x1.34413509f6p-2;
  static constexpr double kLog10Of2Low = 0x1.9fef311f12b36p-42;
  static constexpr std::array kErfNear{
      0.12837916709551256,     -0.3761263890318334,     0.1128379167093638,
      -0.026866170641828495,   0.0052239775953666885,   -0.0008548325406271711,
      0.00012055277780783174,  -1.4924407034071815e-05, 1.6443353551460748e-06,
      -1.6177358284709809e-07, 1.3585863944167335e-08,  -7.54649139548201e-10};
  static constexpr std::array kErfFar{
      -1.8496055099332485,    -2.6389675142347055,     -0.843107256363211,
      -0.0415610979462309,    0.010033824342511514,    -0.0019778959794947244,
      0.00023729539897593782, 2.6353565157879764e-05,  -2.7308255098554256e-05,
      9.821150510011993e-06,  -2.2812320212088765e-06, 3.135508262435314e-07,
      3.659981588115791e-10,  -1.146504078137407e-08,  2.7068553918044005e-09,
      -3.025576596426668e-10, 1.4141104965994917e-11};
  static constexpr double kErfIsOne = 6;
};

template <typename V>
using FormatOf = FloatFormat<Lane<V>>;

template <typename V>
inline constexpr Lane<V> kInfinity = std::numeric_limits<Lane<V>>::infinity();

// 2^fractionBits: from here on, floats are whole numbers one apart.
template <typename V>
inline constexpr auto kFirstWhole = static_cast<Lane<V>>(uint64_t{1} << FormatOf<V>::kFractionBits);

// The sum of this and a whole number below 2^51 holds that number in its low bits.
inline constexpr double kIntegerHolder = 0x1.8p52;

template <auto Coefficients, typename V>
LAZULI_INLINE V polynomial(V x) {
  constexpr int kCount = Coefficients.size();
  const auto term = [](int i) { return splat<V>(opaque<Coefficients>[i]); };
  V sum = term(kCount - 1);
  if constexpr (kCount <= 5) {
#pragma GCC unroll 16
    for (int i = kCount - 2; i >= 0; --i) sum = multiplyAdd(sum, x, term(i));
  } else {
    // Horner's rule in x^2 over pairs of terms, which halves the chain of dependent operations.
    if (kCount % 2 == 0) sum = multiplyAdd(sum, x, term(kCount - 2));
    const V square = x * x;
#pragma GCC unroll 16
    for (int i = (kCount - 3) / 2 * 2; i >= 0; i -= 2)
      sum = multiplyAdd(sum, square, multiplyAdd(term(i + 1), x, term(i)));
  }
  return sum;
}

template <typename V>
LAZULI_INLINE V signBit(V x) {
  return as<V>(bits(x) & bits(constant<V, -0.0>()));
}

// `magnitude` must not be negative, unless `x` is.
template <typename V>
LAZULI_INLINE V withSignOf(V magnitude, V x) {
  return as<V>(bits(magnitude) | bits(signBit(x)));
}

// exp(x) = 2^n (1 + slope r). A rough r is enough where the result is set against 1, since its
// error grows only as the result shrinks.
template <typename V, bool IsRough = false>
struct ExpParts {
  // Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias.
  static constexpr Lane<V> kRounder = kFirstWhole<V> * Lane<V>{1.5} + FormatOf<V>::kBias;

  V shifted;
  V r;
  V slope;

  explicit LAZULI_INLINE ExpParts(V x) {
    const V rounder = constant<V, kRounder>();
    shifted = multiplyAdd(x, constant<V, std::numbers::log2e>(), rounder);
    const V n = shifted - rounder;
    if constexpr (IsRough) {
      r = multiplyAdd(n, constant<V, -std::numbers::ln2>(), x);
    } else {
      r = multiplyAdd(n, constant<V, -FormatOf<V>::kLn2High>(), x);
      r = multiplyAdd(n, constant<V, -FormatOf<V>::kLn2Low>(), r);
    }
    slope = multiplyAdd(polynomial<FormatOf<V>::kExp>(r), r, constant<V, 1>());
  }

  static LAZULI_INLINE V powerOfTwo(V rounded) {
    return as<V>(bits(rounded) << FormatOf<V>::kFractionBits);
  }
  // 2^n, if that is a normal number.
  LAZULI_INLINE V scale() const { return powerOfTwo(shifted); }
  // These two are for |x| up to kExpNormal.
  LAZULI_INLINE V exp() const {
    const V power = scale();
    return multiplyAdd(slope, r * power, power);
  }
  LAZULI_INLINE V expm1() const {
    const V power = scale();
    return multiplyAdd(slope, r * power, power - constant<V, 1>());
  }
};

// 2^Extra exp(x) for any x. Scaling in two halves reaches the subnormals and infinity.
template <int Extra, typename V>
LAZULI_INLINE V scaledExp(V x) {
  using Parts = ExpParts<V>;
  const V bound = constant<V, FormatOf<V>::kExpExtreme>();
  const Parts parts(atMost(atLeast(x, -bound), bound));
  const V n = parts.shifted - constant<V, Parts::kRounder>();
  const V half = floor(n * constant<V, 0.5>());
  return multiplyAdd(parts.slope, parts.r, constant<V, 1>()) *
         Parts::powerOfTwo(half + constant<V, Parts::kRounder>()) *
         Parts::powerOfTwo(n - half + constant<V, Parts::kRounder + Extra>());
}

template <typename V>
LAZULI_INLINE V exp(V x) {
  return ifAny(
      abs(x) > constant<V, FormatOf<V>::kExpNormal>(),
      [=]() LAZULI_INLINED { return scaledExp<0>(x); },
      [=]() LAZULI_INLINED { return ExpParts<V>(x).exp(); });
}

// Beyond this, exp(-x) is too small to change 1 in either format.
inline constexpr int kNegligible = 40;

template <typename V>
LAZULI_INLINE V expm1(V x) {
  // The sign changes nothing but -0, here and in log1p.
  const V moderate = withSignOf(ExpParts<V>(atLeast(x, constant<V, -kNegligible>())).expm1(), x);
  const auto isLarge = x > constant<V, kNegligible>();
  return any(isLarge) ? select(isLarge, scaledExp<0>(x), moderate) : moderate;
}

template <typename V>
LAZULI_INLINE V tanh(V x) {
  // With t = exp(-2|x|) - 1, tanh |x| = -t / (t + 2), and nothing cancels near 0.
  const V negative = as<V>(bits(x + x) | bits(constant<V, -0.0>()));
  const V t = ExpParts<V, true>(atLeast(negative, constant<V, -kNegligible>())).expm1();
  return withSignOf(abs(t / (t + constant<V, 2>())), x);
}

template <typename V>
LAZULI_INLINE V sigmoid(V x) {
  const V one = constant<V, 1>();
  const V small = exp(-abs(x));
  return select(x < 0, small, one) / (small + one);
}

template <typename V>
LAZULI_INLINE V sinh(V x) {
  const V t = ExpParts<V>(abs(x)).expm1();
  const V moderate = (t + t / (t + constant<V, 1>())) * constant<V, 0.5>();
  const auto isLarge = abs(x) > constant<V, kNegligible>();
  return withSignOf(any(isLarge) ? select(isLarge, scaledExp<-1>(abs(x)), moderate) : moderate, x);
}

template <typename V>
LAZULI_INLINE V cosh(V x) {
  const V half = scaledExp<-1>(abs(x));
  return half + constant<V, 0.25>() / half;
}

// x = 2^n m, with m in [sqrt(1/2), sqrt(2))
template <typename V>
struct BinaryParts {
  V n;
  V m;

  explicit LAZULI_INLINE BinaryParts(V x) {
    using T = Lane<V>;
    constexpr int kFractionBits = FormatOf<V>::kFractionBits;
    const V smallestNormal = constant<V, std::numeric_limits<T>::min()>();
    const V infinity = constant<V, kInfinity<V>>();
    V bias = constant<V, kFirstWhole<V> + FormatOf<V>::kBias>();
    if (any(~((x >= smallestNormal) & (x < infinity)))) [[unlikely]] {
      const auto isTiny = x < smallestNormal;
      // Special results go in through n. sqrt is NaN below zero, and keeps NaN and infinity.
      const V special = select(x == 0, infinity, -sqrt(x));
      bias = select((x > 0) & (x < infinity),
                    select(isTiny, bias + constant<V, kFractionBits>(), bias), special);
      x = select(isTiny, x * constant<V, kFirstWhole<V>>(), x);
    }
    // The shift makes the exponent step up at sqrt(2), not at 2.
    const V one = constant<V, 1>();
    const auto lowest = bits(constant<V, std::numbers::sqrt2 / 2>());
    const auto shifted = bits(x) + (bits(one) - lowest);
    n = as<V>((shifted >> kFractionBits) | bits(constant<V, kFirstWhole<V>>())) - bias;
    m = as<V>((shifted & constant<Bits<V>, (uint64_t{1} << kFractionBits) - 1>()) + lowest);
  }
};

template <typename V>
struct LogParts : BinaryParts<V> {
  V logM;

  explicit LAZULI_INLINE LogParts(V x) : BinaryParts<V>(x) {
    const V f = this->m - constant<V, 1>();
    // log(1 + f) = 2 atanh(s), and 2s = f - sf, which leaves the leading term exact.
    const V s = f / (f + constant<V, 2>());
    logM = multiplyAdd(s, multiplyAdd(s * s, polynomial<FormatOf<V>::kLog>(s * s), -f), f);
  }
};

template <typename V>
LAZULI_INLINE V log(V x) {
  const LogParts<V> parts(x);
  return multiplyAdd(parts.n, constant<V, std::numbers::ln2>(), parts.logM);
}

template <typename V>
LAZULI_INLINE V log2(V x) {
  const LogParts<V> parts(x);
  return multiplyAdd(parts.logM, constant<V, std::numbers::log2e>(), parts.n);
}

// People count digits with this, so it rounds only once at full size, and powers of ten are exact.
template <typename V>
LAZULI_INLINE V log10(V x) {
  const LogParts<V> parts(x);
  const V low = multiplyAdd(parts.logM, constant<V, std::numbers::log10e>(),
                            parts.n * constant<V, FormatOf<V>::kLog10Of2Low>());
  return multiplyAdd(parts.n, constant<V, FormatOf<V>::kLog10Of2High>(), low);
}

template <typename V>
LAZULI_INLINE V log1p(V x) {
  // What rounding took from 1 + x comes back through the derivative.
  const V one = constant<V, 1>();
  const V sum = x + one;
  const V correction = (x - (sum - one)) / sum;
  const auto isOrdinary = (sum > 0) & (sum < constant<V, kInfinity<V>>());
  return withSignOf(log(sum) + masked(isOrdinary, correction), x);
}

template <typename V>
LAZULI_INLINE V erf(V x) {
  const V one = constant<V, 1>();
  const V size = atMost(abs(x), constant<V, FormatOf<V>::kErfIsOne>());
  const V near = multiplyAdd(size, polynomial<FormatOf<V>::kErfNear>(size * size), size);
  const ExpParts<V> tail(polynomial<FormatOf<V>::kErfFar>(size - one));
  return withSignOf(select(size > one, one - tail.exp(), near), x);
}

}  // namespace lazuli::simd
