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

// Cuts a sorted vector's range into equal cells. A value's cell comes from steps that never
// decrease, so however they round, only the elements in that cell need comparing with it.
struct SearchGrid {
  double origin;
  double scale;
  Index cells;
  Index fullest;  // the most elements in one cell

  // After it in memory, for each cell, how many elements lie in those before.
  static int64_t bytesFor(Index cells) { return sizeof(SearchGrid) + int64_t{4} * cells; }
  int32_t* starts() { return reinterpret_cast<int32_t*>(this + 1); }
  const int32_t* starts() const { return reinterpret_cast<const int32_t*>(this + 1); }
};

// The vector is not empty.
void layGrid(SearchGrid& grid, const SortedVector& sorted, Index cells);

inline constexpr Index kSearchBatch = 256;

// Writes, for each of at most kSearchBatch values, how many elements are less than it, or no
// greater if `orEqual`. NaN is the largest value. The grid may be null.
void searchSorted(int32_t* out, const SortedVector& sorted, const SearchGrid* grid,
                  const void* values, Index count, bool orEqual);

// Adds each weight to the f64 bin at its index, or 1 to the i32 bin if `weights` is null. It stops
// at an index outside `length`, and returns how many it has added.
template <typename T>
Index addToBins(void* bins, Index length, const T* indices, const double* weights, Index count);

// Whether any of `count` bools is `wanted`.
bool containsBool(const uint8_t* bools, Index count, bool wanted);

// Appends the positions from `first` up to `last` where `mask` is set, and returns the new end. It
// writes nothing from `limit` on.
int32_t* appendTruePositions(int32_t* end, const int32_t* limit, const uint8_t* mask, Index first,
                             Index last);

}  // namespace lazuli::kernels
