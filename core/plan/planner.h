// Turns a graph into a plan.
#pragma once

#include "core/plan/plan.h"
#include "core/plan/trace.h"

namespace lazuli {

Plan makePlan(const Trace& trace);

}  // namespace lazuli
