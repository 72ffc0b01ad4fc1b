// Each lane is first sorted as a column of its own, which needs no shuffle. The four columns then
// become runs in memory, and are merged in two rounds.
//
// A sequence that falls and then rises still does so with the largest key added at its end. So a
// merge is padded to a power of two, and skips the comparisons that see only padding.
#include "core/kernels/sort/sorting_network.h"

#include <algorithm>

#include "core/kernels/simd/simd.h"

namespace lazuli::kernels {
namespace {

using simd::reversed;
using simd::U32;

constexpr Index kLeafRows = 8;
constexpr Index kMostRows = kLongestNetwork / 4;

template <bool Falls = false>
LAZULI_INLINE void order(U32& first, U32& second) {
  const U32 least = simd::atMost(first, second);
  const U32 greatest = simd::atLeast(first, second);
  first = Falls ? greatest : least;
  second = Falls ? least : greatest;
}

Index paddedRows(Index count) {
  return std::max(kLeafRows, static_cast<Index>(std::bit_ceil(static_cast<size_t>(count))));
}

void pad(U32* rows, Index first, Index last) {
  for (Index at = first; at < last; ++at) rows[at] = ~U32{};
}

template <int Size, bool Falls>
LAZULI_INLINE void mergeInRegisters(U32* group) {
  if constexpr (Size > 1) {
#pragma GCC unroll 8
    for (int i = 0; i < Size / 2; ++i) order<Falls>(group[i], group[i + Size / 2]);
    mergeInRegisters<Size / 2, Falls>(group);
    mergeInRegisters<Size / 2, Falls>(group + Size / 2);
  }
}

// Batcher's odd-even merge of the two sorted halves of `Size` rows that are `Gap` apart.
template <int Size, int Gap, bool Falls>
LAZULI_INLINE void mergeSortedHalves(U32* group) {
  if constexpr (Size == 2) {
    order<Falls>(group[0], group[Gap]);
  } else {
    mergeSortedHalves<Size / 2, 2 * Gap, Falls>(group);
    mergeSortedHalves<Size / 2, 2 * Gap, Falls>(group + Gap);
#pragma GCC unroll 8
    for (int i = 1; i + 1 < Size; i += 2) order<Falls>(group[i * Gap], group[(i + 1) * Gap]);
  }
}

template <int Size, bool Falls>
LAZULI_INLINE void sortInRegisters(U32* group) {
  if constexpr (Size > 1) {
    sortInRegisters<Size / 2, Falls>(group);
    sortInRegisters<Size / 2, Falls>(group + Size / 2);
    mergeSortedHalves<Size, 1, Falls>(group);
  }
}

// Runs `Network` on every group of `Size` rows that are `gap` apart.
template <int Size, void (*Network)(U32*)>
LAZULI_INLINE void onGroups(U32* rows, Index count, Index gap) {
  const Index span = (Size - 1) * gap;
  Index at = 0;
  do {
    U32 group[Size];
#pragma GCC unroll 16
    for (int i = 0; i < Size; ++i) group[i] = (rows + at)[i * gap];
    Network(group);
#pragma GCC unroll 16
    for (int i = 0; i < Size; ++i) (rows + at)[i * gap] = group[i];
    at = (at + span + 1) & ~span;
  } while (at < count);
}

// Sorts each column, which must be bitonic. Only a power of two of rows can fall. The widest groups
// have constant gaps, since their addresses would not fit the registers.
template <bool Falls>
[[gnu::noinline]] void mergeColumns(U32* rows, Index count) {
  const Index padded = paddedRows(count);
  const int spareStages = std::countr_zero(static_cast<size_t>(padded / kLeafRows)) % 3;
  if (spareStages == 1) onGroups<2, mergeInRegisters<2, Falls>>(rows, count, padded / 2);
  if (spareStages == 2) onGroups<4, mergeInRegisters<4, Falls>>(rows, count, padded / 4);
  if (padded >= 64 * kLeafRows) onGroups<8, mergeInRegisters<8, Falls>>(rows, count, 8 * kLeafRows);
  if (padded >= 8 * kLeafRows) onGroups<8, mergeInRegisters<8, Falls>>(rows, count, kLeafRows);
  onGroups<kLeafRows, mergeInRegisters<kLeafRows, Falls>>(rows, count, 1);
}
static_assert(kMostRows < 512 * kLeafRows);

// Blocks fall and rise in turn, but for the last, which may be short and so always rises.
void sortColumns(U32* rows, Index count) {
  const auto falls = [&](Index at, Index size) { return (at & size) == 0 && at + size < count; };
  for (Index at = 0; at < count; at += kLeafRows) {
    falls(at, kLeafRows) ? onGroups<kLeafRows, sortInRegisters<kLeafRows, true>>(rows + at, 1, 1)
                         : onGroups<kLeafRows, sortInRegisters<kLeafRows, false>>(rows + at, 1, 1);
  }
  for (Index size = 2 * kLeafRows; size / 2 < count; size *= 2) {
    for (Index at = 0; at + size / 2 < count; at += size) {
      falls(at, size) ? mergeColumns<true>(rows + at, size)
                      : mergeColumns<false>(rows + at, std::min(size, count - at));
    }
  }
}

LAZULI_INLINE void zip(U32& a, U32& b) {
  const U32 low = simd::interleave<false>(a, b);
  b = simd::interleave<true>(a, b);
  a = low;
}

// Each of `left` and `right` gets one column falling, and then another rising.
void layColumnsOut(U32* left, U32* right, const U32* rows, Index count) {
  const Index run = count / 4;
  for (Index at = 0; at < run; ++at, rows += 4) {
    U32 square[] = {rows[0], rows[1], rows[2], rows[3]};
    zip(square[0], square[2]);
    zip(square[1], square[3]);
    zip(square[0], square[1]);
    zip(square[2], square[3]);
    left[run - 1 - at] = reversed(square[0]);
    left[run + at] = square[1];
    right[run - 1 - at] = reversed(square[2]);
    right[run + at] = square[3];
  }
}

// Sorts an even number of vectors whose keys, in memory order, fall and then rise.
[[gnu::noinline]] void mergeRun(U32* to, U32* run, Index count, bool falls) {
  pad(run, count, paddedRows(count));
  mergeColumns<false>(run, count);
  for (Index at = 0; at < count; at += 2) {
    // Each zip lines up lanes half as far apart as the one before, and the third restores them.
    U32 a = run[at];
    U32 b = run[at + 1];
    zip(a, b);
    order(a, b);
    zip(a, b);
    order(a, b);
    zip(a, b);
    if (falls) {
      to[count - 1 - at] = reversed(a);
      to[count - 2 - at] = reversed(b);
    } else {
      to[at] = a;
      to[at + 1] = b;
    }
  }
}

}  // namespace

void sortByNetwork(uint32_t* keys, Index count) {
  U32 rows[kMostRows];
  U32 halves[kMostRows];
  const auto rowCount = static_cast<Index>(roundUp(ceilDiv(count, 4), kLeafRows));
  pad(rows, count / 4, paddedRows(rowCount));
  std::memcpy(rows, keys, count * sizeof(uint32_t));
  sortColumns(rows, rowCount);

  const Index half = rowCount / 2;
  U32* const right = halves + paddedRows(half);
  layColumnsOut(halves, right, rows, rowCount);
  mergeRun(rows, halves, half, true);
  mergeRun(rows + half, right, half, false);
  mergeRun(rows, rows, rowCount, false);
  std::memcpy(keys, rows, count * sizeof(uint32_t));
}

}  // namespace lazuli::kernels
