// 128-bit vectors. Operators come from the compiler's vector extension, and the rest from wasm
// intrinsics. The native branches exist so that sanitizers can run the same kernels.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/base/arithmetic.h"

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#define LAZULI_INLINED __attribute__((always_inline))  // for a lambda
#define LAZULI_INLINE inline LAZULI_INLINED

// For a loop that the compiler would only make larger.
#ifdef __clang__
#define LAZULI_PLAIN_LOOP _Pragma("clang loop vectorize(disable) unroll(disable)")
#else
#define LAZULI_PLAIN_LOOP
#endif

namespace lazuli::simd {

template <typename T, int Lanes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));  // NOLINT(modernize-use-using)
};

template <typename T>
inline constexpr int kLanes = 16 / sizeof(T);

template <typename T, int Lanes = kLanes<T>>
using Vec = typename VectorOf<T, Lanes>::type;

template <typename V>
using Lane = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <typename T>
using UnsignedLike = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

// The unsigned vector with the same lanes, for masks and bit tricks.
template <typename V>
struct BitsOf : VectorOf<UnsignedLike<Lane<V>>, sizeof(V) / sizeof(Lane<V>)> {};

template <typename V>
using Bits = typename BitsOf<V>::type;

using F32 = Vec<float>;
using F64 = Vec<double>;
using I32 = Vec<int32_t>;
using U32 = Vec<uint32_t>;
using I16 = Vec<int16_t>;
using U16 = Vec<uint16_t>;
using Bytes = Vec<uint8_t>;

template <typename To, typename From>
LAZULI_INLINE To as(From from) {
  return std::bit_cast<To>(from);
}

template <typename V>
LAZULI_INLINE auto bits(V v) {
  return as<Bits<V>>(v);
}

template <typename V>
LAZULI_INLINE V load(const void* address) {
  V v;
  std::memcpy(&v, address, sizeof(V));
  return v;
}

template <typename V>
LAZULI_INLINE void store(void* address, V v) {
  std::memcpy(address, &v, sizeof(V));
}

// Wasm has no prefetch. Reading a byte of each cache line ahead of its use lets the misses overlap.
LAZULI_INLINE void touch(const volatile void* address, size_t bytes) {
  const auto* from = static_cast<const volatile std::byte*>(address);
  for (size_t at = 0; at < bytes; at += 64) static_cast<void>(std::byte{from[at]});
}

// Writes the first `count` lanes alone, since what follows may be another thread's.
template <typename V>
LAZULI_INLINE void storeFirst(void* address, V v, Index count) {
  constexpr int kCount = sizeof(V) / sizeof(Lane<V>);
  if (count == kCount) return store(address, v);
  if constexpr (kCount > 4)
    return static_cast<void>(std::memcpy(address, &v, count * sizeof(Lane<V>)));
#pragma GCC unroll 16
  for (int lane = 0; lane < kCount - 1; ++lane) {
    if (lane < count) store<Lane<V>>(static_cast<Lane<V>*>(address) + lane, v[lane]);
  }
}

template <typename V>
LAZULI_INLINE V splat(Lane<V> value) {
  if constexpr (std::is_class_v<V>) {
    return V(value);
  } else {
    return value - V{};  // subtracting, unlike adding, keeps the sign of -0
  }
}

template <typename V>
LAZULI_INLINE V laneNumbers() {
  V numbers{};
  for (size_t lane = 0; lane < sizeof(V) / sizeof(Lane<V>); ++lane) numbers[lane] = lane;
  return numbers;
}

// A mask for a vector, and a bool for a scalar. Integers never are.
template <typename V>
LAZULI_INLINE auto isNaN(V v) {
  return v != v;  // NOLINT(misc-redundant-expression)
}

// A constant, read from memory. V8 rebuilds a literal vector from two halves at each use, which
// takes more of the vector units than the arithmetic around it. A variable hides the value from it.
template <auto Value>
inline constinit auto opaque = Value;

template <typename V, auto Value>
LAZULI_INLINE V constant() {
  return splat<V>(opaque<static_cast<Lane<V>>(Value)>);
}

// Keeps the compiler from rearranging what made a vector, at no cost.
template <typename V>
LAZULI_INLINE V unseen(V v) {
#ifdef __wasm_simd128__
  if constexpr (sizeof(V) == 16) asm volatile("" : "+r"(v));
#endif
  return v;
}

// The functions below also take vectors of several registers, and the pairs of `pair.h`.
template <bool High, typename V, size_t... I>
LAZULI_INLINE auto half(V v, std::index_sequence<I...> /*lanes*/) {
  return __builtin_shufflevector(v, v, (I + (High ? sizeof...(I) : 0))...);
}

template <bool High, typename V>
LAZULI_INLINE auto half(V v) {
  if constexpr (std::is_class_v<V>) {
    return High ? v.high : v.low;
  } else {
    return half<High>(v, std::make_index_sequence<sizeof(V) / sizeof(Lane<V>) / 2>());
  }
}

