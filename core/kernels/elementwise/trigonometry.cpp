// Relatives share a loop, and differ in its constants. As in `vector_math.h`, a lane's result never
// depends on its neighbours.
#include "core/kernels/elementwise/trigonometry.h"

#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {
namespace {

using namespace simd;

template <typename T>
struct Circle;

template <>
struct Circle<float> {
  // -pi in parts, whose products with the count of half turns in an angle up to kFar are exact.
  static constexpr std::array kPi{-0x1.922p+1F, 0x1.2aep-17F, 0x1.deap-30F, -0x1.184698p-43F};
  static constexpr float kFar = 6400;
  // (sin(r) / r - 1) / r^2 in powers of r^2, for |r| <= pi / 2
  static constexpr std::array kSine{-0.1666666F, 0.008333068F, -0.00019809714F, 2.6059197e-06F};
  // For |r| <= pi / 4, tan r = (r + r^3 above(r^2)) / (1 + r^2 below(r^2)). It is a convergent of
  // Lambert's continued fraction.
  static constexpr std::array kAbove{-105.0F / 945, 1.0F / 945};
  static constexpr std::array kBelow{-420.0F / 945, 15.0F / 945};
  // (asin(s) / s - 1) / s^2 in powers of s^2, for |s| <= 1/2, and the same for atan
  static constexpr std::array kAsin{0.16666754F, 0.07495252F, 0.045476038F, 0.024152126F,
                                    0.04221173F};
  static constexpr std::array kAtan{-0.33333324F, 0.19998212F, -0.14227204F, 0.10422716F,
                                    -0.055816628F};
};

template <>
struct Circle<double> {
  static constexpr std::array kPi{-0x1.921fb544p+1, -0x1.0b4611a6p-33, -0x1.3198a2ep-68,
                                  -0x1.b839a252049c1p-103};
  static constexpr double kFar = 0x1p19;
  static constexpr std::array kSine{-0.16666666666666666,   0.008333333333333316,
                                    -0.0001984126984125488, 2.75573192191379e-06,
                                    -2.505210761377135e-08, 1.6058977103490652e-10,
                                    -7.643963628352691e-13, 2.731361662655782e-15};
  static constexpr double kLambert = 34459425;
  static constexpr std::array kAbove{-4729725 / kLambert, 135135 / kLambert, -990 / kLambert,
                                     1 / kLambert};
  static constexpr std::array kBelow{-16216200 / kLambert, 945945 / kLambert, -13860 / kLambert,
                                     45 / kLambert};
  static constexpr std::array kAsin{
      0.16666666666665383,  0.07500000000342948,  0.04464285682353794,   0.030381959329606776,
      0.022371753552794433, 0.017359770764854086, 0.013884601114104491,  0.012173265649842425,
      0.006510899869560309, 0.019573806052951864, -0.016293950701607367, 0.03195890032992621};
  static constexpr std::array kAtan{
      -0.33333333333333326, 0.199999999999916,   -0.14285714284106285, 0.11111110990139533,
      -0.09090904370311348, 0.07692198451257941, -0.06665052856794013, 0.058664967492257074,
      -0.05157516225552972, 0.04283578705573422, -0.02895352123252625, 0.011152908092096214};
};

template <typename T>
using Angles = Registers<T, 4>;
template <typename T>
using Ratios = Registers<T, 2>;

enum class Wave : uint8_t { Sine, Cosine, Tangent };

template <typename T>
void waveLoop(void* out, const void* angles, Index count, Wave wave);

// Replaces the results for the angles that are too large to reduce in their own format.
template <typename T>
[[gnu::noinline, gnu::cold]] void redoFarAngles(T* results, const T* angles, Wave wave) {
  constexpr int kCount = sizeof(Angles<T>) / sizeof(T);
  if constexpr (sizeof(T) == 4) {
    const auto x = load<Angles<T>>(angles);
    auto wide = toDoubles(x);
    waveLoop<double>(&wide, &wide, kCount, wave);
    store(results, select(abs(x) > constant<Angles<T>, Circle<T>::kFar>(), fromDoubles<T>(wide),
                          load<Angles<T>>(results)));
  } else {
#pragma GCC unroll 1
    for (int lane = 0; lane < kCount; ++lane) {
      const double x = angles[lane];
      if (!(std::abs(x) > Circle<T>::kFar)) continue;
      results[lane] = wave == Wave::Cosine ? std::cos(x) : std::sin(x);
      if (wave == Wave::Tangent) results[lane] /= std::cos(x);
    }
  }
}

template <typename V>
LAZULI_INLINE V withFarAngles(V result, V x, Wave wave) {
  if (!any(abs(x) > constant<V, Circle<Lane<V>>::kFar>())) [[likely]]
    return result;
  V both[] = {result, x};
  redoFarAngles(reinterpret_cast<Lane<V>*>(both), reinterpret_cast<Lane<V>*>(both + 1), wave);
  return both[0];
}

// Takes one part of that many half turns from an angle.
template <int Part, typename V>
LAZULI_INLINE V less(V angle, V turns) {
  return multiplyAdd(turns, constant<V, Circle<Lane<V>>::kPi[Part]>(), angle);
}

template <typename V>
LAZULI_INLINE V flipped(V x, V sign) {
  return as<V>(bits(x) ^ bits(sign));
}

// s + s^3 p(s^2)
template <auto Coefficients, typename V>
LAZULI_INLINE V oddSeries(V s, V square) {
  return multiplyAdd(s * square, polynomial<Coefficients>(square), s);
}

template <typename V>
LAZULI_INLINE V sine(V x, V phase, V oddSign) {
  using T = Lane<V>;
  const V rounder = constant<V, 1.5 * kFirstWhole<V>>();
  const V shifted = multiplyAdd(abs(x), constant<V, std::numbers::inv_pi>(), phase) + rounder;
  const V turns = (shifted - rounder) - phase;
  const V r = less<3>(less<2>(less<1>(less<0>(abs(x), turns), turns), turns), turns);
  // Rounding must not carry the result past 1. Each half turn flips its sign.
  const V wave =
      atMost(atLeast(oddSeries<Circle<T>::kSine>(r, r * r), constant<V, -1>()), constant<V, 1>());
  return flipped(wave, as<V>(bits(shifted) << (8 * sizeof(T) - 1) ^ (bits(x) & bits(oddSign))));
}

template <typename V>
LAZULI_INLINE V tangent(V x) {
  using T = Lane<V>;
  // To the nearest quarter turn. After an odd number of those, tan x = -1 / tan r.
  const V rounder = constant<V, 0.75 * kFirstWhole<V>>();
  const V shifted = multiplyAdd(abs(x), constant<V, std::numbers::inv_pi>(), rounder);
  const V turns = shifted - rounder;
  const V rough = less<1>(less<0>(abs(x), turns), turns);
  const V r = less<2>(rough, turns);
  // What that step rounded away comes back, or the errors could add up to more than 4 ulp.
  const V rest = less<3>(less<2>(rough - r, turns), turns);
  const V above = r + multiplyAdd(r * (r * r), polynomial<Circle<T>::kAbove>(r * r), rest);
  const V below = multiplyAdd(r * r, polynomial<Circle<T>::kBelow>(r * r), constant<V, 1>());
  const auto isOdd = floor(turns) < turns;
  return flipped(select(isOdd, below, above) / select(isOdd, above, below),
                 as<V>(bits(shifted) << (8 * sizeof(T) - 1) ^ bits(signBit(x))));
}

template <typename T>
[[gnu::noinline]] void waveLoop(void* out, const void* angles, Index count, Wave wave) {
  using V = Angles<T>;
  if (wave == Wave::Tangent) {
    return storeVectors(out, count, [=](Index at) LAZULI_INLINED {
      const V x = loadAt<V>(angles, at);
      return withFarAngles(tangent(x), x, Wave::Tangent);
    });
  }
  const V phase = splat<V>(wave == Wave::Cosine ? 0.5 : 0.0);
  const V oddSign = splat<V>(wave == Wave::Cosine ? 0.0 : -0.0);
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    const V x = loadAt<V>(angles, at);
    return withFarAngles(sine(x, phase, oddSign), x, wave);
  });
}

