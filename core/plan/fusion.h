// Decides which nodes are stored, and which are computed inside the pass of a later node.
#pragma once

#include <vector>

#include "core/plan/trace.h"

namespace lazuli {

// For each position in the trace: the position of the stored node whose pass computes it. A stored
// node names itself. Arguments, readings and what nothing reads get kNotComputed.
inline constexpr int kNotComputed = -1;
std::vector<int> assignGroups(const Trace& trace);

// The shape that a fusing node's pass runs over.
const Shape& iterationShape(const Node& node);
bool fusesItsInputs(const Node& node);
// The inputs whose elements it reads. It only waits for the others.
NodeList loadedInputs(const Node& node);
// A product may want only the shape of its second input, whose elements it has in panels.
bool isRead(const Node& node, int input);
// Whether it is a view of a computed value or a slot, and its offset is given at each run.
bool hasOffsetArgument(const Node& input);

// The node whose elements an input reads: itself, or the base of a view.
Node* sourceOf(Node& input);

// The node's layout, less any offset that is given at each run.
Layout plannedLayout(const Node& node);
// The same, as `consumer` reads it over its own iteration shape.
Layout readLayout(const Node& input, const Node& consumer);

}  // namespace lazuli
