// Plans, with the executables most recently made from them, and the cache that finds them again.
#pragma once

#include <memory>

#include "core/cpu/executable.h"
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

  // The last GPU schedule, and all that it depended on. Writing its shaders again would take as
  // long as a small run does.
  std::string gpuScheduleKey;
  std::string gpuSchedule;

 private:
  Plan plan_;
  std::vector<std::pair<Bindings, std::shared_ptr<const cpu::Executable>>> recent_;
};

}  // namespace lazuli
