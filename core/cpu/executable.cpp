#include "core/cpu/executable.h"

#include "core/cpu/short_reduction.h"
#include "core/graph/primitives.h"

namespace lazuli::cpu {
namespace {

void addRoutine(Jobs& jobs, const Routine& routine, const Kernel* epilogue) {
  switch (routine.kind) {
    case Kind::MatMul:
      return jobs.push_back(makeMatMulJob(routine, epilogue));
    case Kind::Pack:
      return jobs.push_back(makePackJob(routine));
    case Kind::Scan:
      return jobs.push_back(makeScanJob(routine));
    case Kind::Sort:
      return jobs.push_back(makeSortJob(routine));
    case Kind::Gather:
      return jobs.push_back(makeGatherJob(routine));
    case Kind::Convolution:
      return jobs.push_back(makeConvolutionJob(routine, epilogue));
    case Kind::Linalg:
      return jobs.push_back(makeLinalgJob(routine));
    case Kind::Fft:
      return jobs.push_back(makeFftJob(routine));
    case Kind::Random:
      return jobs.push_back(makeRandomJob(routine));
    case Kind::Search:
      return jobs.push_back(makeSearchJob(routine));
    case Kind::Scatter:
      jobs.push_back(
          makeCopyJob(routine.inputs[0], routine.output, Layout::rowMajor(routine.shape)));
      return jobs.push_back(makeScatterJob(routine));
    default:
      for (int index = 0; index < std::ssize(routine.inputs); ++index) {
        const Access& part = routine.inputs[index];
        if (countOf(part.layout.shape) == 0) continue;
        jobs.push_back(makeCopyJob(part, routine.output,
                                   decodePlace(routine.attributes, index, part.layout.shape)));
      }
  }
}

// Indices must be in range even if nothing is read or counted at them.
bool hasWork(const Routine& routine) {
  if (routine.kind == Kind::Search && routine.opcode == Opcode::Add) return true;
  if (countOf(routine.shape) > 0) return true;
  if (routine.kind != Kind::Gather || !Addressing::decode(routine.attributes).checked) return false;
  const Layout& indices = routine.inputs[1].layout;
  for (int axis = 0; axis < indices.rank(); ++axis) {
    if (indices.shape[axis] == 0 && indices.strides[axis] != 0) return false;
  }
  return true;
}

Task makeTask(Step step, const Plan& plan, const Bindings& bindings) {
  for (Kernel& kernel : step.kernels)
    unrollShortReduction(kernel, plan.buffers[kernel.output].dtype);
  Task task{{}, {}, step.output(), step.overwrites, step.releases};
  const auto shapeOf = [&](BufferId id) { return bindings.apply(plan.buffers[id].shape); };
  std::unique_ptr<Job> rowJob = step.rowAxes > 0 ? makeRowJob(step, plan.buffers) : nullptr;
  step.forEachWrite([&](BufferId id) {
    const bool isLocal = std::ranges::count(step.locals, id) > 0;
    if (isLocal && rowJob != nullptr) return;
    checkStorable(shapeOf(id));
    if (isLocal) task.frees.push_back(id);
    if (step.overwrites == kNoBuffer && std::ranges::count(task.allocates, id) == 0)
      task.allocates.push_back(id);
  });

  if (rowJob != nullptr) {
    task.jobs.push_back(std::move(rowJob));
  } else if (step.routine) {
    const Kernel* epilogue = step.kernels.empty() ? nullptr : step.kernels.data();
    if (hasWork(*step.routine)) addRoutine(task.jobs, *step.routine, epilogue);
  } else {
    for (const Kernel& kernel : step.kernels) {
      if (countOf(shapeOf(kernel.output)) == 0) continue;
      task.jobs.push_back(kernel.reduction
                              ? makeReduceJob(kernel, plan.buffers[kernel.output].dtype)
                              : makeMapJob(kernel));
    }
  }
  return task;
}

}  // namespace

Executable::Executable(const Plan& plan, const Bindings& bindings) {
  for (const Buffer& buffer : plan.buffers) {
    bufferBytes.push_back(countOf(bindings.apply(buffer.shape)) * bytesOf(buffer.dtype));
  }
  for (const Step& step : plan.steps) {
    tasks.push_back(makeTask(step.substitute(bindings), plan, bindings));
    for (const auto& job : tasks.back().jobs) cost += job->cost;
  }
}

Executable Executable::copyOf(DType dtype, const Layout& source) {
  checkStorable(source.shape);
  Executable executable;
  executable.bufferBytes = {0, countOf(source.shape) * bytesOf(dtype)};
  Task& task = executable.tasks.emplace_back(Task{{}, {1}, 1, kNoBuffer, {}});
  task.jobs.push_back(makeCopyJob({0, dtype, source}, 1, Layout::rowMajor(source.shape)));
  return executable;
}

}  // namespace lazuli::cpu
