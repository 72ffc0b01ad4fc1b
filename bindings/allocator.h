// The C and C++ allocation functions, over the engine's heap.
#pragma once

#include <cstdint>

namespace lazuli::bindings {

void setHeapLimit(int64_t bytes);
// Gives the heap back the small allocations that are kept for reuse.
void freeSpares();
// Whether this thread can reach all of the heap, after trying to make it so.
bool catchUpWithGrowth();

}  // namespace lazuli::bindings
