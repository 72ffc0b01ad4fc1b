#include "core/runtime/compiled_plan.h"

#include <list>
#include <unordered_map>

#include "core/base/counters.h"
#include "core/plan/planner.h"

namespace lazuli {
namespace {

constexpr size_t kRecentExecutables = 8;
// A plan's size follows its key's, which takes about 12 bytes a node.
constexpr size_t kMaxPlans = 512;
constexpr size_t kMaxKeyBytes = 1 << 20;

class PlanCache {
 public:
  std::shared_ptr<CompiledPlan> find(const Trace& trace) {
    std::string key = trace.key();
    if (const auto known = index_.find(key); known != index_.end()) {
      entries_.splice(entries_.begin(), entries_, known->second);
      return known->second->plan;
    }
    auto plan = std::make_shared<CompiledPlan>(trace);
    if (key.size() > kMaxKeyBytes) return plan;
    keyBytes_ += key.size();
    entries_.push_front({std::move(key), plan});
    index_.emplace(entries_.front().key, entries_.begin());
    while (entries_.size() > kMaxPlans || keyBytes_ > kMaxKeyBytes) {
      keyBytes_ -= entries_.back().key.size();
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
    return plan;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<CompiledPlan> plan;
  };

  std::list<Entry> entries_;  // the most recently used first
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
  size_t keyBytes_ = 0;
};

PlanCache& planCache() {
  static PlanCache cache;
  return cache;
}

}  // namespace

CompiledPlan::CompiledPlan(const Trace& trace) : plan_(makePlan(trace)) { ++counters.plansBuilt; }

std::shared_ptr<CompiledPlan> CompiledPlan::cached(const Trace& trace) {
  return planCache().find(trace);
}

void CompiledPlan::clearCache() { planCache() = PlanCache(); }

std::shared_ptr<const cpu::Executable> CompiledPlan::executableFor(const Bindings& bindings) {
  for (const auto& [known, executable] : recent_) {
    if (known == bindings) return executable;
  }
  for (const Guard& guard : plan_.guards) guard.check(bindings);
  for (const Shape& shape : plan_.symbolicShapes) {
    for (const Dim size : shape) Guard{size, Guard::Reason::Extent}.check(bindings);
    checkShape(bindings.apply(shape));
  }
  auto executable = std::make_shared<const cpu::Executable>(plan_, bindings);
  if (recent_.size() == kRecentExecutables) recent_.erase(recent_.begin());
  recent_.emplace_back(bindings, executable);
  return executable;
}

}  // namespace lazuli