template <typename V>
LAZULI_INLINE V arcSine(V x, bool isCosine) {
  const V half = constant<V, 0.5>();
  const V right = constant<V, std::numbers::pi / 2>();
  // Past 1/2, acos |x| = 2 asin(sqrt((1 - |x|) / 2)).
  const auto isFar = abs(x) > half;
  const V rest = half - half * abs(x);
  const V angle = oddSeries<Circle<Lane<V>>::kAsin>(select(isFar, sqrt(rest), abs(x)),
                                                    select(isFar, rest, x * x));
  if (!isCosine) return withSignOf(select(isFar, right - (angle + angle), angle), x);
  const V signedAngle = withSignOf(angle, x);
  return select(isFar, masked(x < 0, right + right) + (signedAngle + signedAngle),
                right - signedAngle);
}

template <typename T>
[[gnu::noinline]] void arcSineLoop(void* out, const void* a, Index count, bool isCosine) {
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    return arcSine(loadAt<Ratios<T>>(a, at), isCosine);
  });
}

template <typename V>
LAZULI_INLINE V arcTangent(V y, V x) {
  using T = Lane<V>;
  using Signed = Ratios<std::make_signed_t<UnsignedLike<T>>>;
  // A NaN in either stays in one of these.
  V small = atMost(abs(x), abs(y));
  V large = atLeast(abs(y), abs(x));
  const auto isHuge = large > constant<V, std::numeric_limits<T>::max() / 2>();
  if (any(isHuge | (large == 0))) [[unlikely]] {
    const V one = constant<V, 1>();
    const V scale = select(isHuge, constant<V, 0.5>(), one);
    const auto areInfinite = (small == large) & isHuge;
    small = select(areInfinite, one, small * scale);
    large = select(areInfinite | (large == 0), one, large * scale);
  }
  // Past a ratio of 1/2 the angle is measured from the diagonal, and the difference is exact.
  const auto isFar = small + small > large;
  const V t = (small - masked(isFar, large)) / (large + masked(isFar, small));
  V angle =
      oddSeries<Circle<T>::kAtan>(t, t * t) + masked(isFar, constant<V, std::numbers::pi / 4>());
  angle = select(abs(y) > abs(x), constant<V, std::numbers::pi / 2>() - angle, angle);
  return withSignOf(select(as<Signed>(x) < 0, constant<V, std::numbers::pi>() - angle, angle), y);
}

