#include "core/plan/explain.h"

#include "core/base/json.h"

namespace lazuli {
namespace {

std::string_view combinerName(Opcode opcode) {
  if (opcode == Opcode::Add) return "sum";
  if (opcode == Opcode::Mul) return "prod";
  return opcode == Opcode::Maximum ? "max" : "min";
}

const char* nameOf(prim::Solver::Method method) {
  switch (method) {
    case prim::Solver::Method::Solve:
      return "solve";
    case prim::Solver::Method::Inverse:
      return "inv";
    case prim::Solver::Method::Determinant:
      return "det";
    case prim::Solver::Method::SplitDeterminant:
      return "slogdet";
    case prim::Solver::Method::Exponential:
      return "expm";
    case prim::Solver::Method::SolveLower:
    case prim::Solver::Method::SolveUpper:
      return "solveTriangular";
    case prim::Solver::Method::Cofactors:
      return "cofactors";
    case prim::Solver::Method::Cholesky:
      return "cholesky";
    case prim::Solver::Method::LeastSquares:
      break;
  }
  return "lstsq";
}

const char* nameOf(prim::Decomposition::Method method) {
  switch (method) {
    case prim::Decomposition::Method::Eig:
      return "eig";
    case prim::Decomposition::Method::EigValues:
      return "eigvals";
    case prim::Decomposition::Method::EighValues:
      return "eigvalsh";
    case prim::Decomposition::Method::SvdValues:
      return "svdvals";
    case prim::Decomposition::Method::Complement:
    case prim::Decomposition::Method::Qr:
      return "qr";
    case prim::Decomposition::Method::Eigh:
      return "eigh";
    case prim::Decomposition::Method::Svd:
      break;
  }
  return "svd";
}

// Its kind's name, or that of the call which users know it by.
std::string nameOf(const Routine& routine) {
  const Kind kind = routine.kind();
  if (kind == Kind::Scan)
    return formatText("cum{}", combinerName(routine.as<prim::Scan>().combiner));
  if (kind == Kind::Sort && routine.shape != routine.inputs[0].layout.shape) return "topk";
  if (kind == Kind::Solver) return nameOf(routine.as<prim::Solver>().method);
  if (kind == Kind::Decomposition) return nameOf(routine.as<prim::Decomposition>().method);
  if (kind != Kind::Fft) return lazuli::nameOf(kind);
  const auto& fft = routine.as<prim::Fft>();
  return formatText("{}{}fft", fft.isInverse ? "i" : "", fft.isReal ? "r" : "");
}

Json describeBuffer(const Buffer& buffer) {
  Json shape = Json::list();
  for (const Dim size : buffer.shape)
    size.isSymbolic() ? shape.add(toString(size)) : shape.add(size.value());
  return Json::object().set("shape", shape).set("dtype", infoOf(buffer.dtype).name);
}

// Numbers a plan's values: step by step, the arguments that it is first to read, then its
// operations.
class ValueNumbering {
 public:
  explicit ValueNumbering(const Plan& plan) : plan_(plan), valueIn_(plan.buffers.size(), kUnread) {}

  // Describes steps as one. They must come in running order.
  Json describe(std::span<const Step> steps) {
    Json inputs = Json::list();
    for (const Step& step : steps) {
      step.forEachRead([&](const Access& access) {
        if (valueOf(access) != kUnread) return;
        const Buffer& buffer = plan_.buffers[access.buffer];
        if (buffer.role != Buffer::Role::Argument) return;
        inputs.add(describeBuffer(buffer));
        valueIn_[access.buffer] = count_++;
      });
    }
    ops_ = operands_ = Json::list();
    for (const Step& step : steps) {
      if (step.routine) {
        for (const Kernel& feeder : step.routine->feeders) addKernel(feeder);
        for (const Access& input : step.routine->inputs) {
          if (input.buffer != kNoBuffer) read(valueOf(input));
        }
        valueIn_[step.routine->output] = addOp(nameOf(*step.routine));
        for (const BufferId id : step.routine->laterOutputs) valueIn_[id] = count_ - 1;
      }
      for (const Kernel& kernel : step.kernels) addKernel(kernel);
    }
    const Step& step = steps.back();
    if (ops_.isEmpty()) {
      read(valueIn_[step.output()]);
      valueIn_[step.output()] = addOp("copy");
    }
    return describeBuffer(plan_.buffers[step.output()])
        .set("inputs", inputs)
        .set("ops", ops_)
        .set("operands", operands_);
  }

 private:
  static constexpr int kPosition = -1;
  static constexpr int kUnread = -2;

  int valueOf(const Access& access) const {
    return access.buffer == kNoBuffer ? kPosition : valueIn_[access.buffer];
  }

  void read(int value) { reads_.add(value); }

  int addOp(std::string_view name) {
    ops_.add(name);
    operands_.add(std::exchange(reads_, Json::list()));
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
  Json ops_ = Json::list();
  Json operands_ = Json::list();
  Json reads_ = Json::list();
};

}  // namespace

std::string explain(const Plan& plan, const Integers& onGpu,
                    const std::vector<double>& milliseconds) {
  ValueNumbering numbering(plan);
  std::vector<int> memoryOf(plan.buffers.size());
  int memories = 0;
  Json steps = Json::list();
  for (size_t first = 0, count = 0; first < plan.steps.size(); first += count) {
    count = 1 + plan.steps[first].selection.steps;
    for (size_t at = 0; at < count && !onGpu.empty(); ++at) {
      if (onGpu[static_cast<int>(first + at)] != 0) count = 1;
    }
    const std::span<const Step> together(&plan.steps[first], count);
    for (const Step& part : together)
      part.forEachWrite([&](BufferId id) { memoryOf[id] = memories; });
    const Step& step = together.back();
    if (step.overwrites == kNoBuffer) {
      ++memories;
    } else {
      memoryOf[step.output()] = memoryOf[step.overwrites];
    }
    Json description = numbering.describe(together);
    description.set("buffer", memoryOf[step.output()]).set("why", first);
    if (!milliseconds.empty()) description.set("ms", milliseconds[first]);
    steps.add(description);
  }
  return steps.text();
}

}  // namespace lazuli
