// The shape of every elementwise kernel, and the two ways to make one from a function.
#pragma once

#include "core/base/dtype.h"
#include "core/kernels/simd/simd.h"

namespace lazuli::kernels {

// Writes exactly `count` results, at least one, from contiguous operands, of which it may read a
// whole last vector. `out` may be an operand of the same width.
using Loop = void (*)(void* out, const void* a, const void* b, const void* c, Index count);

namespace detail {

template <typename F, typename A, typename B, typename C, typename Fetch>
LAZULI_INLINE auto applyAt(const void* a, const void* b, const void* c, Index at, Fetch fetch) {
  const auto first = fetch(static_cast<const A*>(a) + at);
  if constexpr (std::is_void_v<B>) {
    return F{}(first);
  } else if constexpr (std::is_void_v<C>) {
    return F{}(first, fetch(static_cast<const B*>(b) + at));
  } else {
    return F{}(first, fetch(static_cast<const B*>(b) + at), fetch(static_cast<const C*>(c) + at));
  }
}

}  // namespace detail

// Writes `count` results, from the vector that `resultAt` gives for each position in turn.
template <typename F>
LAZULI_INLINE void storeVectors(void* out, Index count, F resultAt) {
  using V = decltype(resultAt(0));
  constexpr Index kCount = sizeof(V) / sizeof(simd::Lane<V>);
  for (Index at = 0;; at += kCount) {
    const V result = resultAt(at);
    auto* target = static_cast<simd::Lane<V>*>(out) + at;
    if (count - at <= kCount) return simd::storeFirst(target, result, count - at);
    simd::store(target, result);
  }
}

template <typename V>
LAZULI_INLINE V loadAt(const void* elements, Index at) {
  return simd::load<V>(static_cast<const simd::Lane<V>*>(elements) + at);
}

// Whether all have the same bits, as a scalar operand does. They are 4 or 8 bytes wide.
bool areAllSame(const void* elements, Index count, int width);

// `F` maps vectors of `Lanes` lanes of each operand type to one such vector.
template <typename F, int Lanes, typename A, typename B = void, typename C = void>
void vectorLoop(void* out, const void* a, const void* b, const void* c, Index count) {
  const auto fetch = []<typename T>(const T* at) { return simd::load<simd::Vec<T, Lanes>>(at); };
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    return detail::applyAt<F, A, B, C>(a, b, c, at, fetch);
  });
}

// For what wasm SIMD lacks: integer division, and 128-bit integers.
template <typename F, typename A, typename B = void, typename C = void>
void scalarLoop(void* out, const void* a, const void* b, const void* c, Index count) {
  const auto fetch = []<typename T>(const T* at) { return simd::load<T>(at); };
  LAZULI_PLAIN_LOOP
  for (Index at = 0; at < count; ++at) {
    auto result = detail::applyAt<F, A, B, C>(a, b, c, at, fetch);
    simd::store(static_cast<decltype(result)*>(out) + at, result);
  }
}

// The same operation on one or two operands of type T, whichever way T needs.
template <typename T, int Operands, typename F>
constexpr Loop loopOf(F /*function*/) {
  using Second = std::conditional_t<Operands == 2, T, void>;
  if constexpr (sizeof(T) == 16) {
    return scalarLoop<F, T, Second>;
  } else {
    return vectorLoop<F, simd::kLanes<T>, T, Second>;
  }
}

// Calls `visit` with a value of the C++ type of `lanes`, which is not a narrow dtype.
template <typename Visit>
auto withLaneType(DType lanes, Visit visit) {
  switch (lanes) {
    case DType::I32:
      return visit(int32_t{});
    case DType::U32:
      return visit(uint32_t{});
    case DType::I64:
      return visit(int64_t{});
    case DType::U64:
      return visit(uint64_t{});
    case DType::F32:
      return visit(float{});
    case DType::F64:
      return visit(double{});
    case DType::U128:
    // No lanes are narrow.
    case DType::Bool:
    case DType::I8:
    case DType::I16:
    case DType::U8:
    case DType::U16:
    case DType::F16:
      break;
  }
  return visit(uint128_t{});
}

// The type in which T's sums and products wrap, which is also how signed and unsigned share code.
template <typename T>
using Wrapping =
    std::conditional_t<std::is_floating_point_v<T> || sizeof(T) == 16, T, simd::UnsignedLike<T>>;

}  // namespace lazuli::kernels
