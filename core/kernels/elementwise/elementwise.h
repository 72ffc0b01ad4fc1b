// Finds the loop for an opcode.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// `lanes` is the type of the operands; for Where, of the last two. A bool is an i32 lane of 0 or 1.
// Casts are in `convert.h`.
Loop loopFor(Opcode opcode, DType lanes);

// The part of `loopFor` that is in `float_functions.cpp`.
Loop floatFunctionLoop(Opcode opcode, DType lanes);

// Whether these loops were compiled with fused multiply-adds.
bool usesRelaxedSimd();

}  // namespace lazuli::kernels
