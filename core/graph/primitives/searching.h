// The primitives that order elements, or find or count their positions.
#pragma once

#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// Orders the last axis of a contiguous value that is not narrow, and keeps its first elements.
struct Sort {
  bool descending;
  bool givesIndices;
  // Only the middle one or two elements and the last are sure to be written.
  bool isForMedian = false;
  LAZULI_FIELDS(descending, givesIndices, isForMedian)
};

// Inputs: a sorted vector and contiguous values, of one dtype that is not narrow. For each value,
// it gives how many of the vector's elements are less.
struct SortedSearch {
  bool countsEquals;
  LAZULI_FIELDS(countsEquals)
};

// How often each index occurs in a contiguous i32 or i64 vector. With a second input, of contiguous
// f64 weights, it gives their sums.
struct BinCount {};

// The row-major positions at which a contiguous bool is true.
struct TruePositions {};

}  // namespace prim

Value makeSort(const prim::Sort& sort, const Value& x, Dim count);
Value makeSortedSearch(const prim::SortedSearch& search, const Value& sorted, const Value& values);
Value makeBinCount(const Value& indices, const Value& weights, Dim length);
Value makeTruePositions(const Value& mask, Dim count);

}  // namespace lazuli
