#include "core/cpu/job.h"

namespace lazuli::cpu {

std::unique_ptr<Job> makeSearchJob(const Routine&) { return nullptr; }

}  // namespace lazuli::cpu
