// Values that run only if their data meets a requirement.
#pragma once

#include "core/graph/node.h"
#include "core/ops/layout.h"

namespace lazuli::ops {

// A value equal to `x`, whose run fails unless all of `holds` is true.
inline Value requiring(const Value& x, Requirement requirement, const Value& holds) {
  return makeAfter(x, makeCheck(requirement, asContiguous(holds)));
}

}  // namespace lazuli::ops
