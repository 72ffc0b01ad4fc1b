// Turns one step, traced over slots, into a loop.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

struct TracedStep {
  // Slots.
  Values state;
  Value index;
  // Computed from those, and from anything else.
  Values next;
  Values recorded;
  Value stop{};
};

// Returns the last state, each history, and the number of steps. `count` is an i32, and if anything
// is recorded, a constant or a size. `stopsAtOnce` goes with `step.stop`.
Values makeLoop(const TracedStep& step, const Values& initial, const Value& count,
                const Value& stopsAtOnce = {});

// Its count, unless only a run can tell that.
std::optional<Dim> knownCount(const Node& count);

}  // namespace lazuli
