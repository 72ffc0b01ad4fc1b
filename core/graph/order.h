// The one traversal that every pass uses. It is iterative, since graphs can be very deep.
#pragma once

#include <span>
#include <vector>

#include "core/graph/node.h"

namespace lazuli {

using NodePredicate = bool (*)(const Node&);

// Lists the nodes beneath `roots` once each, inputs first, and sets each one's `position` to its
// place in the list, until the next call. It does not look beneath a node that `isLeaf` accepts, or
// beneath `leaves`, which it lists first.
std::vector<Node*> orderGraph(std::span<const Value> roots, NodePredicate isLeaf = nullptr,
                              std::span<Node* const> leaves = {});

// Makes an earlier order the latest again.
inline void renumber(const std::vector<Node*>& order) {
  for (size_t position = 0; position < order.size(); ++position)
    order[position]->position = static_cast<int>(position);
}

// Whether `node` is in the latest order. The position of any other is left over from an earlier
// one.
inline bool isInOrder(const Node& node, const std::vector<Node*>& order) {
  const auto position = static_cast<size_t>(node.position);
  return position < order.size() && order[position] == &node;
}

}  // namespace lazuli
