// A plan with its sizes bound: the jobs for each step, and the size of each buffer.
#pragma once

#include "core/cpu/job.h"

namespace lazuli::cpu {

// A buffer that is another's memory, from one of the run's offsets on.
struct Alias {
  BufferId id;
  BufferId base;
  int offsetArgument;
  int elementBytes;
};

// How a task's output can be the memory of what it starts from, so that only its changes are
// written.
struct Assignment {
  // The task's first job copies it, and is then left out.
  BufferId base = kNoBuffer;
  // Whether the base may be a tensor that others hold, which then becomes a patch over the output.
  bool mayPatch = false;
  // Whether it has read all else before it writes.
  bool readsFirst = false;
  int width = 0;
  // An Assemble's other parts.
  std::vector<Access> places{};
};

struct Executable;

struct LoopTask {
  // Of the bound Routine.
  Value operation;
  std::vector<Access> inputs;
  std::vector<BufferId> outputs;
  std::shared_ptr<const LoopPlan> plan;
  std::shared_ptr<const Executable> body;
};

struct Task {
  Jobs jobs;
  // Before the jobs: the buffers to allocate, and one whose memory the output takes over.
  std::vector<BufferId> allocates;
  BufferId output = kNoBuffer;
  BufferId overwrites = kNoBuffer;
  // After them.
  std::vector<BufferId> frees;
  std::vector<Alias> aliases{};
  // Of a product with a selection: what does all their steps at once, if all are the CPU's to run.
  std::unique_ptr<Task> merged{};
  int steps = 1;
  Assignment assignment{};
  // In place of jobs.
  std::unique_ptr<LoopTask> loop{};
  double cost = 0;
};

struct Executable {
  Executable() = default;
  // Fails with SlotMismatch if the sizes break one of the plan's conditions.
  Executable(const Plan& plan, const Bindings& bindings);

  // Copies buffer 0, read through `source`, to a new row-major buffer 1. It needs no plan.
  static Executable copyOf(DType dtype, const Layout& source);

  std::vector<int64_t> bufferBytes;
  // As `Buffer::lastReader`, for the plan's own buffers.
  std::vector<int> lastReaders;
  std::vector<Task> tasks;
  double cost = 0;
  // Whether running it again costs little more than copying its results out would.
  bool isCheap = false;
};

}  // namespace lazuli::cpu
