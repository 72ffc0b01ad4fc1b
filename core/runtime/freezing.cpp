#include "core/runtime/freezing.h"

#include <unordered_map>

#include "core/graph/ancestry.h"
#include "core/graph/node.h"
#include "core/graph/view.h"
#include "core/plan/fusion.h"
#include "core/runtime/tensor.h"
#include "core/transforms/rewrite.h"

namespace lazuli {
namespace {

// The stored nodes without slots that the rest of the plan reads.
Values findConstantSteps(const Values& outputs) {
  // Each duplicate is a node of its own to replace.
  const Trace trace(outputs, Trace::Duplicates::Keep);
  const std::vector<int> groups = assignGroups(trace);
  // Kept data cannot be read now, so what depends on it is computed at each run.
  std::vector<bool> waits(groups.size());
  for (const Node* node : trace.order) {
    bool isLate = node->symbolic || isKept(*node);
    for (int input = 0; !isArgument(*node) && input < node->inputs.size(); ++input)
      isLate |= waits[node->inputs[input]->position];
    waits[node->position] = isLate;
  }
  std::vector<bool> isFound(groups.size());
  Values found;
  const auto consider = [&](Node& input) {
    Node* source = sourceOf(input);
    const bool isStored =
        groups[source->position] == source->position || source->kind == Kind::Result;
    if (waits[source->position] || !isStored || isFound[source->position]) return;
    isFound[source->position] = true;
    found.emplace_back(source);
  };
  for (const Value& output : outputs) consider(*output);
  for (const Node* node : trace.order) {
    const int group = groups[node->position];
    if (group == kNotComputed || !waits[group]) continue;
    for (int input = 0; input < node->inputs.size(); ++input) {
      if (isRead(*node, input)) consider(*node->inputs[input]);
    }
  }
  return found;
}

// Equal for steps with equal results.
std::string identityOf(const Value& step) {
  const Trace trace(std::span(&step, 1));
  Key arguments;
  for (Node* node : trace.order) appendArguments(arguments, *node);
  return trace.key().append(arguments.begin(), arguments.end());
}

// The results that live skeletons hold.
class FrozenResults {
 public:
  // Evicted data can be reached only through the skeletons that already hold it.
  std::shared_ptr<Storage> find(const std::string& identity) const {
    const auto known = results_.find(identity);
    std::shared_ptr<Storage> storage = known == results_.end() ? nullptr : known->second.lock();
    return storage != nullptr && storage->isResident() ? storage : nullptr;
  }

  void add(const std::string& identity, const std::shared_ptr<Storage>& storage) {
    if (results_.size() >= sweepAt_) sweep();
    results_[identity] = storage;
  }

  // Into a new table, which takes the lowest memory that is free.
  void sweep() {
    decltype(results_) live;
    for (const auto& [identity, storage] : results_) {
      if (!storage.expired()) live[identity] = storage;
    }
    results_.swap(live);
    sweepAt_ = 2 * results_.size() + 64;
  }

 private:
  std::unordered_map<std::string, std::weak_ptr<Storage>> results_;
  size_t sweepAt_ = 0;
};

FrozenResults& frozenResults() {
  static FrozenResults results;
  return results;
}

}  // namespace

void forgetUnusedFrozenResults() { frozenResults().sweep(); }

Frozen freezeConstants(const Values& outputs) {
  FrozenResults& known = frozenResults();
  std::vector<Replacement> replacements;
  // So that computing the other steps evicts none of those that were found.
  std::vector<Pin> pins;
  Values missing;
  std::vector<std::string> identities;
  for (const Value& step : findConstantSteps(outputs)) {
    std::string identity = identityOf(step);
    const std::shared_ptr<Storage> storage = known.find(identity);
    Value result = makeInput(step.dtype(), step.shape(), storage);
    result->ancestry = Ancestry::of(std::span(&step, 1));
    replacements.push_back({step.get(), result});
    if (storage != nullptr) {
      pins.emplace_back(storage);
      continue;
    }
    missing.push_back(step);
    identities.push_back(std::move(identity));
  }
  const Values results = materialize(missing);
  int64_t newBytes = 0;
  size_t next = 0;
  for (const auto& [step, input] : replacements) {
    if (input->storage != nullptr) continue;
    const size_t own = next++;
    // Equal steps share one result, so that what is built on them still merges.
    input->storage = known.find(identities[own]);
    if (input->storage != nullptr) continue;
    input->storage = results[own]->storage;
    known.add(identities[own], input->storage);
    newBytes += static_cast<int64_t>(input->storage->bytes());
  }
  return {rewrite(outputs, replacements), newBytes};
}

}  // namespace lazuli
