// An assertion on data, which only a run can make.
#pragma once

#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {

enum class Requirement : uint8_t {
  QuantileInRange,
  EdgesAscend,
  Sorted,
  CountFits,
  MagnitudeFits,
  FarFromSingular,
  HasRank,
  DistinctValues,
  KnotsAscend,
  WeightsHaveSum,
};

namespace prim {

// Fails the run unless all of its input, a contiguous bool, is true. It has no elements, and an
// After makes a value wait for it.
struct Check {
  Requirement requirement;
  LAZULI_FIELDS(requirement)
};

}  // namespace prim

Value makeCheck(Requirement requirement, const Value& holds);

}  // namespace lazuli
