// Finds the plan of an earlier graph with the same structure.
#pragma once

#include "core/runtime/compiled_plan.h"

namespace lazuli {

// One for just these sizes.
std::shared_ptr<CompiledPlan> exactPlanFor(const Trace& trace);

// For a graph without symbols. If its sizes keep changing, the plan has symbols for them, and
// `sizes` binds those.
std::shared_ptr<CompiledPlan> planFor(const Trace& trace, Bindings& sizes);

void clearPlanCache();

}  // namespace lazuli