template <typename V, size_t... I>
LAZULI_INLINE auto join(V low, V high, std::index_sequence<I...> /*lanes*/) {
  return __builtin_shufflevector(low, high, I...);
}

template <typename V>
LAZULI_INLINE auto join(V low, V high) {
  return join(low, high, std::make_index_sequence<2 * sizeof(V) / sizeof(Lane<V>)>());
}

template <typename Mask>
LAZULI_INLINE bool any(Mask mask) {
  if constexpr (sizeof(Mask) > 16) {
    return any(half<false>(mask) | half<true>(mask));
  } else {
#ifdef __wasm_simd128__
    return wasm_v128_any_true(as<v128_t>(mask));
#else
    return as<uint128_t>(mask) != 0;
#endif
  }
}

// A bit for each lane of a mask, from the lowest.
template <typename Mask>
LAZULI_INLINE uint32_t laneBits(Mask mask) {
#ifdef __wasm_simd128__
  if constexpr (sizeof(Lane<Mask>) == 1) return wasm_i8x16_bitmask(as<v128_t>(mask));
  return sizeof(Lane<Mask>) == 4 ? wasm_i32x4_bitmask(as<v128_t>(mask))
                                 : wasm_i64x2_bitmask(as<v128_t>(mask));
#else
  uint32_t set = 0;
  for (int lane = 0; lane < kLanes<Lane<Mask>>; ++lane) set |= (mask[lane] & 1) << lane;
  return set;
#endif
}

template <typename Mask>
LAZULI_INLINE bool all(Mask mask) {
  return laneBits(mask) == (1U << kLanes<Lane<Mask>>)-1;
}

template <typename Mask, typename Rare, typename Usual>
LAZULI_INLINE auto ifAny(Mask mask, Rare rare, Usual usual) {
  if (any(mask)) [[unlikely]] {
    return rare();
  }
  return usual();
}

template <typename F, typename V, typename... Others>
LAZULI_INLINE V eachRegister(F function, V v, Others... others) {
  if constexpr (sizeof(V) > 16) {
    const auto low = eachRegister(function, half<false>(v), half<false>(others)...);
    const auto high = eachRegister(function, half<true>(v), half<true>(others)...);
    if constexpr (std::is_class_v<V>)
      return {low, high};
    else
      return join(low, high);
  } else {
    return as<V>(function(v, others...));
  }
}

// Each lane of `mask` is all ones or all zeros.
template <typename Mask, typename V>
LAZULI_INLINE V select(Mask mask, V ifSet, V ifClear) {
#ifdef __wasm_relaxed_simd__
  // One instruction on x86, where the form below takes three.
  return eachRegister([](auto... x) { return wasm_i32x4_relaxed_laneselect(as<v128_t>(x)...); },
                      ifSet, ifClear, as<V>(mask));
#else
  const auto chosen = as<Bits<V>>(mask);
  return as<V>((bits(ifSet) & chosen) | (bits(ifClear) & ~chosen));
#endif
}

// `value` where the mask is set, and otherwise 0.
template <typename Mask, typename V>
LAZULI_INLINE V masked(Mask mask, V value) {
  return as<V>(bits(value) & as<Bits<V>>(mask));
}

#ifdef __wasm_simd128__
#define LAZULI_FLOAT_INTRINSIC(name, ...)                                  \
  eachRegister(                                                            \
      [](auto... x) {                                                      \
        return sizeof(Lane<V>) == 4 ? wasm_f32x4_##name(as<v128_t>(x)...)  \
                                    : wasm_f64x2_##name(as<v128_t>(x)...); \
      },                                                                   \
      __VA_ARGS__)
#define LAZULI_FLOAT_UNARY(name, native)    \
  template <typename V>                     \
  LAZULI_INLINE V name(V v) {               \
    return LAZULI_FLOAT_INTRINSIC(name, v); \
  }
#else
#define LAZULI_FLOAT_UNARY(name, native)                                      \
  template <typename V>                                                       \
  LAZULI_INLINE V name(V v) {                                                 \
    return eachRegister(                                                      \
        [](auto x) {                                                          \
          for (int i = 0; i < kLanes<Lane<V>>; ++i) x[i] = std::native(x[i]); \
          return x;                                                           \
        },                                                                    \
        v);                                                                   \
  }
#endif

LAZULI_FLOAT_UNARY(abs, abs)
LAZULI_FLOAT_UNARY(sqrt, sqrt)
LAZULI_FLOAT_UNARY(floor, floor)
LAZULI_FLOAT_UNARY(ceil, ceil)
LAZULI_FLOAT_UNARY(trunc, trunc)
LAZULI_FLOAT_UNARY(nearest, nearbyint)

