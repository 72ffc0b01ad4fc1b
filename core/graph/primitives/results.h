// Nodes with several results. Such a node is no value itself, and only its Results read it.
#pragma once

#include <span>

#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {

struct ResultType {
  DType dtype;
  Shape shape;
  LAZULI_FIELDS(dtype, shape)
};

namespace prim {

struct Result {
  int index;
  LAZULI_FIELDS(index)
};

}  // namespace prim

// Empty for a node with one result. A primitive that has several keeps them in a field `results`.
std::span<const ResultType> resultTypesOf(const Node& node);
Values resultsOf(const Value& node);

}  // namespace lazuli
