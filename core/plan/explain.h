// A plan as JSON, for `explain()`.
#pragma once

#include <string>

#include "core/plan/plan.h"

namespace lazuli {

struct StepPlace {
  bool onGpu;
  std::string why;
  double milliseconds = -1;  // if it has been timed
};

// An array with an object for each step, or for each selection that the CPU runs as one, whose
// fields `PlanStep` in js/engine/plan.ts describes.
std::string explain(const Plan& plan, const std::vector<StepPlace>& places);

}  // namespace lazuli
