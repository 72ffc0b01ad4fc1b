#include "core/plan/planner.h"

#include <algorithm>

#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/graph/order.h"
#include "core/plan/fusion.h"
#include "core/plan/kernel_parts.h"
#include "core/plan/narrowing.h"
#include "core/plan/schedule.h"

namespace lazuli {
namespace {

std::shared_ptr<const LoopPlan> planLoop(const LoopBody& body) {
  const Trace trace(body.outputs);
  auto loop = std::make_shared<LoopPlan>(LoopPlan{makePlan(trace), {}, {}});
  loop->offsets = trace.inputsFor(loop->plan).offsets;
  std::vector<BufferId> buffers(trace.order.size(), kNoBuffer);
  for (const auto& [position, buffer] : loop->plan.arguments) buffers[position] = buffer;
  for (const Value& slot : body.slots)
    loop->slots.push_back(isInOrder(*slot, trace.order) ? buffers[slot->position] : kNoBuffer);
  return loop;
}

class Planner {
 public:
  explicit Planner(const Trace& trace)
      : trace_(trace),
        groups_(assignGroups(trace)),
        buffers_(trace.order.size(), kNoBuffer),
        firstOffsets_(trace.order.size()),
        values_(trace.order.size()),
        nextMember_(trace.order.size(), kEnd),
        firstMember_(trace.order.size(), kEnd) {
    for (int position = std::ssize(groups_) - 1; position >= 0; --position) {
      const int group = groups_[position];
      if (group != kNotComputed)
        nextMember_[position] = std::exchange(firstMember_[group], position);
    }
  }

  Plan build() && {
    for (Node* node : trace_.order) {
      noteConditions(*node);
      if (isArgument(*node)) {
        const BufferId id = addBuffer(Buffer::Role::Argument, node->dtype, node->shape);
        plan_.arguments.push_back({node->position, buffers_[node->position] = id});
        continue;
      }
      noteOffsets(*node);
      if (node->kind == Kind::Result) {
        // The buffers of a node's results follow each other.
        buffers_[node->position] =
            buffers_[node->inputs[0]->position] + node->as<prim::Result>().index;
      } else if (groups_[node->position] == node->position) {
        addStep(*node);
      }
    }
    for (const Value& root : trace_.roots) {
      plan_.roots.push_back({accessTo(*root, plannedLayout(*root)), sourceOf(*root) == root.get()});
      Buffer& buffer = plan_.buffers[plan_.roots.back().access.buffer];
      if (buffer.role == Buffer::Role::Temporary) buffer.role = Buffer::Role::Result;
    }
    narrowToSlices(plan_, reaches_);
    return std::move(plan_);
  }

 private:
  static constexpr int kEnd = -1;

  void noteConditions(const Node& node) {
    if (!node.symbolic) return;
    for (const Guard& guard : guardsOf(node)) plan_.guards.push_back(guard);
    std::vector<Shape>& shapes = plan_.symbolicShapes;
    if (anySymbolic(node.shape) && (shapes.empty() || shapes.back() != node.shape)) {
      shapes.push_back(node.shape);
    }
  }

  void noteOffsets(Node& node) {
    const Reach reach = node.kind == Kind::View ? node.as<prim::View>().reach : Reach::Anywhere;
    if (reach == Reach::AsOrigin) {
      firstOffsets_[node.position] = firstOffsets_[originOf(node)->position];
      return;
    }
    const int count = offsetArgumentsOf(node).size();
    if (count > 0) plan_.offsetSources.push_back(node.position);
    firstOffsets_[node.position] = reaches_.size();
    for (int index = 0; index < count; ++index) reaches_.push_back(reach);
  }

  BufferId addBuffer(Buffer::Role role, DType dtype, const Shape& shape) {
    plan_.buffers.push_back({role, dtype, shape});
    return static_cast<BufferId>(plan_.buffers.size()) - 1;
  }

  Access accessTo(Node& input, Layout layout) const {
    return {buffers_[sourceOf(input)->position], input.dtype, std::move(layout),
            hasOffsetArgument(input) ? firstOffsets_[input.position] : kFixedOffset};
  }

