// Operations that depend on the order along one axis: scans, sorts and top-k.
#pragma once

#include "core/graph/node.h"

namespace lazuli::ops {

// The opcode is Add, Mul, Maximum or Minimum.
Value scan(Opcode opcode, const Value& x, int64_t axis);

Value sort(const Value& x, int64_t axis, bool descending);
Value argsort(const Value& x, int64_t axis, bool descending);
Value topk(const Value& x, Dim count, int64_t axis, bool smallest = false);
Value argtopk(const Value& x, Dim count, int64_t axis, bool smallest = false);

}  // namespace lazuli::ops
