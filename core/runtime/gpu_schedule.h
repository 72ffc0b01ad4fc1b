// What JavaScript must do on the GPU for one run, as JSON. `js/gpu/schedule.ts` has its shape.
#pragma once

#include <string>

#include "core/runtime/placement.h"
#include "core/runtime/run.h"

namespace lazuli {

std::string scheduleForGpu(const Run& run, DeviceChoice choice);

}  // namespace lazuli
