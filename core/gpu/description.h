// What the GPU's driver is told of a plan and of each run. `js/gpu/plan.ts` is the other side.
//
// The shaders are written there, and not here, because text in the engine is part of every page's
// download.
#pragma once

#include <string>
#include <vector>

#include "core/plan/plan.h"

namespace lazuli {

// As JSON. Each symbolic size is added to `sizes`, and stands as the text of its place there.
std::string describePlan(const Plan& plan, std::vector<Dim>& sizes);

// The value of each of `sizes`, or NaN; eight numbers for each argument; and each offset.
void appendFacts(std::vector<double>& facts, const std::vector<Dim>& sizes,
                 const PlanInputs& inputs);

}  // namespace lazuli
