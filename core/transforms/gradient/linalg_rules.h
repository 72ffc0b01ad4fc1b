// Gradient rules for solvers, decompositions and Fourier transforms.
#pragma once

#include "core/graph/node.h"

namespace lazuli::autodiff {

Value solverGradient(const Value& node, const Value& gradient, int input);
Value decompositionGradient(const Value& node, const Values& gradients);
Value fftGradient(const Value& node, const Value& gradient);

}  // namespace lazuli::autodiff
