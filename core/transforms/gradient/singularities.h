// Where a gradient that computes as 0 times infinity is known to be 0.
//
// A zero can be exact, because a selection left the element out, or it can be what remains of a
// slope that underflowed. Only the first may hide an infinite or NaN factor. So beside its gradient
// a value has a reach, of its own shape and dtype: positive at the elements that the loss is
// computed from, and 0 at the rest. An absent reach is positive everywhere. That of a complex
// value is in its real part.
#pragma once

#include "core/graph/node.h"

namespace lazuli::autodiff {

// Whether the node's rule multiplies by something that may be infinite or NaN.
bool hasUnboundedSlope(const Node& node);

// The reach of an input, in the shape that `inputGradient` has. `isMasked` says that the node is a
// product whose other factor is held constant, so that the zeros of that select too.
Value inputReach(const Value& node, const Value& reach, int input, bool isMasked);

// Whether the node is a root, which has an infinite slope at 0.
bool mayBeRoot(const Node& node);

// A distance has the gradient 0 at 0, as `abs` does. Beneath a root, these two keep its infinite
// slope from meeting a square of zero: the first in the node's gradient, the second in an input's.
Value withoutZeroNorms(const Value& node, const Value& g);
Value withoutZeroSquares(const Value& node, const Value& term);

}  // namespace lazuli::autodiff
