#include "core/plan/schedule.h"

#include <algorithm>

namespace lazuli {
namespace {

struct Uses {
  int writer = -1;
  int firstReader = -1;
  int lastReader = -1;
};

std::vector<Uses> findUses(const Plan& plan) {
  std::vector<Uses> uses(plan.buffers.size());
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    plan.steps[index].forEachWrite([&](BufferId buffer) { uses[buffer].writer = index; });
    plan.steps[index].forEachRead([&](const Access& read) {
      if (read.buffer == kNoBuffer) return;
      if (uses[read.buffer].firstReader < 0) uses[read.buffer].firstReader = index;
      uses[read.buffer].lastReader = index;
    });
  }
  return uses;
}

bool isPlainMap(const Step& step) {
  return !step.routine && step.kernels.size() == 1 && !step.kernels[0].reduction;
}

// Whether element i of the kernel's output depends on element i of the temporary, and on no other.
bool readsInStep(const Plan& plan, const Kernel& kernel, BufferId id) {
  const Buffer& buffer = plan.buffers[id];
  return buffer.role == Buffer::Role::Temporary && sizeOf(buffer.shape) == sizeOf(kernel.shape) &&
         std::ranges::all_of(kernel.loads, [&](const Access& load) {
           return load.buffer != id ||
                  (load.dtype == buffer.dtype && load.startsAtZero() && load.layout.isContiguous());
         });
}

bool haveSameWidth(const Plan& plan, BufferId a, BufferId b) {
  return bytesOf(plan.buffers[a].dtype) == bytesOf(plan.buffers[b].dtype);
}

// The leading axes that a kernel leaves alone, and so can be split along.
int splittableAxes(const Kernel& kernel) {
  const bool reduces = kernel.reduction && !kernel.reduction->axes.empty();
  return reduces ? kernel.reduction->axes[0] : kernel.shape.size();
}

// How many leading axes `load` follows in step with the rows that `writer` stores. Since a load
// stays inside its buffer, following them keeps it inside the current row.
int sharedAxes(const Plan& plan, const Kernel& writer, const Access& load) {
  const Layout stored = Layout::rowMajor(plan.buffers[writer.output].shape);
  if (!load.startsAtZero() || load.dtype != plan.buffers[writer.output].dtype) return 0;
  int axis = 0;
  while (axis < std::min(stored.rank(), load.layout.rank()) &&
         load.layout.shape[axis] == stored.shape[axis] &&
         (stored.shape[axis] == 1 || load.layout.strides[axis] == stored.strides[axis])) {
    ++axis;
  }
  return axis;
}

bool reduces(const Step& step) {
  return std::ranges::any_of(step.kernels, [](const Kernel& k) { return k.reduction.has_value(); });
}

bool readsOutputOf(const Step& reader, const Step& writer) {
  bool found = false;
  writer.forEachWrite([&](BufferId buffer) {
    reader.forEachRead([&](const Access& read) { found |= read.buffer == buffer; });
  });
  return found;
}

// The row axes that `group` would have with `next` in it, or 0 if it should stay out.
int joinedRowAxes(const Plan& plan, const Step& group, const Kernel& next) {
  if (group.routine || group.kernels.size() >= Step::kMaxKernels) return 0;
  if (!reduces(group) && !next.reduction) return 0;
  const Kernel& first = group.kernels[0];
  const int current = group.kernels.size() > 1 ? group.rowAxes : splittableAxes(first);
  const int limit = std::min(current, splittableAxes(next));
  int axes = 0;
  while (axes < limit && first.shape[axes] == next.shape[axes]) ++axes;
  bool sharesData = false;
  for (const Access& load : next.loads) {
    for (const Kernel& kernel : group.kernels) {
      if (load.buffer == kernel.output) axes = std::min(axes, sharedAxes(plan, kernel, load));
      sharesData |= load.buffer == kernel.output || std::ranges::count(kernel.loads, load) > 0;
    }
  }
  // Longer rows might not fit the cache, which would cost the kernels already here their gain.
  return sharesData && (axes == current || !reduces(group)) ? axes : 0;
}

}  // namespace

void attachEpilogues(Plan& plan) {
  const std::vector<Uses> uses = findUses(plan);
  for (Step& step : plan.steps) {
    if (!step.routine || !step.kernels.empty()) continue;
    if (step.routine->kind() != Kind::MatMul && step.routine->kind() != Kind::Convolution) continue;
    const BufferId product = step.routine->output;
    const Uses& use = uses[product];
    if (use.firstReader < 0 || use.firstReader != use.lastReader) continue;
    Step& reader = plan.steps[use.firstReader];
    if (!isPlainMap(reader) || !readsInStep(plan, reader.kernels[0], product)) continue;
    // The product moves down to its reader, whose other inputs may not be ready any sooner.
    reader.routine = std::exchange(step.routine, std::nullopt);
    Kernel& epilogue = reader.kernels[0];
    if (!haveSameWidth(plan, product, epilogue.output)) continue;
    reader.routine->output = epilogue.output;
    for (Access& load : epilogue.loads) {
      if (load.buffer == product) load.buffer = epilogue.output;
    }
  }
  std::erase_if(plan.steps, [](const Step& step) { return !step.routine && step.kernels.empty(); });
}

void groupRows(Plan& plan) {
  std::vector<Step> steps;
  for (Step& step : plan.steps) {
    if (steps.empty() || step.routine) {
      steps.push_back(std::move(step));
    } else if (const int axes = joinedRowAxes(plan, steps.back(), step.kernels[0]); axes > 0) {
      steps.back().kernels.push_back(std::move(step.kernels[0]));
      steps.back().rowAxes = axes;
    } else {
      // An unrelated kernel, such as a cast of the weights, goes first so as not to end the group.
      const bool goesFirst = isPlainMap(step) && reduces(steps.back()) &&
                             !readsOutputOf(step, steps.back()) &&
                             step.kernels[0].shape.size() < steps.back().kernels[0].shape.size();
      steps.insert(steps.end() - (goesFirst ? 1 : 0), std::move(step));
    }
  }
  plan.steps = std::move(steps);
}

void assignLifetimes(Plan& plan) {
  const std::vector<Uses> uses = findUses(plan);
  for (BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
    const Uses& use = uses[id];
    if (plan.buffers[id].role != Buffer::Role::Temporary || use.writer < 0) continue;
    // Nothing reads a check, or a result that only its siblings were wanted for.
    const int lastUser = std::max(use.writer, use.lastReader);
    Step& last = plan.steps[lastUser];
    (use.writer == lastUser ? last.locals : last.releases).push_back(id);
    if (isPlainMap(last) && readsInStep(plan, last.kernels[0], id) &&
        haveSameWidth(plan, id, last.output())) {
      last.overwrites = id;
    }
  }
}

}  // namespace lazuli
