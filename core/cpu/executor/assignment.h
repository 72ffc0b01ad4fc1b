// The jobs of an Assemble or a Scatter, which copy no more of what they start from than they must.
#pragma once

#include "core/cpu/executor/executable.h"

namespace lazuli::cpu {

// The step's sizes are bound. Buffers that only the task needs are added to `bufferBytes`.
void addAssignment(Task& task, const Step& step, std::vector<int64_t>& bufferBytes);

}  // namespace lazuli::cpu
