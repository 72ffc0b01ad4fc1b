#include "core/kernels/elementwise/complex.h"

namespace lazuli::kernels {
namespace {

using simd::Vec;

// `T` has the bits of a part.
template <typename T, bool IsImaginary>
void splitLoop(void* out, const void* a, const void* /*b*/, const void* /*c*/, Index count) {
  constexpr int kLanes = simd::kLanes<T>;
  for (Index at = 0;; at += kLanes) {
    const auto low = simd::load<Vec<T>>(static_cast<const T*>(a) + 2 * at);
    const auto high = simd::load<Vec<T>>(static_cast<const T*>(a) + 2 * at + kLanes);
    const Vec<T> parts = IsImaginary ? simd::oddLanes(low, high) : simd::evenLanes(low, high);
    if (count - at <= kLanes) return simd::storeFirst(static_cast<T*>(out) + at, parts, count - at);
    simd::store(static_cast<T*>(out) + at, parts);
  }
}

template <typename T>
void joinLoop(void* out, const void* a, const void* b, const void* /*c*/, Index count) {
  constexpr int kLanes = simd::kLanes<T>;
  auto* const pairs = static_cast<T*>(out);
  const auto* const reals = static_cast<const T*>(a);
  const auto* const imaginaries = static_cast<const T*>(b);
  Index at = 0;
  for (; at + kLanes <= count; at += kLanes) {
    const auto real = simd::load<Vec<T>>(reals + at);
    const auto imaginary = simd::load<Vec<T>>(imaginaries + at);
    simd::store(pairs + 2 * at, simd::interleave<false>(real, imaginary));
    simd::store(pairs + 2 * at + kLanes, simd::interleave<true>(real, imaginary));
  }
#ifdef __clang__
#pragma clang loop vectorize(disable) unroll(disable)
#endif
  for (; at < count; ++at) {
    simd::store(pairs + 2 * at, simd::load<T>(reals + at));
    simd::store(pairs + 2 * at + 1, simd::load<T>(imaginaries + at));
  }
}

template <typename T>
Loop partsLoop(Opcode opcode) {
  if (opcode == Opcode::Complex) return joinLoop<T>;
  return opcode == Opcode::Real ? splitLoop<T, false> : splitLoop<T, true>;
}

}  // namespace

Loop complexPartsLoop(Opcode opcode, DType lanes) {
  return partDType(lanes) == DType::F32 ? partsLoop<uint32_t>(opcode) : partsLoop<uint64_t>(opcode);
}

void subtractComplexMultiple(simd::F64* to, const simd::F64* from, simd::F64 factor, Index count) {
  for (Index at = 0; at < count; ++at) to[at] -= multiplyComplex(from[at], factor);
}

}  // namespace lazuli::kernels
