// Computes, once, the steps of a skeleton that have no slot beneath them.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

struct Frozen {
  // The same outputs, with those steps' results in place of the steps.
  Values outputs;
  // What is not shared with another skeleton. A step that one has already frozen, such as packing
  // the same weights, is neither run nor stored again.
  int64_t newBytes = 0;
};

Frozen freezeConstants(const Values& outputs);
void forgetUnusedFrozenResults();

}  // namespace lazuli
