#include "core/runtime/skeleton.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/graph/rewrite.h"
#include "core/plan/fusion.h"
#include "core/runtime/tensor.h"

namespace lazuli {
namespace {

// The stored nodes without slots that the rest of the plan reads.
Values findConstantSteps(const Values& outputs) {
  const Trace trace(outputs);
  const std::vector<int> groups = assignGroups(trace);
  std::vector<bool> isFound(groups.size());
  Values found;
  const auto consider = [&](Node& input) {
    Node* source = sourceOf(input);
    if (source->symbolic || groups[source->position] != source->position ||
        isFound[source->position])
      return;
    isFound[source->position] = true;
    found.emplace_back(source);
  };
  for (const Value& output : outputs) consider(*output);
  for (const Node* node : trace.order) {
    const int group = groups[node->position];
    if (group == kNotComputed || !trace.order[group]->symbolic) continue;
    for (Node* input : node->inputs) consider(*input);
  }
  return found;
}

Values freezeConstants(const Values& outputs) {
  const Values steps = findConstantSteps(outputs);
  std::vector<std::vector<StorageId>> beneath;
  for (const Value& step : steps) beneath.push_back(storagesBeneath(std::span(&step, 1)));
  const Values results = materialize(steps);
  std::vector<Replacement> replacements;
  for (size_t i = 0; i < steps.size(); ++i) {
    // So that a gradient can tell that it would miss these.
    for (const StorageId id : beneath[i])
      results[i]->attributes.push_back(static_cast<int64_t>(id));
    replacements.push_back({steps[i].get(), results[i]});
  }
  return rewrite(outputs, replacements);
}

// If `pattern` is linear in its one unbound symbol, binds that so that it equals `actual`.
bool solve(Dim pattern, Dim actual, Bindings& bindings) {
  Dims unbound;
  for (const Dim symbol : pattern.symbols()) {
    if (!bindings.find(symbol)) unbound.push_back(symbol);
  }
  if (unbound.size() != 1) return false;
  const auto valueAt = [&](Dim guess) {
    Bindings trial = bindings;
    trial.bind(unbound[0], guess);
    return pattern.substitute(trial);
  };
  const std::optional<Dim> value = (actual - valueAt(0)).dividedBy(valueAt(1) - valueAt(0));
  if (!value || value->isKnownBelow(0) || valueAt(*value) != actual) return false;
  bindings.bind(unbound[0], *value);
  return true;
}

void checkBound(const Dims& dims, const Bindings& bindings) {
  for (const Dim dim : dims) {
    for (const Dim symbol : dim.symbols()) {
      if (!bindings.find(symbol))
        fail(ErrorCode::SlotMismatch, "no slot's shape determines the size {}", symbol);
    }
  }
}

}  // namespace

Skeleton::Skeleton(const Values& outputs, Values slots)
    : slots_(std::move(slots)), slotArguments_(slots_.size(), -1) {
  std::unordered_map<const Node*, size_t> slotNumbers;
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index]->kind != Kind::Slot)
      fail(ErrorCode::InvalidArgument, "entry {} of the slots is not a slot", index);
    if (!slotNumbers.emplace(slots_[index].get(), index).second)
      fail(ErrorCode::SlotMismatch, "slot {} is listed twice", index);
  }
  const Bindings determined = bindSizes(slots_);
  for (const Value& slot : slots_) checkBound(slot.shape(), determined);
  for (const Node* node : Trace(outputs).order) {
    if (node->kind == Kind::Slot && !slotNumbers.contains(node)) {
      fail(ErrorCode::SlotMismatch, "an output depends on a slot of {}{} that is not in the list",
           node->dtype, node->shape);
    }
    checkBound(node->shape, determined);
    checkBound(node->attributes, determined);
  }

  outputs_ = freezeConstants(outputs);
  const Trace trace(outputs_);
  compiled_ = std::make_shared<CompiledPlan>(trace);
  for (const NodeBuffer& argument : compiled_->plan().arguments) {
    Node* node = trace.order[argument.position];
    if (node->kind == Kind::Slot)
      slotArguments_[slotNumbers[node]] = static_cast<int>(arguments_.size());
    arguments_.emplace_back(node);
  }
}

Bindings Skeleton::bindSizes(const Values& operands) const {
  Bindings bindings;
  for (bool progressed = true; progressed;) {
    progressed = false;
    for (size_t index = 0; index < slots_.size(); ++index) {
      const Shape& pattern = slots_[index].shape();
      for (int axis = 0; axis < std::min(pattern.size(), operands[index].rank()); ++axis) {
        if (pattern[axis].isSymbolic())
          progressed |= solve(pattern[axis], operands[index].shape()[axis], bindings);
      }
    }
  }
  return bindings;
}

Bindings Skeleton::matchSlots(const Values& operands) const {
  if (operands.size() != slots_.size()) {
    fail(ErrorCode::IncorrectSlotAmount, "the skeleton has {} slots, but got {} inputs",
         slots_.size(), operands.size());
  }
  Bindings bindings = bindSizes(operands);
  for (size_t index = 0; index < slots_.size(); ++index) {
    const Value& slot = slots_[index];
    const Value& operand = operands[index];
    if (operand.dtype() == slot.dtype() &&
        (anySymbolic(slot.shape()) ? operand.shape() == bindings.apply(slot.shape())
                                   : operand.shape() == slot.shape()))
      continue;
    const std::string sizes = anySymbolic(slot.shape()) ? toString(bindings) : "";
    fail(ErrorCode::SlotMismatch, "input {} is {}{}, but its slot is {}{}{}", index,
         operand.dtype(), operand.shape(), slot.dtype(), slot.shape(),
         sizes.empty() ? "" : " with " + sizes);
  }
  return bindings;
}

Run Skeleton::start(const Values& inputs) const {
  checkRunnable(inputs);
  Bindings bindings = matchSlots(inputs);
  const bool areReady =
      std::ranges::all_of(inputs, [](const Value& input) { return isTensor(*input); });
  const Values computed = areReady ? Values() : materialize(inputs);
  const Values& tensors = areReady ? inputs : computed;
  Values arguments = arguments_;
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (slotArguments_[index] >= 0) arguments[slotArguments_[index]] = contiguous(tensors[index]);
  }
  return {compiled_, std::move(bindings), std::move(arguments), {}};
}

Values Skeleton::compose(const Values& operands) const {
  const Bindings bindings = matchSlots(operands);
  for (const Shape& shape : compiled_->plan().symbolicShapes) {
    for (const Dim size : shape) Guard{size, Guard::Reason::Extent}.check(bindings);
  }
  std::vector<Replacement> replacements;
  for (size_t index = 0; index < slots_.size(); ++index)
    replacements.push_back({slots_[index].get(), operands[index]});
  Values results = rewrite(outputs_, replacements, bindings);
  for (Value& result : results) result = alias(result);
  return results;
}

}  // namespace lazuli
