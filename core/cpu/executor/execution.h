// One run of an executable, which can pause between units of work. Destroying it frees all that it
// allocated, so an error or an abort leaks nothing.
#pragma once

#include "core/base/block.h"
#include "core/cpu/executor/executable.h"
#include "core/cpu/executor/thread_pool.h"

namespace lazuli::cpu {

class LoopRun;

class Execution {
 public:
  explicit Execution(std::shared_ptr<const Executable> executable, Dims offsets = {});
  Execution(Execution&&) noexcept;
  ~Execution();

  // It stays pinned for the run. An assignment may turn it into a patch over a result.
  void setArgument(BufferId id, const std::shared_ptr<Storage>& storage, int64_t offset);
  bool hasArgument(BufferId id) const { return places_[id].storage != nullptr; }
  // For bytes that are in no block, and so never move.
  void setScalar(BufferId id, std::byte* address) { addresses_[id] = address; }
  // For a run that another device takes part in, and that may have to start again.
  void keepArguments() { keepsArguments_ = true; }
  // Runs the tasks before `endTask`. Returns whether it got there before the deadline.
  bool advance(double deadline = kNoDeadline, size_t endTask = SIZE_MAX);
  // Passes over the tasks before `endTask`, which another device has done.
  void skipTo(size_t endTask);
  void restart();
  // Where a buffer is. One that a skipped task would have written is allocated now.
  std::byte* addressOf(BufferId id);
  // From 0 to 1.
  double progress() const;
  Block takeBlock(BufferId id) { return std::move(places_[id].own); }
  // `isRepeated` says that the run is likely to be one step of a loop. A result that is only
  // on another device has no data.
  std::shared_ptr<Storage> takeResult(BufferId id, bool isRepeated);

  // If it has an entry for each task, those add up the milliseconds that each runs for.
  std::vector<double> times;

 private:
  friend class LoopRun;

  struct Place {
    Block own;
    // The tensor that it lies in, if it is not the run's own.
    Storage* storage = nullptr;
    const Block* home = nullptr;
    size_t offset = 0;
  };

  // Good until the next allocation.
  Memory memory();
  void locate(BufferId id, const Block& block, int64_t offset = 0);
  void own(BufferId id, Block block);
  void allocate(BufferId id) { own(id, Block(executable_->bufferBytes[id])); }
  void setAliases(const Task& task);
  // These return false if the task's output needs memory of its own.
  bool takeOver(BufferId base, BufferId output);
  bool patchBase(const Task& task);
  void rewind();
  void startTask(const Task& task);
  void finishTask(const Task& task);
  bool advanceJob(const Job& job, double deadline);

  std::shared_ptr<const Executable> executable_;
  Dims offsets_;
  std::vector<Place> places_;
  std::vector<std::byte*> addresses_;
  std::vector<Pin> pins_;
  bool keepsArguments_ = false;
  std::unique_ptr<LoopRun> loop_;
  uint64_t movesSeen_;
  Block workspace_;
  Block scratch_;

  size_t task_ = 0;
  bool taskHasStarted_ = false;
  size_t job_ = 0;
  int64_t phase_ = 0;
  int64_t unit_ = 0;
  int64_t units_ = 0;
  double finishedCost_ = 0;
  double currentCost_ = 0;
};

}  // namespace lazuli::cpu
