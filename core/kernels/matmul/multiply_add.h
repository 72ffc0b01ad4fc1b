// What differs between the element types of a product: one vector multiply-add for each.
//
// A step is what a row contributes to one multiply-add: an element, or a pair of 16-bit ones. It
// has the accumulator's width.
#pragma once

#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

#ifdef __wasm_relaxed_simd__
// With two vectors a row, six rows fill x86's sixteen registers: twelve sums and three operands.
inline constexpr int kFloatTileRows = 6;
#else
// A separate multiply needs registers for its products. With five rows, Node 20 spills and runs at
// half the speed.
inline constexpr int kFloatTileRows = 4;
#endif

template <typename T>
struct VectorArithmetic {
  using Factor = T;
  using Vector = simd::Vec<T>;
  static constexpr int kLanes = simd::kLanes<T>;
  static constexpr int kTileRows = std::is_floating_point_v<T> ? kFloatTileRows : 4;
  static LAZULI_INLINE Vector spread(Factor step) { return simd::splat<Vector>(step); }
  static LAZULI_INLINE Vector multiplyAdd(Vector a, Vector b, Vector sum) {
    return simd::multiplyAdd(a, b, sum);
  }
};

struct PairArithmetic : VectorArithmetic<uint32_t> {
  static LAZULI_INLINE Vector multiplyAdd(Vector a, Vector b, Vector sum) {
    return simd::dotPairs(a, b) + sum;
  }
};

// Wasm's 64-bit vector multiply is emulated, and slower than two scalar ones.
template <typename T>
struct ScalarArithmetic {
  using Factor = T;
  using Vector = T;
  static constexpr int kLanes = 1;
  static constexpr int kTileRows = 1;
  static LAZULI_INLINE Vector spread(Factor step) { return step; }
  static LAZULI_INLINE Vector multiplyAdd(Vector a, Vector b, Vector sum) { return a * b + sum; }
};

// The compiler would call a library routine for this product, since wasm has no wide multiply.
template <>
LAZULI_INLINE uint128_t ScalarArithmetic<uint128_t>::multiplyAdd(uint128_t a, uint128_t b,
                                                                 uint128_t sum) {
  const auto low = [](auto x) -> uint64_t { return static_cast<uint32_t>(x); };
  const auto a0 = static_cast<uint64_t>(a);
  const auto b0 = static_cast<uint64_t>(b);
  const uint64_t middle = (a0 >> 32) * low(b0) + (low(a0) * low(b0) >> 32);
  const uint64_t carry = (low(a0) * (b0 >> 32) + low(middle)) >> 32;
  const uint64_t high = (a0 >> 32) * (b0 >> 32) + (middle >> 32) + carry +
                        a0 * static_cast<uint64_t>(b >> 64) + b0 * static_cast<uint64_t>(a >> 64);
  return sum + (uint128_t{high} << 64 | (a0 * b0));
}

// `element` is that of a PanelFormat.
template <typename Visit>
auto withArithmetic(DType element, Visit visit) {
  switch (element) {
    case DType::F32:
      return visit(VectorArithmetic<float>{});
    case DType::F64:
      return visit(VectorArithmetic<double>{});
    case DType::I16:
      return visit(PairArithmetic{});
    case DType::I32:
      return visit(VectorArithmetic<uint32_t>{});
    case DType::I64:
      return visit(ScalarArithmetic<uint64_t>{});
    case DType::U128:
    // No panel has these.
    case DType::Bool:
    case DType::I8:
    case DType::U8:
    case DType::U16:
    case DType::U32:
    case DType::U64:
    case DType::F16:
    case DType::BF16:
    case DType::C64:
    case DType::C128:
      break;
  }
  return visit(ScalarArithmetic<uint128_t>{});
}

}  // namespace lazuli::kernels
