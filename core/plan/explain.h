// A plan as JSON, for `explain()`.
#pragma once

#include <string>

#include "core/plan/plan.h"

namespace lazuli {

struct StepPlace {
  bool onGpu;
  std::string why;
};

// An array with { ops, shape, dtype, buffer, device, why } for each step. Steps that write to the
// same memory have the same buffer number.
std::string explain(const Plan& plan, const std::vector<StepPlace>& places);

}  // namespace lazuli
