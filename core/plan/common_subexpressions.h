// Finds the nodes that compute the same values, so that a plan computes them once.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

// Gives each duplicate the position of its first copy, and drops from `order` all that is then
// unread. The graph itself stays as it is, since two equal values have their own gradients.
//
// Only costly nodes merge. Sharing a cheap one would store it, which is slower than computing it
// again, and a plan would come to depend on which scalars happen to be equal.
void mergeCommonSubexpressions(std::span<const Value> roots, std::vector<Node*>& order);

}  // namespace lazuli
