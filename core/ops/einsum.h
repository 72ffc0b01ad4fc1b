// Einstein summation, as diagonals, sums and matrix products.
#pragma once

#include <string_view>

#include "core/graph/node.h"

namespace lazuli::ops {

// `spec` is in NumPy's notation, such as "ij,jk->ik".
Value einsum(std::string_view spec, const Values& operands);

}  // namespace lazuli::ops
