// Operations that rearrange a tensor without copying, and the two that copy only if they must.
#pragma once

#include "core/graph/node.h"
#include "core/ops/axes.h"

namespace lazuli::ops {

// One size may be -1 in both.
Value view(const Value& x, const Shape& shape);
Value reshape(const Value& x, const Shape& shape);
Value asContiguous(const Value& x);

Value transpose(const Value& x, const AxisChoice& order);
Value swapAxes(const Value& x, int first, int second);
Value broadcast(const Value& x, const Shape& shape);
Value flip(const Value& x, const AxisChoice& axes);
Value squeeze(const Value& x, const AxisChoice& axes);
Value unsqueeze(const Value& x, int64_t axis);
Value slidingWindow(const Value& x, Dim size, int64_t axis, int64_t step);

}  // namespace lazuli::ops
