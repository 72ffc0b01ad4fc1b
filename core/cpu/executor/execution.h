// One run of an executable, which can pause between units of work. Destroying it frees all that it
// allocated, so an error or an abort leaks nothing.
#pragma once

#include "core/base/block.h"
#include "core/cpu/executor/executable.h"
#include "core/cpu/executor/thread_pool.h"

namespace lazuli::cpu {

class Execution {
 public:
  explicit Execution(std::shared_ptr<const Executable> executable, Dims offsets = {});

  // The block must outlive the run.
  void setArgument(BufferId id, const Block& block, int64_t offset = 0);
  // For bytes that are in no block, and so never move.
  void setScalar(BufferId id, std::byte* address) { addresses_[id] = address; }
  // Runs the tasks before `endTask`. Returns whether it got there before the deadline.
  bool advance(double deadline = kNoDeadline, size_t endTask = SIZE_MAX);
  // Passes over the tasks before `endTask`, which another device has done.
  void skipTo(size_t endTask);
  void restart();
  // Where a buffer is. One that a skipped task would have written is allocated now.
  std::byte* addressOf(BufferId id);
  bool isCheapToRepeat() const { return true; }
  // From 0 to 1.
  double progress() const;
  Block takeResult(BufferId id) { return std::move(places_[id].own); }

 private:
  struct Place {
    Block own;
    const Block* home = nullptr;
    size_t offset = 0;
  };

  // Good until the next allocation.
  Memory memory();
  void allocate(BufferId id);
  void startTask(const Task& task);
  void finishTask(const Task& task);
  bool advanceJob(const Job& job, double deadline);

  std::shared_ptr<const Executable> executable_;
  Dims offsets_;
  std::vector<Place> places_;
  std::vector<std::byte*> addresses_;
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
