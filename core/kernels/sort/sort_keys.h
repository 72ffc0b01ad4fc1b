// Unsigned keys that order as values do, for the sorting kernels.
#pragma once

#include <algorithm>

#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

template <typename Key>
constexpr Key kSignBit = Key{1} << (8 * sizeof(Key) - 1);

template <typename Key>
using Float = std::conditional_t<sizeof(Key) == 4, float, double>;

template <typename Key>
using Signed = std::make_signed_t<Key>;

// Makes a vector of keys from the bits of values, without a branch on the kind.
template <typename Key>
struct Encoder {
  using V = simd::Vec<Key>;

  bool isFloat;
  V flip;
  V largest = simd::constant<V, ~kSignBit<Key>>();

  Encoder(DTypeKind kind, bool descending)
      : isFloat(kind == DTypeKind::Float),
        flip(simd::splat<V>(
            (kind == DTypeKind::Unsigned ? 0 : kSignBit<Key>)^(descending ? ~Key{0} : 0))) {}

  // Negative floats order backwards by their bits, so their magnitudes are negated, which also
  // makes -0 equal to 0. Doing it twice gives the same bits again, but for that zero.
  static LAZULI_INLINE V twosComplement(V value) {
    // x86 has no arithmetic shift of 64-bit lanes, which the compiler would make of a literal 0.
    using Number = simd::Vec<Signed<Key>>;
    const V sign = simd::as<V>(simd::as<Number>(value) < simd::constant<Number, 0>());
    return (value ^ (sign >> 1)) - sign;
  }

  LAZULI_INLINE V operator()(V value) const {
    if (!isFloat) return value ^ flip;
    const auto number = simd::as<simd::Vec<Float<Key>>>(value);
    return simd::select(simd::isNaN(number), largest, twosComplement(value)) ^ flip;
  }

  LAZULI_INLINE V decode(V key) const { return isFloat ? twosComplement(key ^ flip) : key ^ flip; }
};

// Wasm compares signed 64-bit lanes only, and x86 signed lanes of any width.
template <typename V>
LAZULI_INLINE auto asOrdered(V keys) {
  return simd::as<simd::Vec<Signed<simd::Lane<V>>>>(keys ^
                                                    simd::constant<V, kSignBit<simd::Lane<V>>>());
}

inline void countUp(int32_t* positions, Index count, Index first) {
  auto next = simd::laneNumbers<simd::U32>() + static_cast<uint32_t>(first);
  for (Index at = 0; at < count; at += 4, next += 4)
    simd::storeFirst(positions + at, next, std::min<Index>(4, count - at));
}

}  // namespace lazuli::kernels
