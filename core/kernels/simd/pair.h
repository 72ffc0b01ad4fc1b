// Two vectors that take each step side by side. A long function is limited by its latency unless
// the processor has several independent chains of work.
//
// The compiler's own wide vectors would do, but LLVM packs their masks into narrow lanes to combine
// them, and takes them apart again a lane at a time.
#pragma once

#include "core/kernels/simd/simd.h"

namespace lazuli::simd {

template <typename V>
struct Pair {
  V low;
  V high;

  Pair() = default;
  LAZULI_INLINE Pair(V low, V high) : low(low), high(high) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  LAZULI_INLINE Pair(Lane<V> value) : low(splat<V>(value)), high(low) {}

  LAZULI_INLINE Lane<V> operator[](int lane) const {
    constexpr int kHalf = sizeof(V) / sizeof(Lane<V>);
    return lane < kHalf ? low[lane] : high[lane - kHalf];
  }

#define LAZULI_OPERATOR(op)                               \
  friend LAZULI_INLINE Pair operator op(Pair a, Pair b) { \
    return {a.low op b.low, a.high op b.high};            \
  }
  LAZULI_OPERATOR(+)
  LAZULI_OPERATOR(-)
  LAZULI_OPERATOR(*)
  LAZULI_OPERATOR(/)
  LAZULI_OPERATOR(&)
  LAZULI_OPERATOR(|)
  LAZULI_OPERATOR(^)
#undef LAZULI_OPERATOR
#define LAZULI_COMPARISON(op)                                            \
  friend LAZULI_INLINE Pair<Bits<V>> operator op(Pair a, Pair b) {       \
    return {as<Bits<V>>(a.low op b.low), as<Bits<V>>(a.high op b.high)}; \
  }
  LAZULI_COMPARISON(<)
  LAZULI_COMPARISON(<=)
  LAZULI_COMPARISON(>)
  LAZULI_COMPARISON(>=)
  LAZULI_COMPARISON(==)
  LAZULI_COMPARISON(!=)
#undef LAZULI_COMPARISON
  // Left to itself, the compiler would finish one chain before it starts the other, and the
  // processor does not look that far ahead.
  friend LAZULI_INLINE Pair multiplyAdd(Pair a, Pair b, Pair c) {
    return {unseen(multiplyAdd(a.low, b.low, c.low)), unseen(multiplyAdd(a.high, b.high, c.high))};
  }
  friend LAZULI_INLINE Pair operator-(Pair a) { return {-a.low, -a.high}; }
  friend LAZULI_INLINE Pair operator~(Pair a) { return {~a.low, ~a.high}; }
  friend LAZULI_INLINE Pair operator<<(Pair a, int count) {
    return {a.low << count, a.high << count};
  }
  friend LAZULI_INLINE Pair operator>>(Pair a, int count) {
    return {a.low >> count, a.high >> count};
  }
};

template <typename V>
struct BitsOf<Pair<V>> {
  using type = Pair<Bits<V>>;
};

// One, two or four registers of T.
template <typename T, int Count>
using Registers =
    std::conditional_t<Count == 1, Vec<T>,
                       std::conditional_t<Count == 2, Pair<Vec<T>>, Pair<Pair<Vec<T>>>>>;

// Floats as doubles, and back. The compiler's own conversions go a lane at a time.
template <typename V>
LAZULI_INLINE auto toDoubles(V x) {
  if constexpr (std::is_same_v<Lane<V>, double>) {
    return x;
  } else if constexpr (sizeof(V) > 16) {
    return Pair<decltype(toDoubles(x.low))>{toDoubles(x.low), toDoubles(x.high)};
  } else {
#ifdef __wasm_simd128__
    return Pair<F64>{as<F64>(wasm_f64x2_promote_low_f32x4(as<v128_t>(x))),
                     as<F64>(wasm_f64x2_promote_low_f32x4(
                         as<v128_t>(unseen(interleave<true>(as<F64>(x), as<F64>(x))))))};
#else
    return Pair<F64>{F64{x[0], x[1]}, F64{x[2], x[3]}};
#endif
  }
}

template <typename T, typename V>
LAZULI_INLINE auto fromDoubles(Pair<V> x) {
  if constexpr (std::is_same_v<T, double>) {
    return x;
  } else if constexpr (sizeof(V) > 16) {
    return Pair<decltype(fromDoubles<T>(x.low))>{fromDoubles<T>(x.low), fromDoubles<T>(x.high)};
  } else {
#ifdef __wasm_simd128__
    const auto demote = [](F64 two) LAZULI_INLINED {
      return as<F64>(unseen(wasm_f32x4_demote_f64x2_zero(as<v128_t>(two))));
    };
    return as<F32>(interleave<false>(demote(x.low), demote(x.high)));
#else
    return __builtin_convertvector(join(x.low, x.high), F32);
#endif
  }
}

// Four lanes of T, in one register or a pair.
template <typename T>
using Four = Registers<T, sizeof(T) / 4>;

}  // namespace lazuli::simd
