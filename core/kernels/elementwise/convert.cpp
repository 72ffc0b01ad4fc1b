#include "core/kernels/elementwise/convert.h"

#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::bits;
using simd::constant;
using simd::F32;
using simd::I32;
using simd::kIntegerHolder;
using simd::select;
using simd::splat;
using simd::U32;
using simd::Vec;

constexpr uint32_t kExponentMask = 0x7F800000;
// What to add to an f16's bits, moved into an f32's place, to correct the exponent's bias.
constexpr uint32_t kRebias = (127 - 15) << 23;

struct WidenHalf {
  LAZULI_INLINE F32 operator()(Vec<uint16_t, 4> stored) const {
    const U32 half = __builtin_convertvector(stored, U32);
    const U32 shifted = half << 17 >> 4;
    const U32 normal = shifted + constant<U32, kRebias>();
    const F32 smallestNormal = constant<F32, 0x1p-14>();
    // A subnormal is read as if it had a leading 1, which is then taken away.
    const F32 subnormal = as<F32>(shifted | bits(smallestNormal)) - smallestNormal;
    const U32 special =
        as<U32>(as<F32>(normal) >= constant<F32, 65536>()) & constant<U32, kExponentMask>();
    const U32 value = select(as<F32>(normal) < smallestNormal, bits(subnormal), normal | special);
    return as<F32>(value | (half >> 15 << 31));
  }
};

// The lanes are already rounded.
struct NarrowHalf {
  LAZULI_INLINE Vec<uint16_t, 4> operator()(F32 x) const {
    const F32 size = simd::abs(x);
    // Infinity and NaN become the two numbers whose bits, rebiased, are theirs in f16.
    const F32 finite =
        simd::atMost(constant<F32, 98304>(), simd::atMost(size, constant<F32, 65536>()));
    const U32 normal = (bits(finite) - constant<U32, kRebias>()) >> 13;
    // Beside 0.5 an f32 counts in units of 2^-24, as an f16 subnormal does.
    const U32 subnormal = bits(size + constant<F32, 0.5>());
    const U32 half = select(size < constant<F32, 0x1p-14>(), subnormal, normal);
    return __builtin_convertvector(half | (bits(x) >> 31 << 15), Vec<uint16_t, 4>);
  }
};

// Works on f64 too, so that a cast from it rounds only once.
struct RoundToHalf {
  template <typename V>
  LAZULI_INLINE V operator()(V x) const {
    const V size = simd::abs(x);
    const V infinity = constant<V, simd::kInfinity<V>>();
    // Adding a number whose last place is the f16's makes the hardware do the rounding.
    const V power = as<V>(bits(size) & bits(infinity));
    const V rounder =
        simd::atMost(simd::atLeast(power, constant<V, 0x1p-14>()), constant<V, 0x1p15>()) *
        constant<V, simd::kFirstWhole<V> / 1024>();
    const V rounded = (size + rounder) - rounder;
    return simd::withSignOf(select(rounded > constant<V, 65504>(), infinity, rounded), x);
  }
};

template <typename To>
struct ConvertLanes {
  template <typename V>
  LAZULI_INLINE auto operator()(V v) const {
    using From = simd::Lane<V>;
    if constexpr (std::is_floating_point_v<From> && std::is_floating_point_v<To>) {
      return simd::fromDoubles<To>(simd::toDoubles(as<simd::Four<From>>(v)));
    } else {
      return __builtin_convertvector(v, Vec<To, 4>);
    }
  }
};

template <typename To>
struct ConvertScalar {
  template <typename From>
  LAZULI_INLINE To operator()(From x) const {
    if constexpr (std::is_floating_point_v<From> && !std::is_floating_point_v<To>) {
      constexpr bool kSigned = std::is_signed_v<To>;
      constexpr To kLargest = static_cast<To>(~Wrapping<To>{0} >> (kSigned ? 1 : 0));
      constexpr To kLeast = kSigned ? ~kLargest : 0;
      if (simd::isNaN(x)) return 0;
      if (x <= static_cast<double>(kLeast)) return kLeast;
      if (x >= static_cast<double>(kLargest)) return kLargest;
    }
    return static_cast<To>(x);
  }
};

