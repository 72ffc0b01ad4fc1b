// Stable sorting and selection, on unsigned keys that order as the values do.
#pragma once

#include <algorithm>

#include "core/kernels/loop.h"

namespace lazuli::kernels {

// `Key` is uint32_t or uint64_t, the width of the values.
template <typename Key>
struct Sorter {
  // The bits in which some keys differ, and so the only ones that a radix sort must look at.
  struct Spread {
    Key least = ~Key{0};
    Key greatest = 0;
    Key anySet = 0;
    Key allSet = ~Key{0};

    void include(const Spread& other);
  };

  struct Digits {
    Key least;
    int lowestBit;
    int bits;
    int passes;

    Digits() = default;
    Digits(const Spread& spread, Index count);
    Index buckets() const { return Index{1} << bits; }
  };

  // Keys, with their first positions if those are wanted.
  struct Items {
    Key* keys;
    int32_t* positions;

    Items operator+(Index offset) const {
      return {keys + offset, positions == nullptr ? nullptr : positions + offset};
    }
  };

  static constexpr int kMaxDigitBits = 11;

  DTypeKind kind;
  bool descending;

  static Spread spreadOf(const Key* keys, Index count);

  // NaN is the largest value, and -0 has the key of 0. Positions count from `first`.
  Spread encode(Items to, const Key* values, Index count, Index first) const;
  void decode(Key* values, const Key* keys, Index count) const;
  // Gives the zeros among the first `kept` sorted values back their signs, in their first order.
  void restoreZeros(Key* sorted, Index kept, const Key* values, Index count) const;

  // One pass of a radix sort, in two halves that threads can share. `starts` begins as the first
  // place for each digit, and is used up.
  static void countDigits(uint32_t* counts, const Key* keys, Index count, const Digits& digits, int pass);
  static void distribute(Items to, uint32_t* starts, Items from, Index count, const Digits& digits, int pass);

  // Sorts `items` with `spare` as working room, and returns whichever holds the result. Both have a
  // vector's room after `count`.
  static Items sort(Items items, Items spare, Index count, const Spread& spread);

  // The room that `select` needs in each of `items` and `spare`.
  static Index selectionRoom(Index kept) { return kept + std::max<Index>(kept, 32) + 8; }
  // Finds the first `kept` of the sorted order, at least one, in one pass over the values.
  Items select(Items items, Items spare, Index kept, const Key* values, Index count, Index first) const;
};

extern template struct Sorter<uint32_t>;
extern template struct Sorter<uint64_t>;

}  // namespace lazuli::kernels
