// What the core needs from JavaScript: somewhere to put evicted data, and a compiler for the loops
// that it generates.
#pragma once

#include <cstdint>

namespace lazuli::bindings {

void connectHost(int64_t heapLimit);

}  // namespace lazuli::bindings
