// Views for building other operations. Arguments are trusted, and unlike `makeView`, each records
// what its gradient needs.
#pragma once

#include "core/graph/lineage.h"

namespace lazuli::ops {

Value permuteAxes(const Value& x, const Axes& order);
// Picks no element twice. `layout` is over the base of `x`, and `place` over a row-major `x`.
Value selectElements(const Value& x, const Layout& layout, const Layout& place,
                     bool offsetVaries = false);
Value selectRun(const Value& x, int axis, Dim start, Dim length, int64_t step = 1);
// `count` windows of `size`, which lie along a new last axis.
Value windowsAlong(const Value& x, int axis, Dim count, Dim size, int64_t step);
// Two axes of one size become one, in the place of the first, which comes before the second.
Value diagonal(const Value& x, int first, int second);

Value stopGradient(const Value& x);

}  // namespace lazuli::ops
