// The one traversal that every pass uses. It is iterative, since graphs can be very deep.
#pragma once

#include <span>
#include <vector>

#include "core/graph/node.h"

namespace lazuli {

using NodePredicate = bool (*)(const Node&);

// Lists the nodes beneath `roots` once each, inputs first, and sets each one's `position` to its
// place in the list, until the next call. It does not look beneath a node that `isLeaf` accepts.
std::vector<Node*> orderGraph(std::span<const Value> roots, NodePredicate isLeaf = nullptr);

}  // namespace lazuli
