// Stable sorting, on unsigned keys that order as the values do.
#pragma once

#include <algorithm>

#include "core/kernels/simd/loop.h"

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

  DTypeKind kind;
  bool descending;

  // NaN is the largest value, and -0 has the key of 0. Positions count from `first`.
  void encode(Items to, const Key* values, Index count, Index first) const;
  void decode(Key* values, const Key* keys, Index count) const;
  // Gives the zeros among the first `kept` sorted values back their signs, in their first order.
  void restoreZeros(Key* sorted, Index kept, const Key* values, Index count) const;

  static constexpr Index kLongestRanked = 20;
  // Writes the first `kept` of each row's order, for rows of up to that length: their positions if
  // `results` has those, and otherwise the values themselves.
  void sortTinyRows(Items results, Index kept, const Key* values, Index rows, Index length) const;

  // Sorts `items` with `spare` as working room, and returns whichever holds the result.
  static Items sort(Items items, Items spare, Index count);
};

extern template struct Sorter<uint32_t>;
extern template struct Sorter<uint64_t>;

}  // namespace lazuli::kernels
