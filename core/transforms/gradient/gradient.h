// Reverse-mode differentiation, from one graph to another.
#pragma once

#include "core/graph/node.h"

namespace lazuli::autodiff {

// The gradient of a one-element float `loss` with respect to each value.
Values gradients(const Value& loss, const Values& values);
// The same, with nothing for a value that the loss does not vary with.
Values gradientsWhereAny(const Value& loss, const Values& values);

// As a user may hold it: contiguous, a value of its own, and never a run-time number.
Value asResult(const Value& x);

}  // namespace lazuli::autodiff
