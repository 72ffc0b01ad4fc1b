#include "core/plan/plan.h"

#include "core/base/scalar.h"

namespace lazuli {

Step Step::substitute(const Bindings& bindings) const {
  Step step = *this;
  if (step.routine && step.routine->operation->symbolic) {
    step.routine->operation = remakeNode(*step.routine->operation, {}, bindings);
    step.routine->shape = bindings.apply(step.routine->shape);
  }
  step.selection.length = selection.length.substitute(bindings);
  if (step.routine) {
    for (Kernel& feeder : step.routine->feeders) feeder.shape = bindings.apply(feeder.shape);
  }
  for (Kernel& kernel : step.kernels) kernel.shape = bindings.apply(kernel.shape);
  for (Access* access : step.accesses()) access->layout = access->layout.substitute(bindings);
  return step;
}

std::vector<Access*> Step::accesses() {
  std::vector<Access*> all;
  const auto add = [&](std::vector<Access>& some) {
    for (Access& access : some) all.push_back(&access);
  };
  if (routine) {
    add(routine->inputs);
    add(routine->places);
    add(routine->wholeInputs);
    for (Kernel& feeder : routine->feeders) add(feeder.loads);
  }
  for (Kernel& kernel : kernels) add(kernel.loads);
  return all;
}

void Plan::deriveOffsets(Dims& offsets) const {
  for (const auto& [argument, at, weight] : offsetTerms) {
    if (argument == offsets.size()) offsets.push_back(0);
    offsets[argument] = offsets[argument].value() +
                        offsets[at.offsetArgument].value() / at.stride % at.size * weight;
  }
}

void Plan::check(const Bindings& sizes) const {
  for (const Guard& guard : guards) guard.check(sizes);
  for (const Shape& shape : symbolicShapes) {
    for (const Dim size : shape) Guard{size, Guard::Reason::Extent}.check(sizes);
    checkShape(sizes.apply(shape));
  }
}

uint128_t PlanInputs::scalar(size_t argument) const {
  const Node& node = *arguments[argument];
  if (node.kind == Kind::Constant) return node.as<prim::Constant>().bits();
  const int64_t size = node.as<prim::Size>().size.substitute(sizes).value();
  return Scalar::bigint(size < 0, std::abs(size)).bitsAs(node.dtype);
}

Access PlanInputs::resolve(Access access) const {
  const int argument = std::exchange(access.offsetArgument, kFixedOffset);
  if (argument != kFixedOffset) access.layout.offset = access.layout.offset + offsets[argument];
  return access;
}

}  // namespace lazuli
