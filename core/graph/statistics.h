// Constructors for the Random and Search nodes. As in `primitives.h`, arguments are trusted.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

// The attribute of a Random node.
enum class Distribution : uint8_t { UpTo, Uniform, Normal };

// `draw` is a u128 constant with the seed below the call's number, and `largest` a u64 constant
// that bounds UpTo. As inputs they are arguments of the plan. `dtype` is u32, u64, f32 or f64.
inline Value makeRandom(Distribution distribution, DType dtype, const Shape& shape,
                        const Value& draw, const Value& largest) {
  return makeNode(Kind::Random, dtype, shape, {draw.get(), largest.get()},
                  {static_cast<int>(distribution)});
}

// A Search node finds or counts positions, and its opcode says how.

// For each of the contiguous `values`, how many elements of the sorted vector are Less, or
// LessEqual. Both have one dtype, which is not narrow.
inline Value makeSortedSearch(Opcode opcode, const Value& sorted, const Value& values) {
  return makeNode(Kind::Search, DType::I32, values.shape(), {sorted.get(), values.get()}, {},
                  opcode);
}

// Add: how often each index occurs in an i32 or i64 vector, or the sums of its contiguous f64
// `weights` if there are any.
inline Value makeBinCount(const Value& indices, const Value& weights, Dim length) {
  NodeList inputs{indices.get()};
  if (weights) inputs.push_back(weights.get());
  return makeNode(Kind::Search, weights ? DType::F64 : DType::I32, {length}, inputs, {},
                  Opcode::Add);
}

// Where: the row-major positions at which a contiguous bool is true, of which there are `count`.
inline Value makeTruePositions(const Value& mask, Dim count) {
  return makeNode(Kind::Search, DType::I32, {count}, {mask.get()}, {}, Opcode::Where);
}

// And: an i32 zero, which fails the run unless all of a contiguous bool is true. It is how an
// operation checks the contents of an argument. The attribute says what was required.
enum class Requirement : uint8_t { QuantileInRange, EdgesAscend, Sorted, CountFits, MagnitudeFits };
inline Value makeCheck(Requirement requirement, const Value& holds) {
  return makeNode(Kind::Search, DType::I32, {}, {holds.get()}, {static_cast<int>(requirement)},
                  Opcode::And);
}

}  // namespace lazuli
