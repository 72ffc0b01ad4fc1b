#include "core/kernels/elementwise/convert.h"

#include "core/kernels/elementwise/half_floats.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::F32;
using simd::I32;
using simd::splat;
using simd::U32;
using simd::Vec;

template <typename To>
struct ConvertLanes {
  template <typename V>
  LAZULI_INLINE Vec<To, 4> operator()(V v) const {
    return __builtin_convertvector(v, Vec<To, 4>);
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

#ifdef __wasm_simd128__
struct TruncateToI32 {
  LAZULI_INLINE I32 operator()(F32 x) const {
    return as<I32>(wasm_i32x4_trunc_sat_f32x4(as<v128_t>(x)));
  }

  LAZULI_INLINE I32 operator()(Vec<double, 4> x) const {
    const auto half = [](simd::F64 pair) {
      return as<I32>(wasm_i32x4_trunc_sat_f64x2_zero(as<v128_t>(pair)));
    };
    return __builtin_shufflevector(half(__builtin_shufflevector(x, x, 0, 1)),
                                   half(__builtin_shufflevector(x, x, 2, 3)), 0, 1, 4, 5);
  }
};
#endif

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
    return vectorLoop<
        decltype([](Vec<T, 4> x) { return __builtin_convertvector(x != 0, I32) & 1; }), 4, T>;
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
  if (isHalf(dtype)) return widenHalfLoop(dtype);
  return withNarrowInteger(
      dtype, []<typename T>(T) -> Loop { return vectorLoop<ConvertLanes<int32_t>, 4, T>; });
}

Loop narrowLoop(DType dtype) {
  if (isHalf(dtype)) return narrowHalfLoop(dtype);
  return withNarrowInteger(dtype, []<typename T>(T) -> Loop {
    return vectorLoop<ConvertLanes<std::make_unsigned_t<T>>, 4, uint32_t>;
  });
}

Loop rewrapLoop(DType dtype) {
  if (isHalf(dtype)) return roundToHalfLoop(dtype, DType::F32);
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
  // These integers would round on the way to f32, and then again.
  if (to == DType::BF16 && isInteger(from) && bytesOf(from) >= 4) {
    loops = castLoops(from, DType::F64);
    from = DType::F64;
  }
  const bool roundsFirst = from == DType::F64 && isHalf(to);
  if (roundsFirst) add(roundToHalfLoop(to, from));
  add(withLaneType(lanesOf(from), [&]<typename From>(From) {
    return withLaneType(lanesOf(to), []<typename To>(To) { return laneCast<From, To>(); });
  }));
  if (!roundsFirst) add(isFloat(from) && isInteger(to) ? saturateLoop(to) : rewrapLoop(to));
  return loops;
}

}  // namespace lazuli::kernels
