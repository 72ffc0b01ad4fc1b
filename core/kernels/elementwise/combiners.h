// The four associative operations that elementwise loops, reductions and scans share. Each works on
// scalars and on vectors.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

struct Sum {
  template <typename T>
  static constexpr T kIdentity = -T{};  // -0 leaves every float as it is, which +0 does not

  template <typename V>
  LAZULI_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

struct Product {
  template <typename T>
  static constexpr T kIdentity = 1;

  template <typename V>
  LAZULI_INLINE V operator()(V a, V b) const {
    return a * b;
  }
};

// The larger or the smaller operand, or NaN if either is.
template <bool Largest>
struct Extreme {
  template <typename T>
  static constexpr T identity() {
    using Limits = std::numeric_limits<T>;
    if (Limits::has_infinity) return Largest ? -Limits::infinity() : Limits::infinity();
    return Largest ? Limits::min() : Limits::max();
  }
  template <typename T>
  static constexpr T kIdentity = identity<T>();

  template <typename V>
  LAZULI_INLINE V operator()(V a, V b) const {
    if constexpr (std::is_arithmetic_v<V>) {
      return (Largest ? a < b : b < a) || simd::isNaN(b) ? b : a;
    } else {
      const V chosen = Largest ? simd::atLeast(a, b) : simd::atMost(a, b);
      // A lane of all ones is a NaN.
      return simd::as<V>(simd::bits(chosen) | simd::bits(simd::isNaN(b)));
    }
  }
};

// Calls `visit` with the combiner, and a value of the type that it should work in.
template <typename Visit>
auto withCombiner(Opcode opcode, DType lanes, Visit visit) {
  return withLaneType(lanes, [&]<typename T>(T) {
    if constexpr (sizeof(T) < 16) {
      if (opcode == Opcode::Maximum) return visit(Extreme<true>{}, T{});
      if (opcode == Opcode::Minimum) return visit(Extreme<false>{}, T{});
    }
    return opcode == Opcode::Add ? visit(Sum{}, Wrapping<T>{}) : visit(Product{}, Wrapping<T>{});
  });
}

}  // namespace lazuli::kernels
