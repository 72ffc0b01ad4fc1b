#include "core/gpu/wgsl/lowering.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/base/text.h"
#include "core/gpu/wgsl/expressions.h"
#include "core/graph/node.h"
#include "core/plan/kernel_parts.h"

namespace lazuli::wgsl {
namespace {

// Adds axes of `sizes` on which the access does not move.
void extend(Access& access, const Shape& sizes) {
  access.layout.shape.append(sizes);
  access.layout.strides.append(Dims(sizes.size(), 0));
}

// Makes the users of `value` read `load` in its place. The other values each move up by one.
void replaceWithLoad(Kernel& kernel, int value, const Access& load) {
  kernel.loads.insert(kernel.loads.begin(), load);
  for (Instruction& instruction : kernel.instructions) {
    for (int& operand : instruction.operands) operand = operand == value ? 0 : operand + 1;
  }
}

bool hasShader(Kind kind) {
  switch (kind) {
    case Kind::MatMul:
      LAZULI_ELEMENTWISE(LAZULI_KIND_CASE)
      LAZULI_SINKS(LAZULI_KIND_CASE) return true;
    case Kind::Scan:
    case Kind::Assemble:
    case Kind::Pack:
    case Kind::Convolution:
    case Kind::Attention:
    case Kind::WindowGradient:
    case Kind::Sort:
    case Kind::Gather:
    case Kind::Scatter:
    case Kind::SortedSearch:
    case Kind::BinCount:
    case Kind::TruePositions:
    case Kind::Solver:
    case Kind::Decomposition:
    case Kind::Fft:
    case Kind::Random:
    case Kind::Loop:
    case Kind::Check:
      LAZULI_ARGUMENTS(LAZULI_KIND_CASE)
      LAZULI_READINGS(LAZULI_KIND_CASE) break;
  }
  return false;
}

}  // namespace

std::string whyUnsupported(const Step& step, const std::vector<Buffer>& buffers) {
  if (step.routine && !hasShader(step.routine->kind()))
    return "the GPU has no kernel for this operation";
  if (step.routine && step.routine->as<prim::MatMul>().readsOnlyPanels)
    return "its weights are kept only in the form that the CPU reads";
  if (step.routine && step.routine->dtype != DType::F32) {
    return formatText("the GPU multiplies f32 and f16 matrices, not {}", step.routine->dtype);
  }
  std::string why;
  const auto check = [&](DType dtype) {
    if (!supports(dtype)) why = formatText("the GPU has no {}, and nothing is downcast", dtype);
  };
  step.forEachWrite([&](BufferId id) { check(buffers[id].dtype); });
  step.forEachRead([&](const Access& read) {
    check(read.dtype);
    if (read.layout.shape.contains(0)) why = "it has no elements";
  });
  for (const Kernel& kernel : step.kernels) {
    for (const Instruction& instruction : kernel.instructions) {
      check(instruction.dtype);
      if (why.empty() && !supports(instruction.opcode))
        why = formatText("the GPU has no {} that is right over its whole range",
                         infoOf(instruction.opcode).name);
    }
  }
  return why;
}

std::vector<Dispatch> Lowering::lower(const Step& step, const std::vector<Buffer>& planned) {
  if (step.routine) {
    lowerProduct(*step.routine, step.kernels.empty() ? nullptr : step.kernels.data(),
                 planned[step.output()].dtype);
  } else {
    for (const Kernel& kernel : step.kernels) lowerKernel(kernel, planned[kernel.output].dtype);
  }
  return std::exchange(dispatches_, {});
}

Access Lowering::addTemporary(DType dtype, const Shape& shape) {
  checkStorable(shape);
  buffers_.push_back({sizeOf(shape).value() * bytesOf(dtype), 0, std::nullopt});
  return {static_cast<BufferId>(buffers_.size()) - 1, dtype, Layout::rowMajor(shape)};
}

int Lowering::bindingsOf(const Kernel& kernel) const {
  return static_cast<int>(std::ranges::count_if(kernel.loads, [&](const Access& load) {
    return load.buffer >= 0 && !buffers_[load.buffer].scalar;
  }));
}

// Stores the first values that would need too many bindings, until the rest fits.
Kernel Lowering::withinBindings(Kernel kernel) {
  const int room = limits_.bindings - 2;
  while (bindingsOf(kernel) > room) {
    int value = static_cast<int>(kernel.loads.size());
    while (bindingsOf(extract(kernel, value)) <= room) ++value;
    const auto& operands = kernel.instructions[value - kernel.loads.size()].operands;
    const int widest = *std::ranges::max_element(
        operands, {}, [&](int operand) { return bindingsOf(extract(kernel, operand)); });
    Kernel part = extract(kernel, widest);
    const Access stored = addTemporary(kernel.dtypeOf(widest), kernel.shape);
    part.output = stored.buffer;
    lowerKernel(part, stored.dtype);
    replaceWithLoad(kernel, widest, stored);
    Kernel rest = extract(kernel, kernel.valueCount() - 1);
    kernel.loads = std::move(rest.loads);
    kernel.instructions = std::move(rest.instructions);
  }
  return kernel;
}

void Lowering::lowerKernel(Kernel kernel, DType result) {
  Pass pass;
  pass.body = withinBindings(std::move(kernel));
  pass.reduction = pass.body.reduction;
  const Axes reduced = pass.reduction ? pass.reduction->axes : Axes();
  Axes order;
  for (int axis = 0; axis < pass.shape().size(); ++axis) {
    if (!reduced.contains(axis)) order.push_back(axis);
  }
  pass.keptAxes = order.size();
  const Shape reducedShape = permute(pass.shape(), reduced);
  Access output{pass.body.output, result, Layout::rowMajor(permute(pass.shape(), order))};
  extend(output, reducedShape);
  order.append(reduced);
  pass.body.shape = permute(pass.shape(), order);
  for (Access& load : pass.body.loads) load.layout = load.layout.permuted(order);
  if (pass.reduction && pass.reduction->isScaled)
    pass.factor = static_cast<float>(1 / sumUnit(sizeOf(reducedShape).value()));
  if (pass.reduction && pass.reduction->findsIndex) {
    pass.positions = {kNoBuffer, DType::I32,
                      Layout::rowMajor(reducedShape).broadcastTo(pass.shape())};
    pass.positionOutput = output;
  } else {
    pass.valueOutput = output;
  }
  lowerPass(std::move(pass));
}

void Lowering::lowerProduct(const Routine& routine, const Kernel* epilogue, DType result) {
  const int rank = routine.shape.size();
  const Shape depth{routine.inputs[0].layout.shape.back()};
  Pass pass;
  pass.keptAxes = rank;
  pass.reduction = {Opcode::Add, {}, false};
  pass.body.shape = routine.shape;
  pass.body.shape.append(depth);
  pass.body.loads = {routine.inputs[0], routine.inputs[1]};
  Dims& left = pass.body.loads[0].layout.strides;
  Dims& right = pass.body.loads[1].layout.strides;
  left.insert(rank - 1, 0);
  std::swap(right[rank - 2], right[rank - 1]);
  right.insert(rank - 2, 0);
  for (Access& load : pass.body.loads) load.layout.shape = pass.shape();

  // A tile would be mostly padding for a vector or a tiny matrix, so those are sums of products.
  const int64_t rows = routine.shape[rank - 2].value();
  const int64_t columns = routine.shape[rank - 1].value();
  pass.isProduct = std::min(rows, columns) > 2 && rows * columns > 256;
  if (!pass.isProduct) {
    pass.body.instructions = {{Opcode::Cast, DType::F32, {0}},
                              {Opcode::Cast, DType::F32, {1}},
                              {Opcode::Mul, DType::F32, {2, 3}}};
  }

  pass.valueOutput = {epilogue != nullptr ? epilogue->output : routine.output, result,
                      Layout::rowMajor(routine.shape)};
  std::optional<Kernel> afterwards;
  if (epilogue != nullptr) {
    const auto fits = [&](const Access& load) {
      return load.layout.reshaped(routine.shape).has_value();
    };
    const bool fuses =
        bindingsOf(*epilogue) + 2 <= limits_.bindings && std::ranges::all_of(epilogue->loads, fits);
    if (!fuses) pass.valueOutput = addTemporary(DType::F32, routine.shape);
    for (Access& load : (fuses ? pass.epilogue = *epilogue : afterwards.emplace(*epilogue)).loads) {
      if (load.buffer == routine.output) load.buffer = fuses ? kIncoming : pass.valueOutput->buffer;
    }
    for (Access& load : pass.epilogue.loads) {
      load.layout = load.layout.reshaped(routine.shape).value();
      extend(load, depth);
    }
  }
  extend(*pass.valueOutput, depth);
  lowerPass(std::move(pass));
  if (afterwards) lowerKernel(*afterwards, result);
}

void Lowering::lowerPass(Pass pass) {
  pass.simplify();
  const int rank = pass.shape().size();
  const Shape kept = pass.shape().slice(0, pass.keptAxes);
  const Shape reduced = pass.shape().slice(pass.keptAxes, rank);
  const int64_t outputs = sizeOf(kept).value();
  Integers whole;
  for (const Dim size : pass.shape()) whole.push_back(size.value());
  const Integers boxSize = pass.fitBoxes(whole, limits_, 1);
  int64_t boxes = 1;
  for (int axis = pass.keptAxes; axis < rank; ++axis) boxes *= ceilDiv(whole[axis], boxSize[axis]);
  const int64_t mostParts = std::max<int64_t>(1, limits_.bindingBytes / 16 / outputs / boxes);
  const Parts parts =
      (pass.isProduct ? partsOfProduct : partsOfReduction)(pass, boxSize, mostParts);
  const int64_t count = boxes * parts.count;
  if (count == 1) return writeBoxes(pass, boxSize, parts);

  // Each part of each box stores a partial result for every output, and another pass reduces those.
  // An output's partial results lie together, so that one binding can always show them all.
  Pass rest;
  rest.keptAxes = pass.keptAxes;
  rest.reduction = pass.reduction;
  rest.factor = pass.factor;
  rest.epilogue = std::exchange(pass.epilogue, {});
  rest.valueOutput = pass.valueOutput;
  rest.positionOutput = pass.positionOutput;
  rest.body.shape = kept;
  rest.body.shape.push_back(count);
  for (Access* access : rest.accesses()) {
    access->layout = access->layout.axes(0, pass.keptAxes);
    extend(*access, {count});
  }
  const auto passOn = [&](std::optional<Access>& output, DType dtype) {
    Access partials = addTemporary(dtype, {outputs, count});
    partials.layout = Layout::rowMajor(rest.shape());
    output = {partials.buffer, dtype, partials.layout.axes(0, pass.keptAxes)};
    extend(*output, reduced);
    return partials;
  };
  rest.body.loads = {passOn(pass.valueOutput, lanesOf(pass.bodyDType()))};
  if (pass.positions || pass.factor != 1) rest.positions = passOn(pass.positionOutput, DType::I32);
  writeBoxes(pass, pass.fitBoxes(boxSize, limits_, count), parts);
  lowerPass(std::move(rest));
}

void Lowering::writeBoxes(const Pass& pass, const Integers& boxSize, Parts parts) {
  const int rank = boxSize.size();
  Integers counts;
  for (int axis = 0; axis < rank; ++axis)
    counts.push_back(ceilDiv(pass.shape()[axis].value(), boxSize[axis]));
  for (int64_t number = 0; number < productOf(counts, 0, rank); ++number) {
    Box box;
    for (int axis = 0; axis < rank; ++axis) {
      box.start.push_back(number / productOf(counts, axis + 1, rank) % counts[axis] *
                          boxSize[axis]);
      box.size.push_back(std::min(boxSize[axis], pass.shape()[axis].value() - box.start[axis]));
    }
    Pass placed = pass;
    for (std::optional<Access>* output : {&placed.valueOutput, &placed.positionOutput}) {
      if (output->has_value())
        output->value().layout.offset =
            number % productOf(counts, pass.keptAxes, rank) * parts.count;
    }
    dispatches_.push_back((pass.isProduct ? writeProduct : writeReduction)(
        Shader(placed, box, parts, buffers_), limits_));
  }
}

}  // namespace lazuli::wgsl
