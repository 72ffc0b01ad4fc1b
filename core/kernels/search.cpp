#include "core/kernels/search.h"

#include <algorithm>

#ifdef __clang__
#define LAZULI_KEEP_LOOP _Pragma("clang loop vectorize(disable) unroll(disable)")
#else
#define LAZULI_KEEP_LOOP
#endif

namespace lazuli::kernels {
namespace {

// Binary searches without branches, a level at a time, so that their loads overlap.
template <typename T>
void searchTogether(int32_t* out, const SortedVector& sorted, const void* values, Index count,
                    bool orEqual) {
  const Index stride = sorted.stride;
  const auto* sought = static_cast<const T*>(values);
  std::fill_n(out, count, 0);
  // Each answer is within `left` of its entry in `out`.
  for (Index left = sorted.length; left > 0; left /= 2) {
    const auto step = static_cast<int32_t>(left - left / 2);
    const T* probes = static_cast<const T*>(sorted.data) + (step - 1) * stride;
    LAZULI_KEEP_LOOP
    for (Index at = 0; at < count; ++at) {
      const T element = probes[out[at] * stride];
      const T value = sought[at];
      bool isBefore = orEqual ? element <= value : element < value;
      if (simd::isNaN(value)) [[unlikely]]
        isBefore = orEqual || !simd::isNaN(element);
      out[at] += step & -static_cast<int32_t>(isBefore);
    }
  }
}

}  // namespace

Searcher searcherFor(DType lanes) {
  return withLaneType(lanes, []<typename T>(T) -> Searcher {
    if constexpr (sizeof(T) == 16) {
      return nullptr;
    } else {
      return searchTogether<T>;
    }
  });
}

Index addToBins(void* bins, Index length, const int64_t* indices, const double* weights,
                Index count) {
  Index at = 0;
  for (; at < count && static_cast<uint64_t>(indices[at]) < static_cast<uint64_t>(length); ++at) {
    if (weights == nullptr) {
      ++static_cast<int32_t*>(bins)[indices[at]];
    } else {
      static_cast<double*>(bins)[indices[at]] += weights[at];
    }
  }
  return at;
}

int32_t* appendTruePositions(int32_t* end, const int32_t* limit, const uint8_t* mask, Index first,
                             Index last) {
  for (Index at = first; at < last && end != limit; ++at) {
    *end = static_cast<int32_t>(at);
    end += mask[at];
  }
  return end;
}

}  // namespace lazuli::kernels
