#include "core/cpu/executor/executable.h"

#include "core/cpu/fused/short_reduction.h"
#include "core/graph/node.h"

namespace lazuli::cpu {
namespace {

// Indices must be in range even if nothing is read at them.
bool hasIndicesToCheck(const Routine& gather) {
  if (!gather.as<prim::Gather>().addressing.checked) return false;
  const Layout& indices = gather.inputs[1].layout;
  for (int axis = 0; axis < indices.rank(); ++axis) {
    if (indices.shape[axis] == 0 && indices.strides[axis] != 0) return false;
  }
  return true;
}

bool hasWork(const Routine& routine) {
  return countOf(routine.shape) > 0 || routine.kind() == Kind::BinCount ||
         routine.kind() == Kind::Check ||
         (routine.kind() == Kind::Gather && hasIndicesToCheck(routine));
}

void addRoutine(Jobs& jobs, const Routine& routine, const Kernel* epilogue) {
  switch (routine.kind()) {
    case Kind::MatMul:
      return jobs.push_back(makeMatMulJob(routine, epilogue));
    case Kind::Pack:
      return jobs.push_back(makePackJob(routine));
    case Kind::Scan:
      if (isComplex(routine.dtype)) return jobs.push_back(makeComplexScanJob(routine));
      return jobs.push_back(makeScanJob(routine));
    case Kind::Sort:
      return jobs.push_back(makeSortJob(routine));
    case Kind::Gather:
      return jobs.push_back(makeGatherJob(routine));
    case Kind::Convolution:
      return jobs.push_back(makeConvolutionJob(routine, epilogue));
    case Kind::Solver:
      if (isComplex(routine.dtype)) return jobs.push_back(makeComplexDeterminantJob(routine));
      [[fallthrough]];
    case Kind::Decomposition:
      return jobs.push_back(makeLinalgJob(routine));
    case Kind::Fft:
      return jobs.push_back(makeFftJob(routine));
    case Kind::Random:
      return jobs.push_back(makeRandomJob(routine));
    case Kind::SortedSearch:
      return jobs.push_back(makeSortedSearchJob(routine));
    case Kind::BinCount:
      return jobs.push_back(makeBinCountJob(routine));
    case Kind::TruePositions:
      return jobs.push_back(makeTruePositionsJob(routine));
    case Kind::Check:
      return jobs.push_back(makeCheckJob(routine));
    case Kind::Scatter:
      jobs.push_back(
          makeCopyJob(routine.inputs[0], routine.output, Layout::rowMajor(routine.shape)));
      return jobs.push_back(makeScatterJob(routine));
    case Kind::Assemble:
      for (size_t index = 0; index < routine.inputs.size(); ++index) {
        const Access& place = routine.places[index];
        if (countOf(place.layout.shape) > 0)
          jobs.push_back(makeCopyJob(routine.inputs[index], place.buffer, place.layout));
      }
      return;
      // These are not routines.
      LAZULI_ARGUMENTS(LAZULI_KIND_CASE)
      LAZULI_READINGS(LAZULI_KIND_CASE)
      LAZULI_ELEMENTWISE(LAZULI_KIND_CASE)
      LAZULI_SINKS(LAZULI_KIND_CASE) return;
  }
}

// Gives each access whose offset is an argument a buffer of its own, so that no job knows of those.
std::vector<Alias> aliasOffsets(Step& step, std::vector<int64_t>& bufferBytes) {
  std::vector<Alias> aliases;
  for (Access* access : step.accesses()) {
    if (access->offsetArgument == kFixedOffset) continue;
    const auto id = static_cast<BufferId>(bufferBytes.size());
    bufferBytes.push_back(0);
    aliases.push_back({id, std::exchange(access->buffer, id),
                       std::exchange(access->offsetArgument, kFixedOffset),
                       bytesOf(access->dtype)});
  }
  return aliases;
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
    Step bound = step.substitute(bindings);
    std::vector<Alias> aliases = aliasOffsets(bound, bufferBytes);
    tasks.push_back(makeTask(std::move(bound), plan, bindings));
    tasks.back().aliases = std::move(aliases);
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
