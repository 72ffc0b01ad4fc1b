#include "core/plan/planner.h"

#include <algorithm>

#include "core/graph/primitives.h"
#include "core/plan/fusion.h"
#include "core/plan/schedule.h"

namespace lazuli {
namespace {

class Planner {
 public:
  explicit Planner(const Trace& trace)
      : trace_(trace),
        groups_(assignGroups(trace)),
        buffers_(trace.order.size(), kNoBuffer),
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
    for (const Node* node : trace_.order) {
      noteConditions(*node);
      if (isArgument(*node)) {
        plan_.arguments.push_back({node->position, addBuffer(*node, Buffer::Role::Argument)});
      } else if (groups_[node->position] == node->position) {
        addStep(*node);
      }
    }
    for (const Value& root : trace_.roots) {
      Layout layout = layoutOf(root);
      if (isArgument(*root)) layout.offset = 0;
      plan_.roots.push_back({accessTo(*root, layout), sourceOf(*root) == root.get()});
      Buffer& buffer = plan_.buffers[plan_.roots.back().access.buffer];
      if (buffer.role == Buffer::Role::Temporary) buffer.role = Buffer::Role::Result;
    }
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

  BufferId addBuffer(const Node& node, Buffer::Role role) {
    plan_.buffers.push_back({role, node.dtype, node.shape});
    return buffers_[node.position] = static_cast<BufferId>(plan_.buffers.size()) - 1;
  }

  Access accessTo(Node& input, Layout layout) const {
    return {buffers_[sourceOf(input)->position], input.dtype, std::move(layout)};
  }

  void addStep(const Node& node) {
    const BufferId output =
        addBuffer(node, isCache(node) ? Buffer::Role::Result : Buffer::Role::Temporary);
    if (isCache(node)) plan_.caches.push_back({node.position, output});
    Step& step = plan_.steps.emplace_back();
    if (fusesItsInputs(node)) {
      step.kernels.push_back(buildKernel(node, output));
      return;
    }
    Routine routine{node.kind, node.opcode, node.dtype, node.shape, node.attributes, {}, output};
    for (Node* input : node.inputs) {
      routine.inputs.push_back(accessTo(*input, readLayout(*input, node)));
    }
    step.routine = std::move(routine);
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

  Kernel buildKernel(const Node& head, BufferId output) {
    Kernel kernel{iterationShape(head), {}, {}, std::nullopt, output};
    for (int member = firstMember_[head.position]; member != kEnd; member = nextMember_[member]) {
      const Node& node = *trace_.order[member];
      Instruction instruction{node.opcode, node.dtype, {}};
      for (Node* input : node.inputs)
        instruction.operands.push_back(operandFor(kernel, *input, node));
      if (isReduction(node.kind)) {
        kernel.reduction = {node.opcode, decodeAxes(node.attributes), node.kind == Kind::ArgReduce,
                            node.kind == Kind::ScaledSum};
      } else if (node.opcode == Opcode::Copy) {
        values_[member] = instruction.operands[0];
      } else {
        kernel.instructions.push_back(instruction);
        values_[member] = -static_cast<int>(kernel.instructions.size());
      }
    }
    for (Instruction& instruction : kernel.instructions) {
      for (int& operand : instruction.operands) {
        if (operand < 0) operand = static_cast<int>(kernel.loads.size()) - operand - 1;
      }
    }
    return kernel;
  }

  const Trace& trace_;
  Plan plan_;
  // All indexed by position. A group's members form a list, in running order.
  std::vector<int> groups_;
  std::vector<BufferId> buffers_;
  std::vector<int> values_;
  std::vector<int> nextMember_;
  std::vector<int> firstMember_;
};

}  // namespace

Plan makePlan(const Trace& trace) {
  Plan plan = Planner(trace).build();
  attachEpilogues(plan);
  groupRows(plan);
  assignLifetimes(plan);
  return plan;
}

}  // namespace lazuli