// `a < b ? yes : no`. Wasm compares 64-bit lanes only as signed, and the compiler would take
// unsigned ones apart.
template <typename V>
LAZULI_INLINE V ifLess(V a, V b, V yes, V no) {
  if constexpr (sizeof(Lane<V>) < 8 || std::is_floating_point_v<Lane<V>>) {
    return a < b ? yes : no;
  } else if constexpr (std::is_signed_v<Lane<V>>) {
    return select(a < b, yes, no);
  } else {
    const V top = constant<V, uint64_t{1} << 63>();
    return select(as<Vec<int64_t>>(a ^ top) < as<Vec<int64_t>>(b ^ top), yes, no);
  }
}

// `a < b ? b : a`, so a NaN in `a` survives and one in `b` does not. One instruction on x86, where
// wasm's symmetric maximum takes eight.
template <typename V>
LAZULI_INLINE V atLeast(V a, V b) {
#ifdef __wasm_simd128__
  if constexpr (std::is_floating_point_v<Lane<V>>) return LAZULI_FLOAT_INTRINSIC(pmax, a, b);
#endif
  return eachRegister([](auto x, auto y) { return ifLess(x, y, y, x); }, a, b);
}

template <typename V>
LAZULI_INLINE V atMost(V a, V b) {
#ifdef __wasm_simd128__
  if constexpr (std::is_floating_point_v<Lane<V>>) return LAZULI_FLOAT_INTRINSIC(pmin, a, b);
#endif
  return eachRegister([](auto x, auto y) { return ifLess(y, x, y, x); }, a, b);
}

// a * b + c, rounded once or twice. Only for results that the API allows to differ between builds.
template <typename V>
LAZULI_INLINE V multiplyAdd(V a, V b, V c) {
#ifdef __wasm_relaxed_simd__
  if constexpr (std::is_floating_point_v<Lane<V>>)
    return LAZULI_FLOAT_INTRINSIC(relaxed_madd, a, b, c);
#endif
  return a * b + c;
}

// Multiplies 16-bit lanes, and adds each neighbouring pair of products.
LAZULI_INLINE U32 dotPairs(U32 a, U32 b) {
#ifdef __wasm_simd128__
  return as<U32>(wasm_i32x4_dot_i16x8(as<v128_t>(a), as<v128_t>(b)));
#else
  const auto low = [](U32 pairs) { return as<U32>(as<I32>(pairs << 16) >> 16); };
  const auto high = [](U32 pairs) { return as<U32>(as<I32>(pairs) >> 16); };
  return low(a) * low(b) + high(a) * high(b);
#endif
}

template <bool High, typename V, size_t... I>
LAZULI_INLINE V interleave(V a, V b, std::index_sequence<I...> /*lanes*/) {
  constexpr size_t kCount = sizeof...(I);
  return __builtin_shufflevector(a, b, (I / 2 + I % 2 * kCount + (High ? kCount / 2 : 0))...);
}

// Lanes of `a` and `b` in turn, from the low or the high half of each.
template <bool High, typename V>
LAZULI_INLINE V interleave(V a, V b) {
  return interleave<High>(a, b, std::make_index_sequence<kLanes<Lane<V>>>());
}

LAZULI_INLINE U32 reversed(U32 v) { return __builtin_shufflevector(v, v, 3, 2, 1, 0); }

template <typename V>
LAZULI_INLINE V evenLanes(V a, V b) {
  if constexpr (kLanes<Lane<V>> == 4) {
    return __builtin_shufflevector(a, b, 0, 2, 4, 6);
  } else {
    return __builtin_shufflevector(a, b, 0, 2);
  }
}

template <typename V>
LAZULI_INLINE V oddLanes(V a, V b) {
  if constexpr (kLanes<Lane<V>> == 4) {
    return __builtin_shufflevector(a, b, 1, 3, 5, 7);
  } else {
    return __builtin_shufflevector(a, b, 1, 3);
  }
}

struct WideProducts {
  U32 low;
  U32 high;
};

LAZULI_INLINE WideProducts multiplyWide(U32 a, U32 b) {
#ifdef __wasm_simd128__
  // Or LLVM widens it ahead of the loop, and then uses the far slower 64-bit product.
  b = unseen(b);
  const auto first = as<U32>(wasm_u64x2_extmul_low_u32x4(as<v128_t>(a), as<v128_t>(b)));
  const auto second = as<U32>(wasm_u64x2_extmul_high_u32x4(as<v128_t>(a), as<v128_t>(b)));
#else
  const auto first = as<U32>(Vec<uint64_t>{uint64_t{a[0]} * b[0], uint64_t{a[1]} * b[1]});
  const auto second = as<U32>(Vec<uint64_t>{uint64_t{a[2]} * b[2], uint64_t{a[3]} * b[3]});
#endif
  return {a * b, oddLanes(first, second)};
}

// The low halves of four 64-bit lanes. Four narrower lanes stay as they are.
template <typename V>
LAZULI_INLINE U32 lowWords(V v) {
  if constexpr (sizeof(V) == 16) {
    return as<U32>(v);
  } else {
    return evenLanes(as<U32>(unseen(half<false>(v))), as<U32>(unseen(half<true>(v))));
  }
}

}  // namespace lazuli::simd
