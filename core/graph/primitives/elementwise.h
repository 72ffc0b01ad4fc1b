// The primitives whose every element depends on the same element of their inputs.
#pragma once

#include "core/base/opcode.h"
#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// Its operands broadcast against each other.
struct Map {
  Opcode opcode;
  LAZULI_FIELDS(opcode)
};

// Inputs: a float and a zero. It is their maximum, but its gradient at a tie is 0 and not shared.
struct Relu {};

// Its first input, once its second, a Check, has passed.
struct After {};

// Its input, which the first run leaves in the node's storage. The node then becomes an Input.
struct Cache {};

}  // namespace prim

Value makeMap(Opcode opcode, DType dtype, const NodeList& operands);
Value makeCopy(const Value& x);
Value makeRelu(const Value& x);
Value makeAfter(const Value& x, const Value& check);
Value makeCache(const Value& x);

bool isMap(const Node& node, Opcode opcode);

}  // namespace lazuli
