// A loop that runs in the engine. `transforms/loop.h` makes one.
#pragma once

#include <string>

#include "core/graph/primitives/fields.h"
#include "core/graph/primitives/results.h"
#include "core/graph/value.h"

namespace lazuli {

// One step, as a graph whose only sources are its slots.
struct LoopBody {
  // The state, the i32 number of the step, then the values that it captures.
  Values slots;
  // The next state, what is recorded of that, and whether to stop there if there is a test. Each is
  // all of a buffer.
  Values outputs;
  Dims symbols;
  // It is written when a plan is first looked for.
  mutable std::string key{};
};

namespace prim {

// Inputs, all contiguous: the first state, the most steps as an i32, the captured values, and
// whether to stop at once if there is a test. Results: the last state, each history, and the steps.
struct Loop {
  // For the gradient. A plan has the count as an input, and so serves any.
  struct Count {
    static constexpr bool kIsLineage = true;
    static constexpr int64_t kUnknown = -1;

    Dim steps;
    LAZULI_FIELDS(steps)
  };

  Subgraph body;
  int states;
  int histories;
  bool hasTest;
  Count count;
  // What the body's symbols stand for.
  Dims sizes;
  std::vector<ResultType> results;
  LAZULI_FIELDS(body, states, histories, hasTest, count, sizes, results)

  Bindings bindings() const {
    Bindings bound;
    for (int at = 0; at < sizes.size(); ++at) bound.bind(body.graph->symbols[at], sizes[at]);
    return bound;
  }
};

}  // namespace prim
}  // namespace lazuli
