// What JavaScript must do on the GPU for one run, as JSON. `js/gpu/schedule.ts` has its shape.
#pragma once

#include "core/base/json.h"
#include "core/gpu/placement.h"

namespace lazuli {

// A plan's last schedule, and all that it depended on. Writing its shaders again would take as long
// as a small run does.
struct LastSchedule {
  std::string key;
  Json fields = Json::object();
};

// Leaves where each step goes in `places`. If `isTimed`, each step is a submit of its own.
std::string scheduleForGpu(const Plan& plan, const PlanInputs& inputs, DeviceChoice choice,
                           bool isTimed, std::vector<StepPlace>& places, LastSchedule& last);

}  // namespace lazuli
