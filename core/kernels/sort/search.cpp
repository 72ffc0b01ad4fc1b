#include "core/kernels/sort/search.h"

#include <algorithm>

#include "core/kernels/elementwise/convert.h"
#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/simd/vector_math.h"
#include "core/kernels/sort/sort_keys.h"

namespace lazuli::kernels {
namespace {

template <typename T>
void fetchProbes(void* out, const SortedVector& sorted, const int32_t* starts, Index ahead,
                 Index count) {
  const Index stride = sorted.stride;
  const T* probes = static_cast<const T*>(sorted.data) + ahead * stride;
  for (Index at = 0; at < count; ++at) static_cast<T*>(out)[at] = probes[starts[at] * stride];
}

void fetchProbes(void* out, const SortedVector& sorted, const int32_t* starts, Index ahead,
                 Index count) {
  (bytesOf(sorted.lanes) == 8 ? fetchProbes<uint64_t> : fetchProbes<uint32_t>)(out, sorted, starts,
                                                                               ahead, count);
}

// With room for the loops to read past the end.
using Batch = uint64_t[kSearchBatch + 16];

[[gnu::noinline]] const double* asDoubles(Batch room, const void* values, Index count,
                                          DType lanes) {
  for (const Loop loop : castLoops(lanes, DType::F64)) {
    loop(room, values, values, values, count);
    values = room;
  }
  return static_cast<const double*>(values);
}

// NaN goes in the first cell. A range that is not finite makes everything NaN or 0.
[[gnu::noinline]] void findCells(int32_t* out, const SearchGrid& grid, const double* values,
                                 Index count) {
  using V = simd::Four<double>;
  const V origin = grid.origin;
  const V scale = grid.scale;
  const V last = grid.cells - 1;
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    const V cell = simd::atMost(simd::atLeast(V{}, (loadAt<V>(values, at) - origin) * scale), last);
    return simd::lowWords(cell + simd::constant<V, simd::kIntegerHolder>());
  });
}

}  // namespace

[[gnu::cold]] void layGrid(SearchGrid& grid, const SortedVector& sorted, Index cells) {
  Batch elements = {};
  Batch room = {};
  int32_t places[kSearchBatch] = {0, static_cast<int32_t>(sorted.length - 1)};
  fetchProbes(elements, sorted, places, 0, 2);
  const double* ends = asDoubles(room, elements, 2, sorted.lanes);
  grid = {ends[0], static_cast<double>(cells - 1) / (ends[1] - ends[0]), cells, 0};
  int32_t* const starts = grid.starts();
  std::fill_n(starts, cells, 0);
  for (Index first = 0; first < sorted.length; first += kSearchBatch) {
    const Index count = std::min(kSearchBatch, sorted.length - first);
    countUp(places, count, first);
    fetchProbes(elements, sorted, places, 0, count);
    findCells(places, grid, asDoubles(room, elements, count, sorted.lanes), count);
    for (Index at = 0; at < count; ++at)
      grid.fullest = std::max<Index>(grid.fullest, ++starts[places[at]]);
  }
  // Every search takes in `fullest` elements, so the last ones start early.
  for (Index cell = 0, before = 0; cell < cells; ++cell)
    before += std::exchange(starts[cell], std::min(before, sorted.length - grid.fullest));
}

// The binary searches go a level at a time. Their loads then overlap, and their comparisons are
// vectors, with no branch to mispredict.
void searchSorted(int32_t* out, const SortedVector& sorted, const SearchGrid* grid,
                  const void* values, Index count, bool orEqual) {
  using simd::I32;
  Batch probes = {};
  alignas(16) int32_t flags[kSearchBatch] = {};
  alignas(16) int32_t starts[kSearchBatch] = {};
  const Loop compare = loopFor(orEqual ? Opcode::LessEqual : Opcode::Less, sorted.lanes);
  if (grid != nullptr) {
    findCells(flags, *grid, asDoubles(probes, values, count, sorted.lanes), count);
    fetchProbes(starts, {DType::I32, grid->starts(), grid->cells, 1}, flags, 0, count);
  }
  // Each answer is at most `left` past its start.
  for (Index left = grid == nullptr ? sorted.length : grid->fullest; left > 0; left /= 2) {
    const auto step = static_cast<int32_t>(left - left / 2);
    fetchProbes(probes, sorted, starts, step - 1, count);
    compare(flags, probes, values, values, count);
    for (Index at = 0; at < count; at += 4)
      simd::store(starts + at,
                  simd::load<I32>(starts + at) + (-simd::load<I32>(flags + at) & step));
  }
  std::copy_n(starts, count, out);
  if (!isFloat(sorted.lanes)) return;

  // NaN is the largest value, so it goes at the end, or else just after infinity.
  loopFor(Opcode::NotEqual, sorted.lanes)(flags, values, values, values, count);
  if (flags[0] == 0 && areAllSame(flags, count, 4)) return;
  auto place = static_cast<int32_t>(sorted.length);
  if (!orEqual) {
    probes[0] = bytesOf(sorted.lanes) == 8 ? simd::as<uint64_t>(double{INFINITY})
                                           : simd::as<uint32_t>(INFINITY);
    searchSorted(&place, sorted, nullptr, probes, 1, true);
  }
  for (Index at = 0; at < count; ++at) out[at] = flags[at] != 0 ? place : out[at];
}

template <typename T>
Index addToBins(void* bins, Index length, const T* indices, const double* weights, Index count) {
  Index at = 0;
  for (; at < count && static_cast<Wrapping<T>>(indices[at]) < static_cast<Wrapping<T>>(length);
       ++at) {
    if (weights == nullptr) {
      ++static_cast<int32_t*>(bins)[indices[at]];
    } else {
      static_cast<double*>(bins)[indices[at]] += weights[at];
    }
  }
  return at;
}

template Index addToBins(void*, Index, const int32_t*, const double*, Index);
template Index addToBins(void*, Index, const int64_t*, const double*, Index);

namespace {

// A bit for each of the next 32 bools, or of `count` if that is fewer, that is `wanted`.
LAZULI_INLINE uint32_t matchesIn(const uint8_t* bools, Index count, bool wanted) {
  const auto matches = [&](Index at) {
    return simd::laneBits(loadAt<simd::Bytes>(bools, at) == static_cast<uint8_t>(wanted)) << at;
  };
  return (matches(0) | matches(16)) & (count < 32 ? (1U << count) - 1 : ~0U);
}

}  // namespace

bool containsBool(const uint8_t* bools, Index count, bool wanted) {
  for (Index at = 0; at < count; at += 32) {
    if (matchesIn(bools + at, count - at, wanted) != 0) return true;
  }
  return false;
}

int32_t* appendTruePositions(int32_t* end, const int32_t* limit, const uint8_t* mask, Index first,
                             Index last) {
  for (Index at = first; at < last; at += 32) {
    for (uint32_t left = matchesIn(mask + at, last - at, true); left != 0 && end != limit;
         left &= left - 1)
      *end++ = static_cast<int32_t>(at + std::countr_zero(left));
  }
  return end;
}

}  // namespace lazuli::kernels
