// Loops between storage dtypes and lane types, and casts. Each is null where there is nothing to
// do.
#pragma once

#include "core/base/small_vector.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// From a narrow dtype as it is stored to its lanes, and back. Going back needs no `rewrapLoop`
// first.
Loop widenLoop(DType dtype);
Loop narrowLoop(DType dtype);
// Brings lanes back to what a narrow dtype can hold: wraps integers and rounds floats.
Loop rewrapLoop(DType dtype);

// To apply in order, from the lanes of `from` to those of `to`.
using Loops = SmallVector<Loop, 4>;
Loops castLoops(DType from, DType to);

}  // namespace lazuli::kernels
