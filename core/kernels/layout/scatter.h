// Scatters of single elements, for which a call to a loop would cost more than the element does.
#pragma once

#include "core/base/opcode.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// Applies each update, in order, at its place in `target`, unless that is negative.
using ElementScatter = void (*)(void* target, const int32_t* places, const void* updates,
                                Index count);
// Null for all but the common cases: setting and adding, in 4 or 8 bytes.
ElementScatter elementScatterFor(Opcode opcode, DType dtype);

// Adds in `totals`, and writes each total rounded. If it `starts`, it only sets the totals at the
// places to what `rounded` holds there.
void scatterToTotals(float* rounded, double* totals, const int32_t* places, const float* updates,
                     Index count, bool starts);

}  // namespace lazuli::kernels
