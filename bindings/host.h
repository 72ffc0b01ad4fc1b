// What the core needs from JavaScript: somewhere to put evicted data, a compiler for the loops that
// it generates, and a way to survive a trap.
#pragma once

#include <cstdint>

namespace lazuli::bindings {

void connectHost(int64_t heapLimit);

}  // namespace lazuli::bindings