using Doubles = simd::Four<double>;

#ifdef __wasm_simd128__
struct TruncateToI32 {
  LAZULI_INLINE I32 operator()(F32 x) const {
    return as<I32>(wasm_i32x4_trunc_sat_f32x4(as<v128_t>(x)));
  }

  LAZULI_INLINE U32 operator()(Vec<double, 4> lanes) const {
    const auto x = as<Doubles>(lanes);
    const Doubles inRange = simd::atMost(simd::atLeast(x, constant<Doubles, INT32_MIN>()),
                                         constant<Doubles, INT32_MAX>());
    const Doubles held = simd::trunc(inRange) + constant<Doubles, kIntegerHolder>();
    return simd::lowWords(held) & ~simd::lowWords(simd::isNaN(x));
  }
};
#endif

// Wasm converts no 64-bit lanes, in either direction.
template <typename From>
void truncateToI64(void* out, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
  storeVectors(out, count, [a](Index at) LAZULI_INLINED {
    const auto x = simd::toDoubles(loadAt<simd::Four<From>>(a, at));
    const Doubles holder = constant<Doubles, kIntegerHolder>();
    if (!simd::any(~(simd::abs(x) < constant<Doubles, 0x1p51>()))) [[likely]]
      return bits(simd::trunc(x) + holder) - bits(holder);
    simd::Bits<Doubles> results;
    const From* from = static_cast<const From*>(a) + at;
    scalarLoop<ConvertScalar<int64_t>, From>(&results, from, from, from, 4);
    return results;
  });
}

// Each half becomes a float exactly, and their sum rounds once.
struct I64ToF64 {
  LAZULI_INLINE Doubles operator()(Vec<uint64_t, 4> lanes) const {
    const auto x = as<simd::Bits<Doubles>>(lanes);
    const auto high = as<Doubles>(x >> 32 ^ bits(constant<Doubles, 0x1p84 + 0x1p63>()));
    const auto low = as<Doubles>(x << 32 >> 32 | bits(constant<Doubles, 0x1p52>()));
    return (high - constant<Doubles, 0x1p84 + 0x1p63 + 0x1p52>()) + low;
  }
};

// From 32-bit lanes to the low byte of each.
struct NarrowToBytes {
  LAZULI_INLINE simd::Bytes operator()(Vec<uint32_t, 16> x) const {
#ifdef __wasm_simd128__
    // These saturate, so the upper bytes are cleared first.
    const auto pack = [](Vec<uint32_t, 8> pair) LAZULI_INLINED {
      pair &= constant<Vec<uint32_t, 8>, 0xFF>();
      return wasm_i16x8_narrow_i32x4(as<v128_t>(simd::half<false>(pair)),
                                     as<v128_t>(simd::half<true>(pair)));
    };
    return as<simd::Bytes>(
        wasm_u8x16_narrow_i16x8(pack(simd::half<false>(x)), pack(simd::half<true>(x))));
#else
    return __builtin_convertvector(x, simd::Bytes);
#endif
  }
};

struct WidenBytes {
  LAZULI_INLINE Vec<uint32_t, 16> operator()(simd::Bytes x) const {
    using Shorts = Vec<uint16_t>;
    const auto widen = [](simd::Bytes pairs) LAZULI_INLINED {
      return simd::join(as<U32>(simd::interleave<false>(as<Shorts>(pairs), Shorts{})),
                        as<U32>(simd::interleave<true>(as<Shorts>(pairs), Shorts{})));
    };
    return simd::join(widen(simd::interleave<false>(x, simd::Bytes{})),
                      widen(simd::interleave<true>(x, simd::Bytes{})));
  }
};

