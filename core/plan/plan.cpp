#include "core/plan/plan.h"

namespace lazuli {

Step Step::substitute(const Bindings& bindings) const {
  Step step = *this;
  if (step.routine) {
    step.routine->shape = bindings.apply(step.routine->shape);
    step.routine->attributes = bindings.apply(step.routine->attributes);
    for (Access& input : step.routine->inputs) input.layout = input.layout.substitute(bindings);
  }
  for (Kernel& kernel : step.kernels) {
    kernel.shape = bindings.apply(kernel.shape);
    for (Access& load : kernel.loads) load.layout = load.layout.substitute(bindings);
  }
  return step;
}

}  // namespace lazuli
