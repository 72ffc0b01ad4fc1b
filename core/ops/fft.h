// Discrete Fourier transforms along one axis.
#pragma once

#include <optional>

#include "core/graph/node.h"

namespace lazuli::ops {

// It fills in the axis and the length of `transform`.
Value fourier(const Value& x, prim::Fft transform, int64_t axis, std::optional<Dim> n);

}  // namespace lazuli::ops