template <typename From, typename To>
Loop laneCast() {
  constexpr bool kFromFloat = std::is_floating_point_v<From>;
  constexpr bool kToFloat = std::is_floating_point_v<To>;
  if constexpr (sizeof(From) == sizeof(To) && kFromFloat == kToFloat) {
    return nullptr;
#ifdef __wasm_simd128__
  } else if constexpr (kFromFloat && std::is_same_v<To, int32_t>) {
    return vectorLoop<TruncateToI32, 4, From>;
#endif
  } else if constexpr (kFromFloat && std::is_same_v<To, int64_t>) {
    return truncateToI64<From>;
  } else if constexpr (std::is_same_v<From, int64_t> && std::is_same_v<To, double>) {
    return vectorLoop<I64ToF64, 4, uint64_t>;
  } else if constexpr (kFromFloat && !kToFloat) {
    return scalarLoop<ConvertScalar<To>, From>;
  } else if constexpr (sizeof(From) == 16 || sizeof(To) == 16) {
    return scalarLoop<ConvertScalar<Wrapping<To>>, From>;
  } else {
    return vectorLoop<ConvertLanes<Wrapping<To>>, 4, From>;
  }
}

template <typename T>
Loop nonZeroLoop() {
  if constexpr (sizeof(T) == 16) {
    return scalarLoop<decltype([](T x) -> int32_t { return x != 0; }), T>;
  } else {
    return vectorLoop<decltype([](Vec<T, 4> x) { return -simd::lowWords(x != 0); }), 4, T>;
  }
}

// Calls `visit` with a value of the C++ type that stores a narrow integer or a bool.
template <typename Visit>
Loop withNarrowInteger(DType dtype, Visit visit) {
  if (dtype == DType::I8) return visit(int8_t{});
  if (dtype == DType::I16) return visit(int16_t{});
  if (dtype == DType::U16) return visit(uint16_t{});
  return isNarrow(dtype) ? visit(uint8_t{}) : nullptr;
}

Loop saturateLoop(DType dtype) {
  return withNarrowInteger(dtype, []<typename T>(T) {
    return loopOf<int32_t, 1>([](I32 x) {
      using Limits = std::numeric_limits<T>;
      return simd::atMost(simd::atLeast(x, splat<I32>(Limits::min())), splat<I32>(Limits::max()));
    });
  });
}

}  // namespace

Loop widenLoop(DType dtype) {
  if (dtype == DType::F16) return vectorLoop<WidenHalf, 4, uint16_t>;
  return withNarrowInteger(dtype, []<typename T>(T) -> Loop {
    if constexpr (std::is_same_v<T, uint8_t>)
      return vectorLoop<WidenBytes, 16, T>;
    else
      return vectorLoop<ConvertLanes<int32_t>, 4, T>;
  });
}

Loop narrowLoop(DType dtype) {
  if (dtype == DType::F16) return vectorLoop<NarrowHalf, 4, float>;
  return withNarrowInteger(dtype, []<typename T>(T) -> Loop {
    if constexpr (sizeof(T) == 1)
      return vectorLoop<NarrowToBytes, 16, uint32_t>;
    else
      return vectorLoop<ConvertLanes<uint16_t>, 4, uint32_t>;
  });
}

Loop rewrapLoop(DType dtype) {
  if (dtype == DType::F16) return loopOf<float, 1>(RoundToHalf{});
  if (dtype == DType::Bool) return nullptr;
  return withNarrowInteger(dtype, []<typename T>(T) {
    return loopOf<uint32_t, 1>([](U32 x) {
      constexpr int kSpare = 32 - 8 * sizeof(T);
      return std::is_signed_v<T> ? as<U32>(as<I32>(x << kSpare) >> kSpare) : x << kSpare >> kSpare;
    });
  });
}

Loops castLoops(DType from, DType to) {
  Loops loops;
  const auto add = [&](Loop loop) {
    if (loop != nullptr) loops.push_back(loop);
  };
  if (from == to) return loops;
  if (to == DType::Bool) {
    add(withLaneType(lanesOf(from), []<typename T>(T) { return nonZeroLoop<Wrapping<T>>(); }));
    return loops;
  }
  const bool roundsFirst = from == DType::F64 && to == DType::F16;
  if (roundsFirst) add(loopOf<double, 1>(RoundToHalf{}));
  add(withLaneType(lanesOf(from), [&]<typename From>(From) {
    return withLaneType(lanesOf(to), []<typename To>(To) { return laneCast<From, To>(); });
  }));
  if (!roundsFirst) add(isFloat(from) && isInteger(to) ? saturateLoop(to) : rewrapLoop(to));
  return loops;
}

}  // namespace lazuli::kernels
