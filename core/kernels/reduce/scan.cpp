#include "core/kernels/reduce/scan.h"

#include "core/kernels/elementwise/combiners.h"

namespace lazuli::kernels {
namespace {

template <typename Combine, typename T>
void scan(void* out, const void* values, Index lines, Index count, Index stride, bool continues) {
  // A running sum in f32 would drift, and stop growing at 2^24 terms.
  using Running =
      std::conditional_t<std::is_same_v<T, float> && std::is_same_v<Combine, Sum>, double, T>;
  T* results = static_cast<T*>(out);
  for (Index line = 0, at = 0; line < lines; ++line) {
    Running running = continues ? results[at - stride] : Combine::template kIdentity<T>;
    for (Index i = 0; i < count; ++i, at += stride) {
      running = Combine{}(running, Running{static_cast<const T*>(values)[at]});
      results[at] = static_cast<T>(running);
    }
  }
}

template <typename Combine, typename T>
void applyCarry(void* out, const void* carry, Index count) {
  using V = simd::Vec<T>;
  T* results = static_cast<T*>(out);
  const T before = *static_cast<const T*>(carry);
  Index at = 0;
  for (; at + simd::kLanes<T> <= count; at += simd::kLanes<T>) {
    simd::store(results + at, Combine{}(simd::splat<V>(before), simd::load<V>(results + at)));
  }
  for (; at < count; ++at) results[at] = Combine{}(before, results[at]);
}

}  // namespace

Scanner scannerFor(Opcode opcode, DType lanes) {
  return withCombiner(opcode, lanes, []<typename Combine, typename T>(Combine, T) -> Scanner {
    if constexpr (sizeof(T) < 16) return {scan<Combine, T>, applyCarry<Combine, T>};
    return {};
  });
}

}  // namespace lazuli::kernels
