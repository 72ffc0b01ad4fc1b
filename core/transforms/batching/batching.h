// Turns a graph for one example into a graph for a batch of them.
#pragma once

#include "core/transforms/rewrite.h"

namespace lazuli::batching {

// Each of `mapped` is a slot, and its examples along a new first axis. Nothing stands for a root
// that is the same for all.
Values batchWhereAny(const Values& roots, std::span<const Replacement> mapped, Dim size);
// The same, with such roots repeated.
Values batchAll(const Values& roots, std::span<const Replacement> mapped, Dim size);

}  // namespace lazuli::batching
