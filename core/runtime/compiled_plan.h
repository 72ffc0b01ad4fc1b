// A plan, with the executables most recently made from it.
#pragma once

#include <memory>

#include "core/cpu/executor/executable.h"
#include "core/plan/trace.h"

namespace lazuli {

class CompiledPlan {
 public:
  explicit CompiledPlan(Plan plan);

  const Plan& plan() const { return plan_; }
  // Fails with SlotMismatch if the sizes break one of the plan's conditions.
  std::shared_ptr<const cpu::Executable> executableFor(const Bindings& bindings);

  // No other plan has it.
  const int64_t serial;
  // The symbolic sizes, as `describePlan` has numbered them.
  std::vector<Dim> describedSizes;
  int64_t runs = 0;

 private:
  Plan plan_;
  std::vector<std::pair<Bindings, std::shared_ptr<const cpu::Executable>>> recent_;
};

}  // namespace lazuli
