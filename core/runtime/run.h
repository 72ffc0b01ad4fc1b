// One run of a plan on particular data, from pinning its arguments to wrapping its results.
#pragma once

#include <array>

#include "core/cpu/executor/execution.h"
#include "core/runtime/compiled_plan.h"

namespace lazuli {

class Run {
 public:
  // `caches` holds the nodes for the plan's list of that name.
  Run(std::shared_ptr<CompiledPlan> compiled, PlanInputs inputs, Values caches);

  // The roots have no slot beneath them.
  static Run of(std::span<const Value> roots);

  // What JavaScript must do on the GPU, as JSON.
  std::string gpuSchedule(DeviceChoice choice);
  cpu::Execution& execution() { return execution_; }

  // Before it runs.
  void startTiming() { execution_.times.resize(compiled_->plan().steps.size()); }
  void noteGpuTime(size_t step, double milliseconds);
  // Once every step has run: the plan as `explain` gives it, with where each ran and for how long.
  std::string profile(DeviceChoice choice);

  // Runs what is left, fills the caches, and returns a tensor for each root.
  Values finish();

  // For the results to carry, if any.
  std::shared_ptr<Ancestry> ancestry;

 private:
  std::shared_ptr<CompiledPlan> compiled_;
  PlanInputs inputs_;
  Values caches_;
  std::vector<StepPlace> places_;
  // Not as uint128_t, whose alignment makes allocating slow.
  using ScalarBytes = std::array<std::byte, sizeof(uint128_t)>;
  std::vector<ScalarBytes> scalars_;
  cpu::Execution execution_;
};

}  // namespace lazuli
