// One run of a plan on particular data, from pinning its arguments to wrapping its results.
#pragma once

#include <array>

#include "core/cpu/executor/execution.h"
#include "core/runtime/compiled_plan.h"

namespace lazuli {

// A plan, and what one run would give it.
struct PlannedWork {
  PlannedWork(std::shared_ptr<CompiledPlan> plan, PlanInputs given)
      : compiled(std::move(plan)), inputs(std::move(given)) {}
  PlannedWork(PlannedWork&&) = default;
  virtual ~PlannedWork() = default;

  std::shared_ptr<CompiledPlan> compiled;
  PlanInputs inputs;
};

class Run : public PlannedWork {
 public:
  // `caches` holds the nodes for the plan's list of that name.
  Run(std::shared_ptr<CompiledPlan> plan, PlanInputs given, Values caches);

  // The roots have no slot beneath them.
  static Run of(std::span<const Value> roots);
  // For JavaScript to advance. If it `keeps` its results, they may stay on the GPU.
  static Run toWaitFor(Values roots, bool keeps);

  cpu::Execution& execution() { return execution_; }
  // Whether a result would be no more than a view of kept data.
  bool givesKeptArgument() const;
  // A kept argument may be on the GPU, so it is pinned only once JavaScript says that the CPU
  // needs it and can have it. With kNoBuffer, all are.
  void admit(BufferId id);

  // Before it runs.
  void startTiming() { execution_.times.resize(compiled->plan().steps.size()); }

  // Runs what is left, fills the caches, and returns a tensor for each root.
  Values finish();
  // The same for an asynchronous run, which alone may have kept arguments or results.
  Values finishWaiting(bool keeps);

  // For the results to carry, if any.
  std::shared_ptr<Ancestry> ancestry;

 private:
  void setArgument(size_t index);

  Values caches_;
  bool readsKeptData_ = false;
  // Not as uint128_t, whose alignment makes allocating slow.
  using ScalarBytes = std::array<std::byte, sizeof(uint128_t)>;
  std::vector<ScalarBytes> scalars_;
  cpu::Execution execution_;
};

}  // namespace lazuli
