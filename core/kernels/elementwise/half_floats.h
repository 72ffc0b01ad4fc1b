// Loops between f16 or bf16 as they are stored, and the f32 lanes that they are computed in.
#pragma once

#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

Loop widenHalfLoop(DType dtype);
// These two round to nearest even. The second stays in `lanes`, which may be f64 so that a cast
// from that rounds only once.
Loop narrowHalfLoop(DType dtype);
Loop roundToHalfLoop(DType dtype, DType lanes);

}  // namespace lazuli::kernels
