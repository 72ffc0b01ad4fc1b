// Stable sorting and selection, on unsigned keys that order as the values do.
#pragma once

#include <algorithm>

#include "core/kernels/loop.h"

namespace lazuli::kernels {

// `Key` is uint32_t or uint64_t, the width of the values.
template <typename Key>
struct Sorter {
  // Keys, with their first positions if those are wanted.
  struct Items {
    Key* keys;
    int32_t* positions;

    Items operator+(Index offset) const {
      return {keys + offset, positions == nullptr ? nullptr : positions + offset};
    }
  };

  // Cuts the keys' range into kSlices equal slices, of which the outer two also take the outliers.
  // The widest gap is left out: between floats of both signs, it is most of the range.
  struct Slicing {
    Key least;
    Key gapStart;
    Key gapEnd;
    Key greatest;
    int shift;
  };
  static constexpr Index kSlices = 4096;

  DTypeKind kind;
  bool descending;

  // NaN is the largest value, and -0 has the key of 0. Positions count from `first`.
  void encode(Items to, const Key* values, Index count, Index first) const;
  void decode(Key* values, const Key* keys, Index count) const;
  // Gives the zeros among the first `kept` sorted values back their signs, in their first order.
  void restoreZeros(Key* sorted, Index kept, const Key* values, Index count) const;

  // The first pass over a long row, which threads share. It deals the items out into buckets, each
  // a run of slices that is small enough to sort in cache.
  Slicing sliceRange(const Key* values, Index count) const;
  void countSlices(uint32_t* counts, const Key* values, Index count, const Slicing& slicing) const;
  // `next` begins as the first place in each bucket, and is used up.
  void deal(Items to, uint32_t* next, const uint16_t* bucketOfSlice, const Key* values, Index count,
            Index first, const Slicing& slicing) const;

  static constexpr Index kLongestRanked = 20;
  // Writes the first `kept` of each row's order, for rows of up to that length: their positions if
  // `results` has those, and otherwise the values themselves.
  void sortTinyRows(Items results, Index kept, const Key* values, Index rows, Index length) const;

  // Sorts `items` with `spare` as working room, and returns whichever holds the result.
  static Items sort(Items items, Items spare, Index count);

  // The room that `select` needs in each of `items` and `spare`.
  static Index selectionRoom(Index kept) { return kept + std::max<Index>(kept, 24) + 32; }
  // Finds the first `kept` of the sorted order, at least one, in one pass over the values.
  Items select(Items items, Items spare, Index kept, const Key* values, Index count,
               Index first) const;
};

extern template struct Sorter<uint32_t>;
extern template struct Sorter<uint64_t>;

}  // namespace lazuli::kernels
