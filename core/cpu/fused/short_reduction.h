// A reduction of a few rows, such as a pooling window, as elementwise work on all of them. That is
// one pass, where the reducer would take several for each row.
#pragma once

#include "core/plan/plan.h"

namespace lazuli::cpu {

// Leaves any other kernel as it is. The result has the reducer's bits. Sizes are bound.
void unrollShortReduction(Kernel& kernel, DType result);

}  // namespace lazuli::cpu
