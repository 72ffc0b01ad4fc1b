// Linear algebra and Fourier transforms.
#include "bindings/operations.h"

namespace lazuli::bindings {

Operations linalgOperations() { return {}; }

}  // namespace lazuli::bindings
