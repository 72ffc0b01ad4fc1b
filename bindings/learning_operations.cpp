// Gradients, convolution, pooling and einsum.
#include "bindings/operations.h"

namespace lazuli::bindings {

Operations learningOperations() { return {}; }

}  // namespace lazuli::bindings
