#include "core/kernels/reduce/totals.h"

#include <cmath>

namespace lazuli::kernels {
namespace {

template <typename T>
bool scaleAs(T* out, const T* values, Index count, T factor) {
  using V = simd::Vec<T>;
  using Numbers = simd::Vec<std::make_signed_t<simd::UnsignedLike<T>>>;
  // Zero times a finite value is zero, and times any other is NaN.
  V probe{};
  for (Index at = 0;; at += simd::kLanes<T>) {
    const V scaled = simd::load<V>(values + at) * factor;
    if (count - at <= simd::kLanes<T>) {
      simd::storeFirst(out + at, scaled, count - at);
      const auto isPresent = simd::laneNumbers<Numbers>() < simd::splat<Numbers>(count - at);
      return !simd::any(simd::isNaN(probe + simd::select(isPresent, scaled, V{}) * T{0}));
    }
    simd::store(out + at, scaled);
    probe += scaled * T{0};
  }
}

template <typename T>
void replaceAs(T* values, const T* replacements, Index count) {
  LAZULI_PLAIN_LOOP
  for (Index at = 0; at < count; ++at) {
    if (!std::isfinite(values[at])) values[at] = replacements[at];
  }
}

}  // namespace

void addToTotals(float* rounded, double* totals, const float* terms, Index count, bool isFirst) {
  using Wide = simd::Vec<double, 4>;
  Index at = 0;
  for (; at + 4 <= count; at += 4) {
    Wide total = __builtin_convertvector(simd::load<simd::F32>(terms + at), Wide);
    if (!isFirst) total += simd::load<Wide>(totals + at);
    simd::store(totals + at, total);
    simd::store(rounded + at, __builtin_convertvector(total, simd::F32));
  }
  LAZULI_PLAIN_LOOP
  for (; at < count; ++at) {
    totals[at] = isFirst ? terms[at] : totals[at] + terms[at];
    rounded[at] = static_cast<float>(totals[at]);
  }
}

bool scaleFloats(void* out, const void* values, Index count, double factor, DType dtype) {
  if (dtype == DType::F64)
    return scaleAs(static_cast<double*>(out), static_cast<const double*>(values), count, factor);
  return scaleAs(static_cast<float*>(out), static_cast<const float*>(values), count,
                 static_cast<float>(factor));
}

void replaceNonFinite(void* values, const void* replacements, Index count, DType dtype) {
  if (dtype == DType::F64)
    return replaceAs(static_cast<double*>(values), static_cast<const double*>(replacements), count);
  replaceAs(static_cast<float*>(values), static_cast<const float*>(replacements), count);
}

}  // namespace lazuli::kernels
