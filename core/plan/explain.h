// A plan as JSON, for `explain()`.
#pragma once

#include <string>

#include "core/plan/plan.h"

namespace lazuli {

// An array with an object for each step, or for each selection that the CPU runs as one. They have
// the fields of `PlanStep` in js/engine/plan.ts, but for `why` its place in the plan and no
// `device`. `onGpu` and `milliseconds` have an entry for each step, or none.
std::string explain(const Plan& plan, const Integers& onGpu,
                    const std::vector<double>& milliseconds);

}  // namespace lazuli
