#include "core/cpu/executor/executable.h"

#include "core/cpu/executor/assignment.h"
#include "core/cpu/fused/short_reduction.h"
#include "core/graph/node.h"

namespace lazuli::cpu {
namespace {

// What a loop counts for in progress reports, since its count may not be known before it runs.
constexpr double kUsualSteps = 1000;
// For each element of the results.
constexpr double kCheapCost = 12;

// Indices must be in range even if nothing is read at them.
bool hasIndicesToCheck(const Routine& gather) {
  const Addressing& addressing = gather.as<prim::Gather>().addressing;
  if (!addressing.checked) return false;
  const Layout& indices = gather.inputs[1].layout;
  for (int axis = 0; axis < indices.rank(); ++axis) {
    if (indices.shape[axis] == 0 &&
        (indices.strides[axis] != 0 || addressing.walkedAxes[axis] == Addressing::kNone))
      return false;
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
    case Kind::WindowGradient:
      return jobs.push_back(makeWindowGradientJob(routine));
    case Kind::Attention:
      return jobs.push_back(makeAttentionJob(routine));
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
    // These have tasks of their own kind.
    case Kind::Scatter:
    case Kind::Assemble:
    case Kind::Loop:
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
    if (access->offsetArgument == kFixedOffset || access->buffer == kNoBuffer) continue;
    const auto id = static_cast<BufferId>(bufferBytes.size());
    bufferBytes.push_back(0);
    aliases.push_back({id, std::exchange(access->buffer, id),
                       std::exchange(access->offsetArgument, kFixedOffset),
                       bytesOf(access->dtype)});
  }
  return aliases;
}

std::unique_ptr<LoopTask> makeLoopTask(const Routine& routine) {
  auto loop = std::make_unique<LoopTask>(LoopTask{
      routine.operation,
      routine.inputs,
      {routine.output},
      routine.loop,
      std::make_shared<const Executable>(routine.loop->plan, routine.as<prim::Loop>().bindings())});
  for (const BufferId id : routine.laterOutputs) loop->outputs.push_back(id);
  return loop;
}

Task makeTask(Step step, const Plan& plan, const Bindings& bindings,
              std::vector<int64_t>& bufferBytes) {
  Task task{{}, {}, step.output(), kNoBuffer, step.releases, aliasOffsets(step, bufferBytes)};
  const bool assigns = step.routine && (step.routine->kind() == Kind::Assemble ||
                                        step.routine->kind() == Kind::Scatter);
  if (assigns && hasWork(*step.routine)) {
    checkStorable(step.routine->shape);
    if (std::ranges::count(step.locals, task.output) > 0) task.frees.push_back(task.output);
    addAssignment(task, step, bufferBytes);
    return task;
  }
  if (!assigns) task.overwrites = step.overwrites;
  for (Kernel& kernel : step.kernels)
    unrollShortReduction(kernel, plan.buffers[kernel.output].dtype);
  const auto shapeOf = [&](BufferId id) { return bindings.apply(plan.buffers[id].shape); };
  std::unique_ptr<Job> rowJob = step.rowAxes > 0 ? makeRowJob(step, plan.buffers) : nullptr;
  step.forEachWrite([&](BufferId id) {
    const bool isLocal = std::ranges::count(step.locals, id) > 0;
    if (isLocal && rowJob != nullptr) return;
    checkStorable(shapeOf(id));
    if (isLocal) task.frees.push_back(id);
    if (task.overwrites == kNoBuffer && std::ranges::count(task.allocates, id) == 0)
      task.allocates.push_back(id);
  });

  if (rowJob != nullptr) {
    task.jobs.push_back(std::move(rowJob));
  } else if (step.routine && step.routine->kind() == Kind::Loop) {
    task.loop = makeLoopTask(*step.routine);
    task.cost = kUsualSteps * (task.loop->body->cost + 1);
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

// `steps` and `tasks` start at a product that has a selection.
void mergeSelection(const Step* steps, Task* tasks, const Bindings& bindings,
                    std::vector<int64_t>& bufferBytes) {
  if (tasks->jobs.empty()) return;
  Step step = steps->substitute(bindings);
  const Routine& product = *step.routine;
  if (step.selection.isArgReduction && step.kernels.empty())
    step.kernels = steps[1].substitute(bindings).kernels;
  if (step.kernels.empty()) {
    step.kernels.push_back({product.shape,
                            {{product.output, product.dtype, Layout::rowMajor(product.shape)}},
                            {},
                            {}});
  }
  Task& merged = *(tasks->merged = std::make_unique<Task>());
  merged.steps += step.selection.steps;
  merged.aliases = aliasOffsets(step, bufferBytes);
  merged.jobs.push_back(makeMatMulJob(product, step.kernels.data(), &step.selection));
  merged.jobs[0]->cost = 0;
  for (int at = 0; at < merged.steps; ++at) {
    if (at > 0) merged.allocates.push_back(tasks[at].output);
    for (const BufferId id : tasks[at].frees) merged.frees.push_back(id);
    merged.cost = merged.jobs[0]->cost += tasks[at].cost;
  }
}

}  // namespace

Executable::Executable(const Plan& plan, const Bindings& bindings) {
  plan.check(bindings);
  double resultElements = 0;
  for (const Buffer& buffer : plan.buffers) {
    const int64_t count = countOf(bindings.apply(buffer.shape));
    bufferBytes.push_back(count * bytesOf(buffer.dtype));
    lastReaders.push_back(buffer.lastReader);
    if (buffer.role == Buffer::Role::Result) resultElements += static_cast<double>(count);
  }
  for (const Step& step : plan.steps) {
    Task& task =
        tasks.emplace_back(makeTask(step.substitute(bindings), plan, bindings, bufferBytes));
    for (const auto& job : task.jobs) task.cost += job->cost;
    cost += task.cost;
  }
  isCheap = cost <= kCheapCost * resultElements;
  for (size_t at = 0; at < tasks.size(); ++at) {
    if (plan.steps[at].selection.steps > 0)
      mergeSelection(&plan.steps[at], &tasks[at], bindings, bufferBytes);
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
