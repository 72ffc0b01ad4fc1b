// Elementwise operations: promotion of their operands, and those composed from opcodes.
#pragma once

#include "core/ops/operand.h"

namespace lazuli::ops {

Value unary(Opcode opcode, const Value& x);
Value binary(Opcode opcode, const Operand& a, const Operand& b);

Value where(const Value& condition, const Operand& a, const Operand& b);

// The usual forms of the two above. Making and destroying an Operand takes code at each call, and
// the composite operations and gradient rules have hundreds of them.
template <typename T>
concept Plain = std::same_as<T, Value> || std::same_as<T, double>;

template <Plain A, Plain B>
[[gnu::noinline]] Value binary(Opcode opcode, const A& a, const B& b) {
  return binary(opcode, Operand(a), Operand(b));
}

template <Plain A, Plain B>
[[gnu::noinline]] Value where(const Value& condition, const A& a, const B& b) {
  return where(condition, Operand(a), Operand(b));
}

Value add(const auto& a, const auto& b) { return binary(Opcode::Add, a, b); }
Value sub(const auto& a, const auto& b) { return binary(Opcode::Sub, a, b); }
Value mul(const auto& a, const auto& b) { return binary(Opcode::Mul, a, b); }
Value div(const auto& a, const auto& b) { return binary(Opcode::Div, a, b); }

// Unlike `convert`, never gives a strided value.
Value cast(const Value& x, DType dtype);
// Marks what a composite has computed from run-time numbers alone as one too.
Value asNumber(const Value& x);
// Between widths, the last axis changes size, as in NumPy's `view`.
Value bitcast(const Value& x, DType dtype);

Value relu(const Value& x);
Value clamp(const Value& x, const Operand& low, const Operand& high);
Value isNaN(const Value& x);
Value isFinite(const Value& x);

}  // namespace lazuli::ops
