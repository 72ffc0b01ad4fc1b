// The loops that know how complex values are stored: each real part, then its imaginary one.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// For Complex, Real and Imaginary. `lanes` is the type of the operands.
Loop complexPartsLoop(Opcode opcode, DType lanes);

// Of two c128.
LAZULI_INLINE simd::F64 multiplyComplex(simd::F64 a, simd::F64 b) {
  return a[0] * b + a[1] * simd::F64{-b[1], b[0]};
}

// Takes `factor` times `count` c128 of `from` away from those of `to`.
void subtractComplexMultiple(simd::F64* to, const simd::F64* from, simd::F64 factor, Index count);

}  // namespace lazuli::kernels
