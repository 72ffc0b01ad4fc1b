// Values that run only if their data meets a requirement.
#pragma once

#include "core/graph/statistics.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {

// A number equal to `x`, whose run fails unless all of `holds` is true.
inline Value requiring(const Value& x, Requirement requirement, const Value& holds) {
  return sub(x, convert(makeCheck(requirement, asContiguous(holds)), x.dtype()));
}

}  // namespace lazuli::ops
