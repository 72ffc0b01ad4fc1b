// The first few of a sorted order, without sorting the rest.
#pragma once

#include "core/kernels/sort/sort.h"

namespace lazuli::kernels {

// One of the best values so far. One that is yet to be found has all its bits set.
struct Leader {
  uint64_t key;
  uint64_t bits;
  int32_t position;
};

// In a heap of `count` leaders, which has the worst first.
void replaceWorst(Leader* heap, Index count, Leader leader);

template <typename Key>
struct TopK {
  using Items = typename Sorter<Key>::Items;

  Sorter<Key> sorter;

  // The room that `select` needs in each of `items` and `spare`.
  static Index room(Index kept) { return kept + std::max<Index>(kept, 24) + 32; }
  // Finds the first `kept` of the sorted order, at least one, in one pass over the values.
  Items select(Items items, Items spare, Index kept, const Key* values, Index count,
               Index first) const;
  // Keeps the same few in a heap, for a row that comes in pieces and in any order.
  void offer(Leader* heap, Index kept, const Key* values, Index count, Index first) const;
};

extern template struct TopK<uint32_t>;
extern template struct TopK<uint64_t>;

}  // namespace lazuli::kernels
