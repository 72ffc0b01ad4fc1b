// Plans, with the executables most recently made from them, and the cache that finds them again.
#pragma once

#include <memory>

#include "core/cpu/executor/executable.h"
#include "core/gpu/schedule.h"
#include "core/plan/trace.h"

namespace lazuli {

class CompiledPlan {
 public:
  explicit CompiledPlan(const Trace& trace);

  // The plan of an earlier graph with the same structure, or else a new one.
  static std::shared_ptr<CompiledPlan> cached(const Trace& trace);
  static void clearCache();

  const Plan& plan() const { return plan_; }
  // Fails with SlotMismatch if the sizes break one of the plan's conditions.
  std::shared_ptr<const cpu::Executable> executableFor(const Bindings& bindings);

  LastSchedule lastGpuSchedule;
  int64_t runs = 0;

 private:
  Plan plan_;
  std::vector<std::pair<Bindings, std::shared_ptr<const cpu::Executable>>> recent_;
};

}  // namespace lazuli
