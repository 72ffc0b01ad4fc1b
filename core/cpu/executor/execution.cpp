#include "core/cpu/executor/execution.h"

#include "core/base/counters.h"
#include "core/base/heap.h"
#include "core/cpu/executor/loop_run.h"
#include "core/cpu/patch.h"
#include "core/kernels/fault.h"

namespace lazuli::cpu {
namespace {

class Phase final : public Work {
 public:
  Phase(const Job& job, int64_t phase, Memory memory, std::byte* scratch)
      : job_(job), phase_(phase), memory_(memory), scratch_(scratch) {}

  void run(int64_t unit, int thread) const override {
    job_.run(phase_, unit, memory_, offsetBy(scratch_, thread * job_.scratchBytes));
  }

 private:
  const Job& job_;
  int64_t phase_;
  Memory memory_;
  std::byte* scratch_;
};

}  // namespace

Execution::Execution(std::shared_ptr<const Executable> executable, Dims offsets)
    : executable_(std::move(executable)),
      offsets_(std::move(offsets)),
      places_(executable_->bufferBytes.size()),
      addresses_(places_.size()),
      movesSeen_(engineHeap.moves()) {}

Execution::Execution(Execution&&) noexcept = default;
Execution::~Execution() = default;

void Execution::setArgument(BufferId id, const std::shared_ptr<Storage>& storage, int64_t offset) {
  if (pins_.empty()) pins_.reserve(8);
  places_[id].storage = storage.get();
  locate(id, pins_.emplace_back(storage, true).block(), offset);
}

std::shared_ptr<Storage> Execution::takeResult(BufferId id, bool isRepeated) {
  if (places_[id].storage != nullptr) return places_[id].storage->shared_from_this();
  if (!places_[id].own) return std::make_shared<Storage>(executable_->bufferBytes[id]);
  auto storage = std::make_shared<Storage>(takeBlock(id));
  if (isRepeated && executable_->isCheap && !keepsArguments_) storage->markAsCheap();
  return storage;
}

void Execution::locate(BufferId id, const Block& block, int64_t offset) {
  places_[id].home = &block;
  places_[id].offset = static_cast<size_t>(offset);
  addresses_[id] = offsetBy(block.data(), offset);
}

Memory Execution::memory() {
  if (std::exchange(movesSeen_, engineHeap.moves()) != engineHeap.moves()) {
    for (size_t id = 0; id < places_.size(); ++id) {
      const Block* const home = places_[id].home;
      if (home != nullptr && *home) addresses_[id] = home->data() + places_[id].offset;
    }
  }
  return {addresses_.data(), workspace_.data(), offsets_.data()};
}

void Execution::own(BufferId id, Block block) {
  places_[id].own = std::move(block);
  locate(id, places_[id].own);
}

bool Execution::takeOver(BufferId base, BufferId output) {
  if (!places_[base].own) return false;
  own(output, takeBlock(base));
  locate(base, places_[output].own);
  return true;
}

bool Execution::patchBase(const Task& task) {
  const Assignment& assignment = task.assignment;
  Storage* const storage = places_[assignment.base].storage;
  if (storage == nullptr || !assignment.mayPatch || keepsArguments_ ||
      static_cast<int64_t>(storage->bytes()) != executable_->bufferBytes[task.output])
    return false;
  // No other run may be reading it, and nor may this one from now on, by any view.
  const auto holds = [&](const Pin& pin) { return pin.storage().get() == storage; };
  if (storage->pins() != std::ranges::count_if(pins_, holds)) return false;
  const int lastAllowed = static_cast<int>(task_) - (assignment.readsFirst ? 0 : 1);
  for (BufferId id = 0; id < std::ssize(executable_->lastReaders); ++id) {
    if (places_[id].storage == storage && id != assignment.base &&
        executable_->lastReaders[id] > lastAllowed)
      return false;
  }

  int64_t bytes = task.jobs.back()->patchBytes;
  const int width = assignment.width;
  for (const Access& place : assignment.places)
    bytes += Patch::bytesFor(kernels::Walk(place.layout), countOf(place.layout.shape), width);
  if (!storage->isWorthPatching(bytes)) return false;
  Patch patch(bytes, width);
  setAliases(task);
  {
    const Heap::Hold hold(engineHeap);
    task.jobs.back()->saveOverwritten(patch, storage->data(), memory());
    for (const Access& place : assignment.places) {
      patch.add(storage->data(), kernels::Walk(place.layout), countOf(place.layout.shape),
                static_cast<int64_t>(places_[place.buffer].offset / width));
    }
  }
  const std::shared_ptr<Storage> successor = patch.applyTo(*storage);
  if (successor == nullptr) return false;
  setArgument(task.output, successor, 0);
  for (BufferId id = 0; id < std::ssize(places_); ++id) {
    if (places_[id].storage == storage)
      locate(id, *places_[task.output].home, static_cast<int64_t>(places_[id].offset));
  }
  return true;
}

void Execution::startTask(const Task& task) {
  if (task.assignment.base != kNoBuffer) {
    if (takeOver(task.assignment.base, task.output) || patchBase(task)) {
      finishedCost_ += task.jobs[job_++]->cost;
    } else {
      allocate(task.output);
    }
  }
  if (task.overwrites != kNoBuffer && !takeOver(task.overwrites, task.output))
    allocate(task.output);
  for (const BufferId id : task.allocates) allocate(id);
  setAliases(task);
  if (task.loop != nullptr) loop_ = std::make_unique<LoopRun>(*task.loop, *this);
}

void Execution::setAliases(const Task& task) {
  for (const auto& [id, base, offsetArgument, elementBytes] : task.aliases) {
    const int64_t bytes = offsets_[offsetArgument].value() * elementBytes;
    places_[id].home = places_[base].home;
    places_[id].offset = places_[base].offset + static_cast<size_t>(bytes);
    addresses_[id] = offsetBy(addresses_[base], bytes);
  }
}

bool Execution::advanceJob(const Job& job, double deadline) {
  if (job.workspaceBytes > 0 && !workspace_) workspace_ = Block(job.workspaceBytes);
  while (phase_ < job.phases) {
    if (unit_ == 0) {
      const Heap::Hold hold(engineHeap);
      units_ = job.begin(phase_, memory());
    }
    const int64_t scratchBytes = job.scratchBytes * (units_ > 1 ? threadPool().threads() : 1);
    if (scratchBytes > static_cast<int64_t>(scratch_.bytes())) {
      scratch_ = Block();
      scratch_ = Block(scratchBytes);
    }
    unit_ =
        threadPool().run(Phase(job, phase_, memory(), scratch_.data()), unit_, units_, deadline);
    kernels::fault.raise();
    if (unit_ == units_) {
      ++phase_;
      unit_ = 0;
    }
    if (deadline == kNoDeadline || phase_ == job.phases) continue;
    const double phasesDone =
        static_cast<double>(phase_) +
        (unit_ == 0 ? 0 : static_cast<double>(unit_) / static_cast<double>(units_));
    currentCost_ = job.cost * phasesDone / static_cast<double>(job.phases);
    if (now() >= deadline) return false;
  }
  workspace_ = Block();
  phase_ = 0;
  finishedCost_ += job.cost;
  currentCost_ = 0;
  return true;
}

void Execution::finishTask(const Task& task) {
  for (const BufferId id : task.frees) places_[id].own = Block();
  task_ += task.steps;
  taskHasStarted_ = false;
  job_ = 0;
}

bool Execution::advance(double deadline, size_t endTask) {
  endTask = std::min(endTask, executable_->tasks.size());
  while (task_ < endTask) {
    const size_t index = task_;
    const Task& own = executable_->tasks[index];
    const Task& task = own.merged && index + own.merged->steps <= endTask ? *own.merged : own;
    const double start = times.empty() ? 0 : now();
    if (!std::exchange(taskHasStarted_, true)) startTask(task);
    if (job_ < task.jobs.size() && advanceJob(*task.jobs[job_], deadline)) ++job_;
    if (loop_ != nullptr) {
      const bool isDone = loop_->advance(*this, deadline);
      currentCost_ = isDone ? 0 : task.cost * loop_->progress();
      if (isDone) finishedCost_ += task.cost;
      if (isDone) loop_ = nullptr;
    }
    if (job_ == task.jobs.size() && loop_ == nullptr) {
      finishTask(task);
      ++counters.cpuSteps;
    }
    if (!times.empty()) times[index] += now() - start;
    if (deadline != kNoDeadline && now() >= deadline) break;
  }
  return task_ == endTask;
}

void Execution::skipTo(size_t endTask) {
  while (task_ < endTask) {
    const Task& task = executable_->tasks[task_];
    finishedCost_ += task.cost;
    finishTask(task);
  }
}

// The arguments keep their addresses, and the rest are set again before they are used.
void Execution::rewind() {
  for (Place& place : places_) place.own = Block();
  task_ = job_ = 0;
  taskHasStarted_ = false;
  phase_ = unit_ = 0;
  finishedCost_ = currentCost_ = 0;
}

void Execution::restart() {
  rewind();
  for (size_t id = 0; id < places_.size(); ++id) {
    if (places_[id].storage != nullptr || places_[id].home == nullptr) continue;
    places_[id].home = nullptr;
    addresses_[id] = nullptr;
  }
  workspace_ = Block();
  loop_ = nullptr;
  std::ranges::fill(times, 0);
}

std::byte* Execution::addressOf(BufferId id) {
  if (addresses_[id] == nullptr) allocate(id);
  return memory().buffers[id];
}

double Execution::progress() const {
  return executable_->cost > 0 ? std::min(1.0, (finishedCost_ + currentCost_) / executable_->cost)
                               : 0;
}

}  // namespace lazuli::cpu
