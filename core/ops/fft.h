// Discrete Fourier transforms. A complex value has a last axis of size 2.
#pragma once

#include <optional>

#include "core/graph/node.h"

namespace lazuli::ops {

Value fourier(const Value& x, bool isInverse, bool isReal, int64_t axis, std::optional<Dim> n);

}  // namespace lazuli::ops
