// Cutting a kernel down to what one of its values needs.
#pragma once

#include "core/plan/plan.h"

namespace lazuli {

// Which of a kernel's values one depends on, itself included.
std::vector<bool> ancestorsOf(const Kernel& kernel, int value);
// The kernel that computes `value` alone, with no reduction and no output.
Kernel extract(const Kernel& kernel, int value);

// Where a kernel splits a complex value that it has joined, it uses the parts directly. So a chain
// of complex operations interleaves only what it stores.
void bypassComplexValues(Kernel& kernel);

}  // namespace lazuli
