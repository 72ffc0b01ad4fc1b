// Powers of floats, within 4 ulp everywhere, with the special cases of C's `pow`.
#pragma once

#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// A `Loop` on floats or doubles.
template <typename T>
void powerLoop(void* out, const void* bases, const void* exponents, const void* unused,
               Index count);

}  // namespace lazuli::kernels
