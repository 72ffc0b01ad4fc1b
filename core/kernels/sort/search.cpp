#include "core/kernels/sort/search.h"

#include <algorithm>

#include "core/kernels/elementwise/elementwise.h"

namespace lazuli::kernels {
namespace {

template <typename T>
void fetchProbes(void* out, const SortedVector& sorted, const int32_t* starts, Index ahead,
                 Index count) {
  const Index stride = sorted.stride;
  const T* probes = static_cast<const T*>(sorted.data) + ahead * stride;
  for (Index at = 0; at < count; ++at) static_cast<T*>(out)[at] = probes[starts[at] * stride];
}

}  // namespace

// The binary searches go a level at a time. Their loads then overlap, and their comparisons are
// vectors, with no branch to mispredict.
void searchSorted(int32_t* out, const SortedVector& sorted, const void* values, Index count,
                  bool orEqual) {
  using simd::I32;
  // With room for the loops to read past the end.
  uint64_t probes[kSearchBatch + 16] = {};
  alignas(16) int32_t flags[kSearchBatch] = {};
  alignas(16) int32_t starts[kSearchBatch] = {};
  const Loop compare = loopFor(orEqual ? Opcode::LessEqual : Opcode::Less, sorted.lanes);
  const bool isWide = bytesOf(sorted.lanes) == 8;
  // Each answer is at most `left` past its start.
  for (Index left = sorted.length; left > 0; left /= 2) {
    const auto step = static_cast<int32_t>(left - left / 2);
    (isWide ? fetchProbes<uint64_t> : fetchProbes<uint32_t>)(probes, sorted, starts, step - 1,
                                                             count);
    compare(flags, probes, values, values, count);
    for (Index at = 0; at < count; at += 4)
      simd::store(starts + at,
                  simd::load<I32>(starts + at) + (-simd::load<I32>(flags + at) & step));
  }
  std::copy_n(starts, count, out);
  if (!isFloat(sorted.lanes)) return;

  // NaN is the largest value, so it goes at the end, or else just after infinity.
  loopFor(Opcode::NotEqual, sorted.lanes)(flags, values, values, values, count);
  if (std::find(flags, flags + count, 1) == flags + count) return;
  auto place = static_cast<int32_t>(sorted.length);
  if (!orEqual) {
    probes[0] = isWide ? simd::as<uint64_t>(double{INFINITY}) : simd::as<uint32_t>(INFINITY);
    searchSorted(&place, sorted, probes, 1, true);
  }
  for (Index at = 0; at < count; ++at) out[at] = flags[at] != 0 ? place : out[at];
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
