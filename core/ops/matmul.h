// Matrix products, with NumPy's rules for batches and vectors.
#pragma once

#include <optional>

#include "core/ops/operand.h"

namespace lazuli::ops {

// `widened`, if given, is a result dtype that holds both operands' values.
Value matmul(const Value& a, const Operand& b, std::optional<DType> widened);

// `b` in the form that a product with its own dtype reads, or nothing if it is not a real matrix.
Value packPanels(const Value& b);
// `b`, which a product then never computes. `stored` is a whole tensor: the panels of `b`, or with
// `codeBits`, the bytes of its records.
Value withStoredPanels(const Value& b, const Value& stored, int codeBits);

}  // namespace lazuli::ops
