#include "core/runtime/skeleton.h"

#include <algorithm>

#include "core/base/counters.h"
#include "core/base/error.h"
#include "core/graph/ancestry.h"
#include "core/graph/lineage.h"
#include "core/graph/order.h"
#include "core/runtime/freezing.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/small_run.h"
#include "core/runtime/tensor.h"
#include "core/transforms/rewrite.h"

namespace lazuli {
namespace {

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
    : slots_(std::move(slots)),
      outputs_(outputs),
      captured_(Ancestry::of(outputs)),
      slotArguments_(slots_.size(), -1) {
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index]->kind != Kind::Slot)
      fail(ErrorCode::InvalidArgument, "entry {} of the slots is not a slot", index);
  }
  // The order lists each slot once, so it first differs from the list at a repeat.
  const std::vector<Node*> distinct = orderGraph(slots_);
  for (size_t index = 0; distinct.size() != slots_.size() && index < slots_.size(); ++index) {
    if (index == distinct.size() || distinct[index] != slots_[index].get())
      fail(ErrorCode::SlotMismatch, "slot {} is listed twice", index);
  }
  const Bindings determined = bindSizes(slots_);
  for (const Value& slot : slots_) checkBound(slot.shape(), determined);
  Trace trace(outputs_);
  std::vector<int> slotNumbers = numberSlots(trace);
  bool hasConstantWork = false;
  for (Node* node : trace.order) {
    if ((node->kind == Kind::Slot || node->kind == Kind::Boundary) &&
        slotNumbers[node->position] < 0) {
      fail(ErrorCode::SlotMismatch, "an output depends on a slot of {}{} that is not in the list",
           node->dtype, node->shape);
    }
    hasConstantWork |= !node->symbolic && !isArgument(*node);
    if (!node->symbolic) continue;
    checkBound(symbolicSizesOf(*node), determined);
  }
  if (hasConstantWork) {
    Frozen frozen = freezeConstants(outputs);
    outputs_ = std::move(frozen.outputs);
    ownBytes_ = frozen.newBytes;
    trace = Trace(outputs_);
    slotNumbers = numberSlots(trace);
  }

  compiled_ = exactPlanFor(trace);
  inputs_ = trace.inputsFor(compiled_->plan());
  for (int index = 0; index < std::ssize(inputs_.arguments); ++index) {
    if (const int number = slotNumbers[inputs_.arguments[index]->position]; number >= 0)
      slotArguments_[number] = index;
  }
  mayBeSmall_ = std::ranges::none_of(
      trace.order, [](Node* node) { return node->symbolic && !symbolicSizesOf(*node).empty(); });
}

std::vector<int> Skeleton::numberSlots(const Trace& trace) const {
  std::vector<int> numbers(trace.order.size(), -1);
  for (int index = 0; index < std::ssize(slots_); ++index) {
    if (isInOrder(*slots_[index], trace.order)) numbers[slots_[index]->position] = index;
  }
  return numbers;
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
  std::shared_ptr<Ancestry> ancestry = Ancestry::of(inputs, captured_.get());
  const bool areReady = areTensors(inputs);
  const Values computed = areReady ? Values() : materialize(inputs);
  const Values& tensors = areReady ? inputs : computed;
  PlanInputs given{std::move(bindings), inputs_.arguments, inputs_.offsets};
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (slotArguments_[index] >= 0)
      given.arguments[slotArguments_[index]] = contiguous(tensors[index]);
  }
  Run run(compiled_, std::move(given), {});
  run.ancestry = std::move(ancestry);
  return run;
}

Values Skeleton::run(const Values& inputs) const {
  const auto isReady = [](const Value& input) {
    return input->kind == Kind::Input || (isTensor(*input) && layoutOf(input).isContiguous());
  };
  if (!mayBeSmall_ || !std::ranges::all_of(inputs, isReady)) return start(inputs).finish();
  matchSlots(inputs);
  Values results;
  mayBeSmall_ = runIfSmall(outputs_, slots_, inputs, results);
  if (!mayBeSmall_) return start(inputs).finish();
  counters.cpuSteps += std::ssize(compiled_->plan().steps);
  const std::shared_ptr<Ancestry> ancestry = Ancestry::of(inputs, captured_.get());
  for (const Value& result : results) baseOf(*result)->ancestry = ancestry;
  return results;
}

Run Skeleton::startWithoutWaiting(const Values& inputs, bool keeps) const {
  const auto isReady = [](const Value& input) {
    return isTensor(*input) && (!isKept(*input) || layoutOf(input).isContiguous());
  };
  if (std::ranges::all_of(inputs, isReady)) {
    Run own = start(inputs);
    if (keeps || !own.givesKeptArgument()) return own;
  }
  checkRunnable(inputs);
  Run run = Run::toWaitFor(compose(inputs), keeps);
  run.ancestry = Ancestry::of(inputs, captured_.get());
  return run;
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