  void addStep(const Node& node) {
    const std::span<const ResultType> several = resultTypesOf(node);
    const ResultType first = several.empty() ? ResultType{node.dtype, node.shape} : several[0];
    const BufferId output = addBuffer(
        isCache(node) ? Buffer::Role::Result : Buffer::Role::Temporary, first.dtype, first.shape);
    buffers_[node.position] = output;
    if (isCache(node)) plan_.caches.push_back({node.position, output});
    Step& step = plan_.steps.emplace_back();
    if (fusesItsInputs(node)) return step.kernels.push_back(buildKernel(node, output));

    Routine& routine =
        step.routine.emplace(Routine{remakeNode(node, {}), first.dtype, first.shape});
    routine.output = output;
    for (size_t index = 1; index < several.size(); ++index) {
      routine.laterOutputs.push_back(
          addBuffer(Buffer::Role::Temporary, several[index].dtype, several[index].shape));
    }
    for (int index = 0; index < node.inputs.size(); ++index) {
      Node& input = *node.inputs[index];
      routine.inputs.push_back(isRead(node, index)
                                   ? accessTo(input, readLayout(input, node))
                                   : Access{kNoBuffer, input.dtype, layoutOf(input)});
    }
    if (node.kind == Kind::Assemble) addPlaces(routine, node);
    if (node.kind == Kind::Loop) routine.loop = planLoop(*node.as<prim::Loop>().body.graph);
  }

  void addPlaces(Routine& routine, const Node& assemble) const {
    routine.startsFromWhole = startsFromWhole(assemble);
    int nextOffset = firstOffsets_[assemble.position];
    for (int input = 0; input < assemble.inputs.size(); ++input) {
      Access place{routine.output, routine.dtype, partOf(assemble, input).place};
      if (assemble.as<prim::Assemble>().places[input].offset.isArgument()) {
        place.layout.offset = 0;
        place.offsetArgument = nextOffset++;
      }
      routine.places.push_back(place);
    }
  }

  // Until the kernel's loads are all known, an instruction's result is numbered below zero.
  int operandFor(Kernel& kernel, Node& input, const Node& consumer) const {
    const int source = sourceOf(input)->position;
    if (groups_[source] == groups_[consumer.position]) return values_[source];
    const Access load = accessTo(input, readLayout(input, consumer).reshaped(kernel.shape).value());
    const auto known = std::ranges::find(kernel.loads, load);
    if (known != kernel.loads.end()) return static_cast<int>(known - kernel.loads.begin());
    kernel.loads.push_back(load);
    return static_cast<int>(kernel.loads.size()) - 1;
  }

  static int addInstruction(Kernel& kernel, const Instruction& instruction) {
    if (instruction.opcode == Opcode::Copy) return instruction.operands[0];
    std::vector<Instruction>& all = kernel.instructions;
    const auto index = static_cast<int>(std::ranges::find(all, instruction) - all.begin());
    if (index == std::ssize(all)) all.push_back(instruction);
    return -1 - index;
  }

  // Returns the member's value.
  static int addMember(Kernel& kernel, const Node& node, const SmallVector<int, 3>& operands) {
    switch (node.kind) {
      case Kind::Map:
        return addInstruction(kernel, {node.as<prim::Map>().opcode, node.dtype, operands});
      case Kind::Relu:
        return addInstruction(kernel, {Opcode::Maximum, node.dtype, operands});
      case Kind::Reduce: {
        const auto& [combiner, axes, isScaled] = node.as<prim::Reduce>();
        kernel.reduction = {combiner, axes, false, isScaled};
        break;
      }
      case Kind::ArgReduce:
        kernel.reduction = {node.as<prim::ArgReduce>().combiner, node.as<prim::ArgReduce>().axes,
                            true};
        break;
      case Kind::After:
      case Kind::Cache:
        // No kernel has these.
        LAZULI_ARGUMENTS(LAZULI_KIND_CASE)
        LAZULI_READINGS(LAZULI_KIND_CASE)
        LAZULI_ROUTINES(LAZULI_KIND_CASE) break;
    }
    return operands[0];
  }

  Kernel buildKernel(const Node& head, BufferId output) {
    Kernel kernel{iterationShape(head), {}, {}, std::nullopt, output};
    for (int member = firstMember_[head.position]; member != kEnd; member = nextMember_[member]) {
      const Node& node = *trace_.order[member];
      SmallVector<int, 3> operands;
      for (Node* input : loadedInputs(node)) operands.push_back(operandFor(kernel, *input, node));
      values_[member] = addMember(kernel, node, operands);
    }
    for (Instruction& instruction : kernel.instructions) {
      for (int& operand : instruction.operands) {
        if (operand < 0) operand = static_cast<int>(kernel.loads.size()) - operand - 1;
      }
    }
    bypassComplexValues(kernel);
    return kernel;
  }

  const Trace& trace_;
  Plan plan_;
  Reaches reaches_;
  // All indexed by position. A group's members form a list, in running order.
  std::vector<int> groups_;
  std::vector<BufferId> buffers_;
  std::vector<int> firstOffsets_;
  std::vector<int> values_;
  std::vector<int> nextMember_;
  std::vector<int> firstMember_;
};

}  // namespace

Plan makePlan(const Trace& trace) {
  Plan plan = Planner(trace).build();
  attachEpilogues(plan);
  attachSelections(plan);
  groupRows(plan);
  attachFeeders(plan);
  assignLifetimes(plan);
  return plan;
}

}  // namespace lazuli
