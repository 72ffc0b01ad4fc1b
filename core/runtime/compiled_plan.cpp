#include "core/runtime/compiled_plan.h"

#include "core/base/counters.h"

namespace lazuli {
namespace {

constexpr size_t kRecentExecutables = 64;

}  // namespace

CompiledPlan::CompiledPlan(Plan plan) : serial(++counters.plansBuilt), plan_(std::move(plan)) {}

std::shared_ptr<const cpu::Executable> CompiledPlan::executableFor(const Bindings& bindings) {
  for (const auto& [known, executable] : recent_) {
    if (known == bindings) return executable;
  }
  auto executable = std::make_shared<const cpu::Executable>(plan_, bindings);
  if (recent_.size() == kRecentExecutables) {
    recent_[runs % kRecentExecutables] = {bindings, executable};
  } else {
    recent_.emplace_back(bindings, executable);
  }
  return executable;
}

}  // namespace lazuli
