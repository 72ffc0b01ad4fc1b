#include "core/cpu/job.h"

namespace lazuli::cpu {

std::unique_ptr<Job> makeConvolutionJob(const Routine&, const Kernel*) { return nullptr; }

}  // namespace lazuli::cpu
