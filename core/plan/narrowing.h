// Makes steps compute only the part of their output that a slice keeps.
#pragma once

#include "core/plan/plan.h"

namespace lazuli {

using Reach = prim::View::Reach;
using Reaches = SmallVector<Reach, 16>;

// `reaches` has an entry for each offset that the plan takes. Each step is still a single kernel or
// routine.
void narrowToSlices(Plan& plan, const Reaches& reaches);

}  // namespace lazuli
