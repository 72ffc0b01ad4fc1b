// Turns one step, traced over slots, into a loop.
#pragma once

#include "core/ops/operand.h"

namespace lazuli {

struct TracedStep {
  // Slots.
  Values state;
  Value index;
  // Computed from those, and from anything else.
  Values next;
  Values recorded;
  Value stop{};

  // Those three, in that order.
  Values outputs() const;
};

// Returns the last state, each history, and the number of steps. If anything is recorded, `count`
// is not a tensor. `stopsAtOnce` goes with `step.stop`.
Values makeLoop(const TracedStep& step, const Values& initial, const ops::Operand& count,
                const Value& stopsAtOnce = {});

}  // namespace lazuli
