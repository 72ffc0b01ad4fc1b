// Constructors for the primitive nodes, with their shape rules and the meaning of their attributes.
// Arguments are trusted: `ops/` checks and promotes them.
#pragma once

#include "core/base/arithmetic.h"
#include "core/graph/node.h"

namespace lazuli {

Value makeInput(DType dtype, const Shape& shape, std::shared_ptr<Storage> storage);
Value makeSlot(DType dtype, const Shape& shape);

// Rank 0. The bits are an argument of the plan, so changing them does not plan again.
Value makeConstant(DType dtype, uint128_t bits);
uint128_t constantBits(const Node& constant);
// A size as a rank-0 value.
Value makeSize(DType dtype, Dim size);
// The i32 values 0, 1, 2 and so on. They are never stored, so this returns them under a Map.
Value makeIota(Dim count);

// Operands broadcast against each other.
Value makeMap(Opcode opcode, DType dtype, const NodeList& operands);
Value makeCopy(const Value& x);
Value makeCache(const Value& x);

// Reductions drop `axes`, which are ascending and are their attributes. The opcode is what combines
// two elements. An ArgReduce counts positions in row-major order of `axes`. A ScaledSum is a sum of
// f32 or f64 in units of `sumUnit`, so it is finite whenever its terms are. Means are made of it.
Value makeReduce(Kind kind, Opcode opcode, const Value& x, const Axes& axes);
Axes decodeAxes(const Dims& attributes);
// A power of two that is at least `count`.
double sumUnit(int64_t count);

// `x` is contiguous and not narrow. The attribute is the axis.
Value makeScan(Opcode opcode, const Value& x, int axis);

// Writes each part, in order, to its place in a new value, which the parts together cover.
// Attributes: each place's offset and strides. A place has the shape of its part, and all parts
// have the result's rank.
struct Placement {
  Value part;
  Layout place;
};
Value makeAssemble(const Shape& shape, std::span<const Placement> placements);
Layout decodePlace(const Dims& attributes, int index, const Shape& partShape);

// [...batch, m, k] by [...batch, k, n], in any dtypes that convert to `accumulator`. `panels`, if
// there are any, are `b` packed, with shape [...batch, elements].
Value makeMatMul(DType accumulator, const Value& a, const Value& b, const Value& panels);
Value makePack(DType element, const Value& b);

// Orders the last axis of a contiguous value that is not narrow, and keeps the first `count`.
struct SortOptions {
  bool descending;
  bool indices;  // gives positions in place of values

  static SortOptions decode(const Dims& attributes) {
    return {attributes[0] != 0, attributes[1] != 0};
  }
};
Value makeSort(const Value& x, Dim count, SortOptions options);

// How Gather and Scatter address their operand. Each has one index input, i32 or i64, for each
// entry of `indexedAxes`, which moves the start along that axis of the operand.
struct Addressing {
  static constexpr int kNone = -1;

  // For each axis of the gathered result or of the updates, the operand axis it runs along.
  Axes walkedAxes;
  Axes indexedAxes;
  // Gather only: count negative indices from the end and refuse the rest, in place of clamping.
  bool checked = false;

  static Addressing decode(const Dims& attributes);
};

// Each index has the result's shape, by broadcasting.
Value makeGather(const Value& operand, const Values& indices, const Shape& shape,
                 const Addressing& addressing);
// `updates` is contiguous, with the axes that walk nothing first; each index has those axes alone.
// The opcode combines an old element with a new one, or is Copy to replace it.
Value makeScatter(Opcode opcode, const Value& operand, const Value& updates, const Values& indices,
                  const Addressing& addressing);

}  // namespace lazuli
