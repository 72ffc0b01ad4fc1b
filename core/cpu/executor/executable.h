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
};

struct Executable {
  Executable() = default;
  // The plan's guards have been checked.
  Executable(const Plan& plan, const Bindings& bindings);

  // Copies buffer 0, read through `source`, to a new row-major buffer 1. It needs no plan.
  static Executable copyOf(DType dtype, const Layout& source);

  std::vector<int64_t> bufferBytes;
  std::vector<Task> tasks;
  double cost = 0;
};

}  // namespace lazuli::cpu
