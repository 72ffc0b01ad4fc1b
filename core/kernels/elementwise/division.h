// Python's division: the quotient rounds down, and the remainder has the divisor's sign.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// For FloorDiv or Mod. Null for u128.
Loop divisionLoop(Opcode opcode, DType lanes);

}  // namespace lazuli::kernels
