// Forward-mode differentiation, and the Jacobian by either mode.
#pragma once

#include "core/transforms/rewrite.h"

namespace lazuli::autodiff {

// How `roots` move as each of `seeds`, which is contiguous, moves along its value. Nothing stands
// for zeros.
Values tangentsWhereAny(const Values& roots, std::span<const Replacement> seeds);

// Its shape is that of `y`, then that of `x`.
Value jacobian(const Value& y, const Value& x);

}  // namespace lazuli::autodiff
