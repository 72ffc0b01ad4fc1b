#include "core/cpu/executor/execution.h"

#include "core/base/counters.h"
#include "core/base/heap.h"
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

void Execution::setArgument(BufferId id, const Block& block, int64_t offset) {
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

void Execution::allocate(BufferId id) {
  places_[id].own = Block(executable_->bufferBytes[id]);
  setArgument(id, places_[id].own);
}

void Execution::startTask(const Task& task) {
  for (const BufferId id : task.allocates) allocate(id);
  if (task.overwrites != kNoBuffer) {
    Block& shared = places_[task.output].own;
    shared = std::move(places_[task.overwrites].own);
    setArgument(task.output, shared);
    setArgument(task.overwrites, shared);
  }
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
    if (job_ == task.jobs.size()) {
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
    for (const auto& job : task.jobs) finishedCost_ += job->cost;
    finishTask(task);
  }
}

void Execution::restart() {
  Execution fresh(executable_, offsets_);
  // The arguments keep their addresses, and the rest are set again before they are used.
  for (Place& place : places_) place.own = Block();
  fresh.places_ = std::move(places_);
  fresh.addresses_ = std::move(addresses_);
  fresh.movesSeen_ = movesSeen_;
  fresh.times.resize(times.size());
  *this = std::move(fresh);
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
