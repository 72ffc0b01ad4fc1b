// Tells whether a layout reads a box of a row-major value: an evenly spaced run of each axis.
#pragma once

#include "core/base/layout.h"

namespace lazuli {

inline constexpr int kNoBaseAxis = -1;

// If so, `along` has the axis of `base` that each of the layout's axes runs along, or kNoBaseAxis
// where it does not move. Without `knowsOffset`, it says whether some offset would make it a box.
bool isBox(const Layout& layout, const Shape& base, bool knowsOffset, Axes& along);

}  // namespace lazuli
