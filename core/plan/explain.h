// A plan as JSON, for `explain()`.
#pragma once

#include <string>

#include "core/plan/plan.h"

namespace lazuli {

// An array with { ops, shape, dtype, buffer } for each step. Steps that write to the same memory
// have the same buffer number.
std::string explain(const Plan& plan);

}  // namespace lazuli
