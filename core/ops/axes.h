// Axes as users write them: possibly negative, possibly wrong.
#pragma once

#include <optional>

#include "core/base/layout.h"

namespace lazuli::ops {

using lazuli::Integers;
// Nothing stands for every axis.
using AxisChoice = std::optional<Integers>;

int resolveAxis(int64_t axis, const Shape& shape);
// A position for a new axis, which may also come after the last.
int resolveNewAxis(int64_t axis, const Shape& shape);
// Keeps their order, and refuses repeats.
Axes resolveAxes(const AxisChoice& axes, const Shape& shape);

Axes firstAxes(int count);

}  // namespace lazuli::ops