// With a `step` of 0, one vector of `x` serves throughout.
template <typename T>
[[gnu::noinline]] void arcTangentLoop(void* out, const void* y, const void* x, Index step,
                                      Index count) {
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    return arcTangent(loadAt<Ratios<T>>(y, at), loadAt<Ratios<T>>(x, at * step));
  });
}

}  // namespace

#define LAZULI_DEFINE_LOOP(name, body)                                                 \
  template <typename T>                                                                \
  void Trigonometry<T>::name(void* out, const void* a, [[maybe_unused]] const void* b, \
                             const void* /*c*/, Index count) {                         \
    body;                                                                              \
  }

LAZULI_DEFINE_LOOP(sin, waveLoop<T>(out, a, count, Wave::Sine))
LAZULI_DEFINE_LOOP(cos, waveLoop<T>(out, a, count, Wave::Cosine))
LAZULI_DEFINE_LOOP(tan, waveLoop<T>(out, a, count, Wave::Tangent))
LAZULI_DEFINE_LOOP(asin, arcSineLoop<T>(out, a, count, false))
LAZULI_DEFINE_LOOP(acos, arcSineLoop<T>(out, a, count, true))
LAZULI_DEFINE_LOOP(atan2, arcTangentLoop<T>(out, a, b, 1, count))
#undef LAZULI_DEFINE_LOOP

template <typename T>
void Trigonometry<T>::atan(void* out, const void* a, const void* /*b*/, const void* /*c*/,
                           Index count) {
  const auto ones = splat<Ratios<T>>(1);
  arcTangentLoop<T>(out, a, &ones, 0, count);
}

template struct Trigonometry<float>;
template struct Trigonometry<double>;

}  // namespace lazuli::kernels
