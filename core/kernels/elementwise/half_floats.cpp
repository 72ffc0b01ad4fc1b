#include "core/kernels/elementwise/half_floats.h"

#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::bits;
using simd::constant;
using simd::F32;
using simd::I16;
using simd::I32;
using simd::select;
using simd::U32;
using U16 = simd::Vec<uint16_t>;
// As many as a vector holds of halves.
using EightFloats = simd::Vec<float, 8>;

constexpr uint32_t kExponentMask = 0x7F800000;
// What to add to an f16's exponent to make it an f32's.
constexpr uint32_t kRebias = 127 - 15;

// From the lower and the upper 16 bits of each.
LAZULI_INLINE EightFloats fromWords(U16 lower, U16 upper) {
  return simd::join(as<F32>(simd::interleave<false>(lower, upper)),
                    as<F32>(simd::interleave<true>(lower, upper)));
}

// Lanes beyond 16 bits saturate.
LAZULI_INLINE U16 packed(I32 low, I32 high) {
#ifdef __wasm_simd128__
  return as<U16>(wasm_i16x8_narrow_i32x4(as<v128_t>(low), as<v128_t>(high)));
#else
  const auto clamped = [](I32 x) {
    return simd::atMost(simd::atLeast(x, simd::splat<I32>(-32768)), simd::splat<I32>(32767));
  };
  return __builtin_convertvector(simd::join(clamped(low), clamped(high)), U16);
#endif
}

// Corrects what was widened as if it were a normal number.
LAZULI_INLINE F32 withUnusualValues(F32 widened) {
  const F32 size = simd::abs(widened);
  const F32 smallestNormal = constant<F32, 0x1p-14>();
  // A subnormal was read with a leading 1, and an exponent that is too small by one.
  const F32 subnormal = simd::atLeast(size + size - smallestNormal, F32{});
  const U32 special = as<U32>(size >= constant<F32, 65536>()) & constant<U32, kExponentMask>();
  return simd::withSignOf(select(size < smallestNormal, subnormal, as<F32>(bits(size) | special)),
                          widened);
}

// It works on 16-bit lanes, which does twice as many at a time.
struct WidenF16 {
  LAZULI_INLINE EightFloats operator()(U16 half) const {
    const U16 size = half & constant<U16, 0x7FFF>();
    const auto isZero = as<U16>(size == 0);
    const U16 upper = (((size >> 3) + constant<U16, (kRebias << 7)>()) & ~isZero) | (half ^ size);
    const EightFloats widened = fromWords(half << 13, upper);
    // One more than the exponent wraps, so this finds both its least and its greatest.
    const auto isExtreme = as<U16>(as<I16>(size + constant<U16, 0x400>()) < constant<I16, 0x800>());
    if (!simd::any(isExtreme & ~isZero)) [[likely]]
      return widened;
    return simd::eachRegister([](F32 x) { return withUnusualValues(x); }, widened);
  }
};

struct NarrowF16 {
  // The bits of the f16 without its sign.
  static LAZULI_INLINE I32 sizeOf(F32 x) {
    // Only a NaN stays above 65536, and then becomes the number whose bits are NaN's in f16.
    const F32 size =
        simd::atMost(constant<F32, 98304>(), simd::atMost(simd::abs(x), constant<F32, 65536>()));
    // Adding a number whose last place is the f16's makes the hardware do the rounding. It leaves
    // the significand in the low bits, with a leading 1 that carries into the exponent.
    const I32 power = simd::atLeast(as<I32>(size) & constant<I32, kExponentMask>(),
                                    constant<I32, ((kRebias + 1) << 23)>());
    const I32 rounder = power + constant<I32, (13 << 23)>();
    const I32 significand = as<I32>(size + as<F32>(rounder)) - rounder;
    return significand + ((power - constant<I32, ((kRebias + 1) << 23)>()) >> 13);
  }

  LAZULI_INLINE U16 operator()(EightFloats x) const {
    const F32 low = simd::half<false>(x);
    const F32 high = simd::half<true>(x);
    const U16 signs = packed(as<I32>(low), as<I32>(high)) & constant<U16, 0x8000>();
    return packed(sizeOf(low), sizeOf(high)) | signs;
  }
};

// The upper half of each lane is the nearest bf16.
LAZULI_INLINE U32 nearestBf16(F32 x) {
  const U32 rounded = bits(x) + constant<U32, 0x7FFF>() + (bits(x) << 15 >> 31);
  // A NaN must not carry into its sign, nor lose the bits that tell it from an infinity.
  return rounded | bits(simd::isNaN(x));
}

struct WidenBf16 {
  LAZULI_INLINE EightFloats operator()(U16 half) const { return fromWords(U16{}, half); }
};

struct NarrowBf16 {
  LAZULI_INLINE U16 operator()(EightFloats x) const {
    const auto upper = [](F32 four) { return as<I32>(nearestBf16(four)) >> 16; };
    return packed(upper(simd::half<false>(x)), upper(simd::half<true>(x)));
  }
};

template <DType Half>
struct RoundToHalf {
  static constexpr double kGreatestPower = Half == DType::F16 ? 0x1p15 : 0x1p127;
  static constexpr double kSteps = 1 << infoOf(Half).fractionBits;

  template <typename V>
  LAZULI_INLINE V operator()(V x) const {
    const V power = as<V>(bits(x) & bits(constant<V, simd::kInfinity<V>>()));
    // Adding a number whose last place is the half's makes the hardware do the rounding. With its
    // factor of 1.5, the sum has the same exponent whatever the sign of `x`.
    const V rounder = simd::atMost(simd::atLeast(power, constant<V, 2 / kGreatestPower>()),
                                   constant<V, kGreatestPower>()) *
                      constant<V, 1.5 * simd::kFirstWhole<V> / kSteps>();
    // What is too large for a half overflows on the way there, and the rest comes back exactly.
    constexpr double kHeadroom = (sizeof(simd::Lane<V>) == 4 ? 0x1p127 : 0x1p1023) / kGreatestPower;
    const V raised = ((x + rounder) - rounder) * constant<V, kHeadroom>();
    return simd::withSignOf(raised * constant<V, 1 / kHeadroom>(), x);
  }
};

}  // namespace

Loop widenHalfLoop(DType dtype) {
  return dtype == DType::F16 ? vectorLoop<WidenF16, 8, uint16_t>
                             : vectorLoop<WidenBf16, 8, uint16_t>;
}

Loop narrowHalfLoop(DType dtype) {
  return dtype == DType::F16 ? vectorLoop<NarrowF16, 8, float> : vectorLoop<NarrowBf16, 8, float>;
}

Loop roundToHalfLoop(DType dtype, DType lanes) {
  if (lanes == DType::F64) {
    return dtype == DType::F16 ? loopOf<double, 1>(RoundToHalf<DType::F16>{})
                               : loopOf<double, 1>(RoundToHalf<DType::BF16>{});
  }
  if (dtype == DType::F16) return vectorLoop<RoundToHalf<DType::F16>, 16, float>;
  return loopOf<float, 1>([](F32 x) { return nearestBf16(x) >> 16 << 16; });
}

}  // namespace lazuli::kernels
