// Operations that build a larger tensor out of pieces.
#pragma once

#include <string_view>

#include "core/ops/operand.h"

namespace lazuli::ops {

Value concat(const Values& parts, int64_t axis);
Value stack(const Values& parts, int64_t axis);
Value tile(const Value& x, const Dims& counts);

// `widths` holds (before, after) for each axis, or one pair for all. The modes are NumPy's
// constant, edge, reflect, symmetric and wrap.
Value pad(const Value& x, const Dims& widths, const Operand& value, std::string_view mode);

}  // namespace lazuli::ops
