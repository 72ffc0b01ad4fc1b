// Elementwise operations: promotion of their operands, and those composed from opcodes.
#pragma once

#include "core/ops/operand.h"

namespace lazuli::ops {

Value unary(Opcode opcode, const Value& x);
Value binary(Opcode opcode, const Operand& a, const Operand& b);

inline Value add(const Operand& a, const Operand& b) { return binary(Opcode::Add, a, b); }
inline Value sub(const Operand& a, const Operand& b) { return binary(Opcode::Sub, a, b); }
inline Value mul(const Operand& a, const Operand& b) { return binary(Opcode::Mul, a, b); }
inline Value div(const Operand& a, const Operand& b) { return binary(Opcode::Div, a, b); }

Value where(const Value& condition, const Operand& a, const Operand& b);
// Unlike `convert`, never gives a strided value.
Value cast(const Value& x, DType dtype);
// Between widths, the last axis changes size, as in NumPy's `view`.
Value bitcast(const Value& x, DType dtype);

Value relu(const Value& x);
Value clamp(const Value& x, const Operand& low, const Operand& high);
Value isNaN(const Value& x);
Value isFinite(const Value& x);

}  // namespace lazuli::ops
