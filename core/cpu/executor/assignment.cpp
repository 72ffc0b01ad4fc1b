#include "core/cpu/executor/assignment.h"

#include "core/plan/schedule.h"

namespace lazuli::cpu {
namespace {

// Past this share of the whole, a fresh buffer and a copy of the border cost less than a patch.
constexpr int64_t kLargestPatchedShare = 4;

void addLocal(Task& task, BufferId id) {
  task.allocates.push_back(id);
  task.frees.push_back(id);
}

bool readsBaseAgain(const Step& step, const Task& task) {
  int reads = 0;
  step.forEachRead([&](const Access& read) { reads += read.buffer == step.base ? 1 : 0; });
  return reads > 1 || std::ranges::count(task.aliases, step.base, &Alias::base) > 0;
}

// Each part goes straight to its place if it can. If `readsFirst`, none does until all are read.
void addParts(Task& task, const Routine& routine, size_t first, bool readsFirst,
              std::vector<int64_t>& bufferBytes) {
  Jobs writes;
  auto feeder = routine.feeders.begin();
  for (size_t index = first; index < routine.inputs.size(); ++index) {
    Access input = routine.inputs[index];
    const Access& place = routine.places[index];
    const bool isFed = feeder != routine.feeders.end() && feeder->output == input.buffer;
    const Kernel* const kernel = isFed ? &*feeder++ : nullptr;
    const int64_t count = countOf(place.layout.shape);
    if (count == 0) continue;
    if (isFed) {
      if (std::unique_ptr<Job> direct = readsFirst ? nullptr : makeMapJob(*kernel, place)) {
        writes.push_back(std::move(direct));
        continue;
      }
      addLocal(task, input.buffer);
      task.jobs.push_back(makeMapJob(*kernel));
    } else if (readsFirst) {
      const Access staged{static_cast<BufferId>(bufferBytes.size()), input.dtype,
                          Layout::rowMajor(place.layout.shape)};
      bufferBytes.push_back(count * bytesOf(input.dtype));
      addLocal(task, staged.buffer);
      task.jobs.push_back(makeCopyJob(std::exchange(input, staged), staged.buffer, staged.layout));
    }
    writes.push_back(makeCopyJob(input, place.buffer, place.layout));
  }
  for (std::unique_ptr<Job>& write : writes) task.jobs.push_back(std::move(write));
}

}  // namespace

void addAssignment(Task& task, const Step& step, std::vector<int64_t>& bufferBytes) {
  const Routine& routine = *step.routine;
  const bool isScatter = routine.kind() == Kind::Scatter;
  if (!isScatter && !startsFromWhole(routine)) {
    task.allocates.push_back(routine.output);
    return addParts(task, routine, 0, false, bufferBytes);
  }
  std::unique_ptr<Job> copy;
  if (routine.places.size() == 2)
    copy = makeBorderJob(routine.inputs[0], routine.output, routine.places[1]);
  if (copy == nullptr)
    copy = makeCopyJob(routine.inputs[0], routine.output, Layout::rowMajor(routine.shape));
  task.jobs.push_back(std::move(copy));

  Assignment& assignment = task.assignment;
  int64_t changed = isScatter ? countOf(routine.inputs[1].layout.shape) : 0;
  for (size_t index = 1; index < routine.places.size(); ++index) {
    changed += countOf(routine.places[index].layout.shape);
    if (countOf(routine.places[index].layout.shape) > 0)
      assignment.places.push_back(routine.places[index]);
  }
  const int64_t count = countOf(routine.shape);
  const bool isSmall = step.base != kNoBuffer && kLargestPatchedShare * changed <= count &&
                       count * bytesOf(routine.dtype) >= Storage::kSmallestPatched;
  const bool readsAgain = step.base != kNoBuffer && readsBaseAgain(step, task);
  assignment.width = bytesOf(routine.dtype);
  assignment.mayPatch = isSmall && step.leadsToResult;
  assignment.readsFirst = !isScatter && isSmall && (assignment.mayPatch || readsAgain);
  if (!readsAgain || assignment.readsFirst) assignment.base = step.base;
  if (assignment.base == kNoBuffer) task.allocates.push_back(routine.output);
  if (isScatter) return task.jobs.push_back(makeScatterJob(routine));
  addParts(task, routine, 1, assignment.readsFirst, bufferBytes);
}

}  // namespace lazuli::cpu
