// The primitives that move elements to other places.
#pragma once

#include <span>

#include "core/base/opcode.h"
#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {

// How Gather and Scatter address their operand. Each has one index input, i32 or i64, for each
// entry of `indexedAxes`, which moves the start along that axis of the operand.
struct Addressing {
  static constexpr int kNone = -1;

  // For each axis of the gathered result or of the updates, the operand axis it runs along.
  Axes walkedAxes;
  Axes indexedAxes;
  // Gather only: count negative indices from the end and refuse the rest, in place of clamping.
  bool checked = false;
  LAZULI_FIELDS(walkedAxes, indexedAxes, checked)
};

namespace prim {

// Writes each input, in order, to its place in a new value, which they together cover. All have the
// result's rank.
struct Assemble {
  struct Place {
    Offset offset;
    Dims strides;
    LAZULI_FIELDS(offset, strides)
  };

  std::vector<Place> places;
  LAZULI_FIELDS(places)
};

// Inputs: the operand, then the indices, each broadcast to the result's shape.
struct Gather {
  Addressing addressing;
  LAZULI_FIELDS(addressing)
};

// Inputs: the operand, the updates, then the indices. The updates are contiguous, with the axes
// that walk nothing first; each index has those axes alone.
struct Scatter {
  // Of an old element and a new one, or Copy to replace it.
  Opcode combiner;
  Addressing addressing;
  LAZULI_FIELDS(combiner, addressing)
};

}  // namespace prim

// A value, and where it goes in a larger one.
struct Part {
  Value value;
  Layout place;
  bool offsetVaries = false;
};

Value makeAssemble(const Shape& shape, std::span<const Part> parts);
Part partOf(const Node& assemble, int input);
// Whether its first input is the whole, and the others are written over that.
bool startsFromWhole(const Node& assemble);

Value makeGather(const Value& operand, const Values& indices, const Shape& shape,
                 const Addressing& addressing);
Value makeScatter(Opcode combiner, const Value& operand, const Value& updates,
                  const Values& indices, const Addressing& addressing);

}  // namespace lazuli
