// Decides which steps of a plan run on the GPU.
#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "core/gpu/wgsl/pass.h"
#include "core/graph/node.h"
#include "core/plan/explain.h"

namespace lazuli {

// The GPU in use, as JavaScript has measured it. Costs are in milliseconds.
struct Gpu {
  struct Costs {
    double multiplyAdd = 0;
    double element = 0;
  };

  wgsl::Limits limits;
  Costs onCpu;
  Costs onGpu;
  double roundTrip = 0;
  double uploadedByte = 0;
  double downloadedByte = 0;
  std::unordered_set<StorageId> resident;
};

inline Gpu gpu;

enum class DeviceChoice : uint8_t { Cpu, Auto, Gpu, NoGpu };

// `arguments` are the nodes for the plan's. Sizes that `bindings` leaves symbolic cannot be
// weighed.
std::vector<StepPlace> placeSteps(const Plan& plan, const Bindings& bindings,
                                  const Values& arguments, DeviceChoice choice);

}  // namespace lazuli
