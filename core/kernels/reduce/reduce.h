// Reductions of contiguous runs.
//
// Every reduction combines its elements in one order, whatever their layout, what is fused before
// it or how many threads share it. The elements are cut into spans of kSpan. Within a span, element
// i belongs to strand i % kStrands, and each strand is combined in order. The strands of all spans
// are then the leaves of one binary tree, which is full but for its missing last leaves. So any
// aligned power-of-two number of spans can be reduced apart.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

inline constexpr Index kStrands = 16;
inline constexpr Index kSpan = 256;
inline constexpr Index kLongestRun = 1 << 16;

// Reduces each of `rows` consecutive runs of `length` elements, from 1 to kLongestRun.
using RowReducer = void (*)(void* out, const void* values, Index rows, Index length);
RowReducer rowReducerFor(Opcode opcode, DType lanes);

// Combines kFoldRows rows of `count` elements, in order, onto `sums`, or into them if `isFirst`.
// It writes whole vectors.
inline constexpr int kFoldRows = 4;
using RowFolder = void (*)(void* sums, const std::byte* const* rows, Index count, bool isFirst);
RowFolder rowFolderFor(Opcode opcode, DType lanes);

// Writes the result of reducing no elements, in the lanes of `dtype`.
void writeEmptyResult(void* out, Opcode opcode, DType dtype);

// The running result of an arg reduction is a value and its position. A position of -1 means that
// nothing has been seen. The first NaN wins, or else the first extreme.
struct ArgReducer {
  // Updates `rows` results, each from its own run, whose first element is at position `first`.
  void (*alongRows)(void* best, int32_t* positions, const void* values, Index rows, Index length,
                    int32_t first);
  // Updates `count` results, each from one value at `position`. Works on whole vectors.
  void (*acrossRow)(void* best, int32_t* positions, const void* values, Index count,
                    int32_t position);
};
ArgReducer argReducerFor(Opcode opcode, DType lanes);

}  // namespace lazuli::kernels
