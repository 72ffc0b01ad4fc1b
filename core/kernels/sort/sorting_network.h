// A bitonic sort. It does more comparisons than other sorts, but four at a time, with no branch on
// the data and no scattered store, and so is the fastest for what fits the nearest caches.
#pragma once

#include <cstdint>

#include "core/base/arithmetic.h"

namespace lazuli::kernels {

inline constexpr Index kLongestNetwork = 8192;

// Ascending, in place. It may read a whole last vector.
void sortByNetwork(uint32_t* keys, Index count);

}  // namespace lazuli::kernels
