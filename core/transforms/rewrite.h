// Copies a graph with some nodes replaced and some symbols bound.
#pragma once

#include <span>
#include <utility>

#include "core/graph/node.h"

namespace lazuli {

// The new value has the old node's dtype, and its shape once the symbols are bound.
struct Replacement {
  Node* old;
  Value value;
};

// Whatever does not change is shared with the original.
Values rewrite(std::span<const Value> roots, std::span<const Replacement> replacements,
               const Bindings& bindings = {});

}  // namespace lazuli
