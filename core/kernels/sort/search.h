// Finding and counting positions.
#pragma once

#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

struct SortedVector {
  DType lanes;
  const void* data;
  Index length;
  Index stride;
};

inline constexpr Index kSearchBatch = 256;

// Writes, for each of at most kSearchBatch values, how many elements are less than it, or no
// greater if `orEqual`. NaN is the largest value.
void searchSorted(int32_t* out, const SortedVector& sorted, const void* values, Index count,
                  bool orEqual);

// Adds each weight to the f64 bin at its index, or 1 to the i32 bin if `weights` is null. It stops
// at an index outside `length`, and returns how many it has added.
Index addToBins(void* bins, Index length, const int64_t* indices, const double* weights,
                Index count);

// Appends the positions from `first` up to `last` where `mask` is set, and returns the new end. It
// writes nothing from `limit` on.
int32_t* appendTruePositions(int32_t* end, const int32_t* limit, const uint8_t* mask, Index first,
                             Index last);

}  // namespace lazuli::kernels
