#include "core/kernels/matmul/attention.h"

#include <algorithm>

#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {

float weighScores(float* scores, const float* bias, float scale, Index seen, Index count) {
  using simd::F32;
  using simd::load;
  using simd::splat;
  const F32 hidden = splat<F32>(-std::numeric_limits<float>::infinity());
  // A weight below this is less than 1e-37 of the largest, and would slow the product as a
  // subnormal.
  const F32 least = splat<F32>(-86);
  F32 peaks = hidden;
  LAZULI_PLAIN_LOOP
  for (Index at = 0; at < seen; at += 4) {
    F32 x = load<F32>(scores + at) * splat<F32>(scale);
    if (bias != nullptr) {
      const F32 added = load<F32>(bias + at);
      x = simd::select(added == hidden, hidden, x + added);
    }
    if (at + 4 > seen) [[unlikely]]
      x = simd::select(simd::laneNumbers<simd::I32>() < splat<simd::I32>(seen - at), x, hidden);
    peaks = simd::atLeast(peaks, x);
    simd::store(scores + at, x);
  }
  const float peak =
      std::max({peaks[0], peaks[1], peaks[2], peaks[3], std::numeric_limits<float>::lowest()});
  F32 sums{};
  Index at = 0;
  // In runs, which keeps the chains of additions short.
  while (at < seen) {
    F32 run{};
    LAZULI_PLAIN_LOOP
    for (const Index end = std::min<Index>(seen, at + 1024); at < end; at += 4) {
      const F32 x = load<F32>(scores + at) - splat<F32>(peak);
      const F32 weights =
          simd::masked(~(x < least), simd::ExpParts<F32>(simd::atLeast(x, least)).exp());
      run += weights;
      simd::store(scores + at, weights);
    }
    sums += run;
  }
  LAZULI_PLAIN_LOOP
  for (; at < count; at += 4) simd::store(scores + at, F32{});
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void scaleRow(float* row, Index count, float factor) {
  LAZULI_PLAIN_LOOP
  for (Index at = 0; at < count; at += 4)
    simd::storeFirst(row + at, simd::load<simd::F32>(row + at) * factor,
                     std::min<Index>(4, count - at));
}

}  // namespace lazuli::kernels
