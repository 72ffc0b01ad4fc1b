#include "core/runtime/plan_cache.h"

#include <list>
#include <unordered_map>

#include "core/plan/fusion.h"
#include "core/plan/planner.h"
#include "core/plan/size_pattern.h"

namespace lazuli {
namespace {

// A plan's size follows its key's, which takes about 12 bytes a node.
constexpr size_t kMaxPlans = 512;
constexpr size_t kMaxKeyBytes = 1 << 20;

// How many graphs that differ only in their sizes it takes to guess a pattern, and to give up.
constexpr int kFewestSamples = 3;
constexpr int kMostSamples = 8;
constexpr size_t kMostNodesOfAFamily = 4096;
// Computing this many elements takes about as long as planning does.
constexpr int64_t kMostDroppedElements = 1 << 15;

// Under a key without sizes, it stands for a family of graphs. The plan is then their shared one,
// if they have one yet.
struct CachedPlan {
  std::string key;
  std::shared_ptr<CompiledPlan> plan;
  SizePattern pattern{};
  int64_t passes = 0;
};

class PlanCache {
 public:
  CachedPlan* find(const std::string& key) {
    const auto known = index_.find(key);
    if (known == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, known->second);
    return &*known->second;
  }

  // The entry lasts until the next is added.
  CachedPlan& add(std::string key, std::shared_ptr<CompiledPlan> plan) {
    keyBytes_ += key.size();
    entries_.push_front({std::move(key), std::move(plan)});
    index_.emplace(entries_.front().key, entries_.begin());
    while (entries_.size() > kMaxPlans || keyBytes_ > kMaxKeyBytes) {
      keyBytes_ -= entries_.back().key.size();
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
    return entries_.front();
  }

 private:
  std::list<CachedPlan> entries_;  // the most recently used first
  std::unordered_map<std::string_view, std::list<CachedPlan>::iterator> index_;
  size_t keyBytes_ = 0;
};

PlanCache exactPlans;
PlanCache planFamilies;

// It grows with each thing that did not fuse.
int64_t countPasses(const Plan& plan) {
  int64_t passes = 0;
  for (const Step& step : plan.steps) passes += 4 + std::ssize(step.kernels) - step.selection.steps;
  return passes;
}

// Only a plan that knows its sizes computes less of a value because a slice drops the rest.
bool needsExactSizes(const Trace& trace) {
  for (const Value& root : trace.roots) {
    if (hasOffsetArgument(*root) && !layoutOf(root).isContiguous()) return true;
  }
  return std::ranges::any_of(trace.order, [](Node* node) {
    return hasOffsetArgument(*node) &&
           sizeOf(baseOf(*node)->shape).value() - 2 * sizeOf(node->shape).value() >
               kMostDroppedElements;
  });
}

std::shared_ptr<CompiledPlan> addExactPlan(const Trace& trace, std::string key) {
  auto plan = std::make_shared<CompiledPlan>(makePlan(trace));
  if (key.size() <= kMaxKeyBytes) exactPlans.add(std::move(key), plan);
  return plan;
}

}  // namespace

std::shared_ptr<CompiledPlan> exactPlanFor(const Trace& trace) {
  std::string key = trace.key();
  const CachedPlan* known = exactPlans.find(key);
  return known != nullptr ? known->plan : addExactPlan(trace, std::move(key));
}

std::shared_ptr<CompiledPlan> planFor(const Trace& trace, Bindings& sizes) {
  std::string key = trace.key();
  if (const CachedPlan* known = exactPlans.find(key)) return known->plan;
  if (trace.order.size() > kMostNodesOfAFamily || key.size() > kMaxKeyBytes / 4 ||
      needsExactSizes(trace))
    return addExactPlan(trace, std::move(key));

  SizeFields fields;
  std::string familyKey = trace.key(&fields);
  CachedPlan* const known = planFamilies.find(familyKey);
  CachedPlan& family = known != nullptr ? *known : planFamilies.add(std::move(familyKey), nullptr);
  SizePattern& pattern = family.pattern;
  if (family.plan != nullptr && pattern.matches(fields, sizes)) return family.plan;
  if (pattern.samples() < kMostSamples) {
    pattern.addSample(fields);
    family.plan = nullptr;
    if (pattern.samples() >= kFewestSamples && pattern.generalize() &&
        pattern.matches(fields, sizes)) {
      Plan plan = pattern.planFor(trace, fields);
      if (countPasses(plan) <= family.passes)
        return family.plan = std::make_shared<CompiledPlan>(std::move(plan));
    }
  }
  sizes = {};
  std::shared_ptr<CompiledPlan> exact = addExactPlan(trace, std::move(key));
  family.passes = countPasses(exact->plan());
  return exact;
}

void clearPlanCache() {
  exactPlans = PlanCache();
  planFamilies = PlanCache();
}

}  // namespace lazuli
