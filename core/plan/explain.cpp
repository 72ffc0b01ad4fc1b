#include "core/plan/explain.h"

#include "core/base/text.h"

namespace lazuli {
namespace {

std::string_view combinerName(Opcode opcode) {
  if (opcode == Opcode::Add) return "sum";
  if (opcode == Opcode::Mul) return "prod";
  return opcode == Opcode::Maximum ? "max" : "min";
}

std::string nameOf(const Routine& routine) {
  switch (routine.kind) {
    case Kind::Scan:
      return formatText("cum{}", combinerName(routine.opcode));
    case Kind::Assemble:
      return "assemble";
    case Kind::MatMul:
      return "matmul";
    case Kind::Pack:
      return "pack";
    case Kind::Sort:
      return routine.shape == routine.inputs[0].layout.shape ? "sort" : "topk";
    case Kind::Gather:
      return "gather";
    case Kind::Convolution:
      return "convolution";
    case Kind::Linalg:
      return "linalg";
    case Kind::Fft:
      return "fft";
    case Kind::Random:
      return "random";
    case Kind::Search:
      return "searchSorted";
    default:
      return "scatter";
  }
}

// Symbols' names are identifiers, so nothing here needs escaping.
void addItem(std::string& list, std::string_view item, bool quoted = true) {
  list += formatText(quoted ? "{}\"{}\"" : "{}{}", list.empty() ? "" : ",", item);
}

std::string listOps(const Step& step) {
  std::string ops;
  if (step.routine) addItem(ops, nameOf(*step.routine));
  for (const Kernel& kernel : step.kernels) {
    for (const Instruction& instruction : kernel.instructions) {
      addItem(ops, infoOf(instruction.opcode).name);
    }
    if (const std::optional<Reduction>& reduction = kernel.reduction) {
      addItem(ops,
              formatText(reduction->findsIndex ? "arg{}" : "{}", combinerName(reduction->opcode)));
    }
  }
  if (ops.empty()) addItem(ops, "copy");
  return ops;
}

}  // namespace

std::string explain(const Plan& plan, const std::vector<StepPlace>& places) {
  std::vector<int> memoryOf(plan.buffers.size());
  int memories = 0;
  std::string steps;
  for (const Step& step : plan.steps) {
    const Buffer& output = plan.buffers[step.output()];
    const StepPlace& place = places[&step - plan.steps.data()];
    step.forEachWrite([&](BufferId id) { memoryOf[id] = memories; });
    if (step.overwrites == kNoBuffer) {
      ++memories;
    } else {
      memoryOf[step.output()] = memoryOf[step.overwrites];
    }
    std::string shape;
    for (const Dim size : output.shape) addItem(shape, toString(size), size.isSymbolic());
    addItem(
        steps,
        formatText(R"({"ops":[{}],"shape":[{}],"dtype":"{}","buffer":{},"device":"{}","why":"{}"})",
                   listOps(step), shape, output.dtype, memoryOf[step.output()],
                   place.onGpu ? "gpu" : "cpu", place.why),
        false);
  }
  return "[" + steps + "]";
}

}  // namespace lazuli
