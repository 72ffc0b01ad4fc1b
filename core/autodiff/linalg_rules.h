// Gradient rules for the Linalg and Fft nodes.
#pragma once

#include "core/graph/node.h"

namespace lazuli::autodiff {

// The gradient with respect to input number `input`, in its shape, given the gradient of `node`.
Value linalgGradient(const Value& node, const Value& gradient, int input);
Value fftGradient(const Value& node, const Value& gradient);

}  // namespace lazuli::autodiff
