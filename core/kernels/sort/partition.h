// The first pass of a long sort, which threads share. It partitions the items into buckets, each a
// run of slices that is small enough to sort in cache.
#pragma once

#include "core/kernels/sort/sort.h"

namespace lazuli::kernels {

template <typename Key>
struct Partitioner {
  using Items = typename Sorter<Key>::Items;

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

  Sorter<Key> sorter;

  Slicing sliceRange(const Key* values, Index count) const;
  void countSlices(uint32_t* counts, const Key* values, Index count, const Slicing& slicing) const;
  // `next` begins as the first place in each bucket, and is used up.
  void partition(Items to, uint32_t* next, const uint16_t* bucketOfSlice, const Key* values,
                 Index count, Index first, const Slicing& slicing) const;
};

extern template struct Partitioner<uint32_t>;
extern template struct Partitioner<uint64_t>;

}  // namespace lazuli::kernels
