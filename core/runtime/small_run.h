// Runs a small graph from a tape, with no executable, so that its sizes may change at no cost.
#pragma once

#include <span>

#include "core/graph/node.h"

namespace lazuli {

// Leaves a tensor for each root in `results`, or returns false if the graph needs a plan.
bool runIfSmall(std::span<const Value> roots, Values& results);

// Frees the memory that small runs reuse.
void forgetTape();

}  // namespace lazuli
