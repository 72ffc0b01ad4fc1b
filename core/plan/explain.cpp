#include "core/plan/explain.h"

#include "core/base/text.h"
#include "core/ops/linalg.h"

namespace lazuli {
namespace {

constexpr std::array<std::string_view, 9> kLinalgNames{
    "solve", "inv", "det", "cofactors", "cholesky", "lstsq", "qr", "eigh", "svd"};
static_assert(kLinalgNames.size() == static_cast<size_t>(ops::LinalgRoutine::Svd) + 1);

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
      return std::string(kLinalgNames[routine.attributes[0].value()]);
    case Kind::Fft:
      return formatText("{}{}fft", routine.attributes[0].value() != 0 ? "i" : "",
                        routine.attributes[1].value() != 0 ? "r" : "");
    case Kind::Random:
      return "random";
    case Kind::Search:
      if (routine.opcode == Opcode::Add) return "bincount";
      if (routine.opcode == Opcode::Where) return "nonzero";
      return routine.opcode == Opcode::And ? "check" : "searchSorted";
    default:
      return "scatter";
  }
}

// Symbols' names are identifiers, so nothing here needs escaping.
void addItem(std::string& list, std::string_view item, bool quoted = true) {
  list += formatText(quoted ? "{}\"{}\"" : "{}{}", list.empty() ? "" : ",", item);
}

std::string describeBuffer(const Buffer& buffer) {
  std::string shape;
  for (const Dim size : buffer.shape) addItem(shape, toString(size), size.isSymbolic());
  return formatText(R"("shape":[{}],"dtype":"{}")", shape, buffer.dtype);
}

// Numbers a plan's values: step by step, the arguments that it is first to read, then its
// operations.
class ValueNumbering {
 public:
  explicit ValueNumbering(const Plan& plan) : plan_(plan), valueIn_(plan.buffers.size(), kUnread) {}

  // Steps must come in running order.
  std::string describe(const Step& step) {
    std::string inputs;
    step.forEachRead([&](const Access& access) {
      if (valueOf(access) != kUnread) return;
      const Buffer& buffer = plan_.buffers[access.buffer];
      if (buffer.role != Buffer::Role::Argument) return;
      addItem(inputs, formatText("{{}}", describeBuffer(buffer)), false);
      valueIn_[access.buffer] = count_++;
    });
    ops_.clear();
    operands_.clear();
    if (step.routine) {
      for (const Access& input : step.routine->inputs) read(valueOf(input));
      valueIn_[step.routine->output] = addOp(nameOf(*step.routine));
    }
    for (const Kernel& kernel : step.kernels) addKernel(kernel);
    if (ops_.empty()) {
      read(valueIn_[step.output()]);
      valueIn_[step.output()] = addOp("copy");
    }
    return formatText(R"("inputs":[{}],"ops":[{}],"operands":[{}])", inputs, ops_, operands_);
  }

 private:
  static constexpr int kPosition = -1;
  static constexpr int kUnread = -2;

  int valueOf(const Access& access) const {
    return access.buffer == kNoBuffer ? kPosition : valueIn_[access.buffer];
  }

  void read(int value) { addItem(reads_, toString(value), false); }

  int addOp(std::string_view name) {
    addItem(ops_, name);
    addItem(operands_, formatText("[{}]", reads_), false);
    reads_.clear();
    return count_++;
  }

  void addKernel(const Kernel& kernel) {
    const int loads = static_cast<int>(kernel.loads.size());
    const int first = count_;
    const auto numberOf = [&](int value) {
      return value < loads ? valueOf(kernel.loads[value]) : first + value - loads;
    };
    for (const Instruction& instruction : kernel.instructions) {
      for (const int operand : instruction.operands) read(numberOf(operand));
      addOp(infoOf(instruction.opcode).name);
    }
    int last = numberOf(kernel.valueCount() - 1);
    if (const std::optional<Reduction>& reduction = kernel.reduction) {
      read(last);
      last = addOp(
          formatText(reduction->findsIndex ? "arg{}" : "{}", combinerName(reduction->opcode)));
    }
    valueIn_[kernel.output] = last;
  }

  const Plan& plan_;
  // Indexed by buffer.
  std::vector<int> valueIn_;
  int count_ = 0;
  std::string ops_;
  std::string operands_;
  std::string reads_;
};

}  // namespace

std::string explain(const Plan& plan, const std::vector<StepPlace>& places) {
  ValueNumbering numbering(plan);
  std::vector<int> memoryOf(plan.buffers.size());
  int memories = 0;
  std::string steps;
  for (const Step& step : plan.steps) {
    const StepPlace& place = places[&step - plan.steps.data()];
    step.forEachWrite([&](BufferId id) { memoryOf[id] = memories; });
    if (step.overwrites == kNoBuffer) {
      ++memories;
    } else {
      memoryOf[step.output()] = memoryOf[step.overwrites];
    }
    addItem(steps,
            formatText(R"({{},{},"buffer":{},"device":"{}","why":"{}"})", numbering.describe(step),
                       describeBuffer(plan.buffers[step.output()]), memoryOf[step.output()],
                       place.onGpu ? "gpu" : "cpu", place.why),
            false);
  }
  return "[" + steps + "]";
}

}  // namespace lazuli
