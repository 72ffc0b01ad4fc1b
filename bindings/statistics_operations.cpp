// Random numbers and statistics.
#include "bindings/operations.h"

namespace lazuli::bindings {

Operations statisticsOperations() { return {}; }

}  // namespace lazuli::bindings
