#include "core/plan/schedule.h"

#include <algorithm>

namespace lazuli {
namespace {

struct Uses {
  int writer = -1;
  // Other than the writer.
  int firstReader = -1;
  int lastReader = -1;
};

std::vector<Uses> findUses(const Plan& plan) {
  std::vector<Uses> uses(plan.buffers.size());
  for (int index = 0; index < std::ssize(plan.steps); ++index) {
    plan.steps[index].forEachWrite([&](BufferId buffer) { uses[buffer].writer = index; });
    plan.steps[index].forEachRead([&](const Access& read) {
      if (read.buffer == kNoBuffer || uses[read.buffer].writer == index) return;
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

// Whether the access is all of a buffer, in order.
bool readsAll(const Plan& plan, const Access& access, BufferId id) {
  return readsInStep(plan, {access.layout.shape, {access}, {}, {}}, id) && access.buffer == id;
}

constexpr int64_t kMostSelected = 1024;

// What `reader` selects from the buffer `scores`. It has no steps if that is not all that it does.
Selection selectionBy(const Plan& plan, const Step& reader, BufferId scores) {
  Selection selection;
  if (reader.routine) {
    const Routine& sort = *reader.routine;
    if (sort.kind() != Kind::Sort || !readsAll(plan, sort.inputs[0], scores) ||
        sort.shape.back().value() < 1 || sort.shape.back().value() > kMostSelected)
      return {};
    const auto [descending, givesIndices, isForMedian] = sort.as<prim::Sort>();
    selection = {1, false, descending, static_cast<int>(sort.shape.back().value()),
                 sort.inputs[0].layout.shape.back()};
    (givesIndices ? selection.positions : selection.values) = sort.output;
    return selection;
  }
  const Kernel& kernel = reader.kernels[0];
  if (!kernel.reduction || !kernel.reduction->findsIndex || !readsInStep(plan, kernel, scores) ||
      splittableAxes(kernel) + kernel.reduction->axes.size() != kernel.shape.size())
    return {};
  return {1,
          true,
          kernel.reduction->opcode == Opcode::Maximum,
          1,
          sizeOf(permute(kernel.shape, kernel.reduction->axes)),
          kNoBuffer,
          kernel.output};
}

// Whether `reader` takes the scores at the positions that `sort` finds, as `topkWithIndices` does.
bool takesSelected(const Plan& plan, const Step& reader, const Step& sort) {
  if (!sort.routine || !reader.routine || reader.routine->kind() != Kind::Gather) return false;
  const Routine& gather = *reader.routine;
  const Addressing& addressing = gather.as<prim::Gather>().addressing;
  const int last = gather.shape.size() - 1;
  bool takes = gather.shape == sort.routine->shape && gather.inputs.size() == 2 &&
               gather.inputs[0] == sort.routine->inputs[0] && addressing.indexedAxes[0] == last &&
               readsAll(plan, gather.inputs[1], sort.output());
  for (int axis = 0; takes && axis <= last; ++axis)
    takes = addressing.walkedAxes[axis] == (axis == last ? Addressing::kNone : axis);
  return takes;
}

// It is made by the product's first reader, and perhaps its last too.
Selection selectionOf(const Plan& plan, const Step& product, const Uses& use) {
  // A unit goes through the whole depth, and must still be short enough for a run to pause.
  constexpr int64_t kDeepest = 8192;
  const Dim depth = product.routine->inputs[0].layout.shape.back();
  if (use.firstReader < 0 || !depth.isKnownBelow(kDeepest + 1)) return {};
  // A reader of two products selects from one, and loads the other.
  if (plan.steps[use.firstReader - 1].selection.steps > 0) return {};
  const Step& first = plan.steps[use.firstReader];
  Selection selection = selectionBy(plan, first, product.output());
  // With fewer in a row, storing them and selecting once is quicker than keeping a heap.
  const int64_t fewestScores =
      selection.isArgReduction
          ? 128
          : selection.kept * std::max<int64_t>(256, int64_t{8} * selection.kept);
  if (selection.steps == 0 || selection.length.isKnownBelow(fewestScores) ||
      (selection.isArgReduction && !product.kernels.empty() &&
       !first.kernels[0].instructions.empty()))
    return {};
  if (use.lastReader == use.firstReader) return selection;
  for (int between = use.firstReader + 1; between < use.lastReader; ++between) {
    if (readsOutputOf(plan.steps[between], product)) return {};
  }
  const Step& last = plan.steps[use.lastReader];
  const Selection twin = selectionBy(plan, last, product.output());
  const bool isTwin = twin.steps > 0 && !twin.isArgReduction && !selection.isArgReduction &&
                      twin.descending == selection.descending && twin.kept == selection.kept &&
                      twin.length == selection.length &&
                      (twin.values == kNoBuffer) != (selection.values == kNoBuffer);
  if (!isTwin && (selection.values != kNoBuffer || !takesSelected(plan, last, first))) return {};
  (selection.values == kNoBuffer ? selection.values : selection.positions) = last.output();
  selection.steps = 2;
  return selection;
}

// What an assignment copies before it changes any of it, if that is all of a buffer.
BufferId baseOf(const Plan& plan, const Step& step) {
  if (!step.routine) return kNoBuffer;
  const Routine& routine = *step.routine;
  if (routine.kind() != Kind::Scatter && !routine.startsFromWhole) return kNoBuffer;
  const Access& whole = routine.inputs[0];
  const Buffer& buffer = plan.buffers[whole.buffer];
  const bool isAll = whole.startsAtZero() && whole.layout.isContiguous() &&
                     whole.dtype == buffer.dtype && sizeOf(buffer.shape) == sizeOf(routine.shape);
  return isAll ? whole.buffer : kNoBuffer;
}

Shape withoutOnes(Shape shape) {
  for (int axis = 0; (axis = shape.indexOf(1)) >= 0;) shape.erase(axis);
  return shape;
}

int countReads(const Step& step, BufferId id) {
  int count = 0;
  step.forEachRead([&](const Access& read) { count += read.buffer == id ? 1 : 0; });
  return count;
}

void noteBases(Plan& plan) {
  std::vector<int> leadsToResult(plan.buffers.size());
  for (int index = static_cast<int>(plan.steps.size()) - 1; index >= 0; --index) {
    Step& step = plan.steps[index];
    const BufferId base = baseOf(plan, step);
    if (base == kNoBuffer || plan.buffers[base].lastReader != index) continue;
    step.base = base;
    step.leadsToResult = leadsToResult[step.output()] != 0 ||
                         plan.buffers[step.output()].role == Buffer::Role::Result;
    leadsToResult[base] = step.leadsToResult ? 1 : 0;
    if (plan.buffers[base].role == Buffer::Role::Temporary && countReads(step, base) == 1)
      step.overwrites = base;
  }
}

}  // namespace

void attachFeeders(Plan& plan) {
  const std::vector<Uses> uses = findUses(plan);
  std::vector<int> reads(plan.buffers.size());
  for (const Step& step : plan.steps) {
    step.forEachRead([&](const Access& read) {
      if (read.buffer != kNoBuffer) ++reads[read.buffer];
    });
  }
  for (Step& step : plan.steps) {
    if (!step.routine || step.routine->kind() != Kind::Assemble) continue;
    Routine& routine = *step.routine;
    for (size_t index = routine.startsFromWhole ? 1 : 0; index < routine.inputs.size(); ++index) {
      const Access& input = routine.inputs[index];
      if (reads[input.buffer] != 1 || !readsAll(plan, input, input.buffer)) continue;
      Step& writer = plan.steps[uses[input.buffer].writer];
      if (!isPlainMap(writer) ||
          withoutOnes(writer.kernels[0].shape) != withoutOnes(input.layout.shape))
        continue;
      routine.feeders.push_back(std::move(writer.kernels[0]));
      writer.kernels.clear();
    }
  }
  std::erase_if(plan.steps, [](const Step& step) { return !step.routine && step.kernels.empty(); });
}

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

void attachSelections(Plan& plan) {
  std::vector<Step>& steps = plan.steps;
  std::vector<Uses> uses = findUses(plan);
  // Backwards, since steps move only among the later ones.
  for (int index = static_cast<int>(steps.size()) - 1; index >= 0; --index) {
    Step& step = steps[index];
    if (!step.routine || step.routine->kind() != Kind::MatMul) continue;
    const Uses use = uses[step.output()];
    step.selection = selectionOf(plan, step, use);
    if (step.selection.steps == 0) continue;
    // The product moves down, since its reader's other inputs may not be ready any sooner.
    for (int at = index; at + 1 < use.firstReader; ++at) std::swap(steps[at], steps[at + 1]);
    for (int at = use.lastReader; at > use.firstReader + 1; --at)
      std::swap(steps[at], steps[at - 1]);
    uses = findUses(plan);
  }
}

void groupRows(Plan& plan) {
  std::vector<Step> steps;
  // A selection's steps stay as they are, and nothing joins them.
  size_t firstFree = 0;
  for (Step& step : plan.steps) {
    if (step.selection.steps > 0) firstFree = steps.size() + 1 + step.selection.steps;
    if (steps.size() <= firstFree || step.routine) {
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
    plan.buffers[id].lastReader =
        plan.buffers[id].role == Buffer::Role::Result ? kOutlivesSteps : use.lastReader;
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
  for (const Plan::Root& root : plan.roots)
    plan.buffers[root.access.buffer].lastReader = kOutlivesSteps;
  noteBases(plan);
}

}  // namespace lazuli
