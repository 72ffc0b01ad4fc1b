#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

bool areAllSame(const void* elements, Index count, int width) {
  using Words = simd::Vec<uint32_t, 16>;
  const auto* words = static_cast<const uint32_t*>(elements);
  const Index last = width / 4 - 1;
  const Index length = count * (last + 1);
  const simd::U32 first{words[0], words[last], words[0], words[last]};
  const Words pattern = simd::join(simd::join(first, first), simd::join(first, first));
  Index at = 0;
  for (; at + 16 <= length; at += 16) {
    if (simd::any(loadAt<Words>(words, at) ^ pattern)) return false;
  }
  LAZULI_PLAIN_LOOP
  for (; at < length; ++at) {
    if (words[at] != words[at & last]) return false;
  }
  return true;
}

}  // namespace lazuli::kernels
