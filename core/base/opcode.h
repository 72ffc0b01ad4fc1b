// The table of elementwise primitives. Everything else elementwise is composed from these.
#pragma once

#include <cstdint>
#include <string_view>

namespace lazuli {

// What an opcode accepts, and so how its operands are promoted.
enum class Signature : uint8_t {
  Any,         // every dtype, kept
  Ring,        // numbers and u128, kept
  Number,      // integers and floats, kept
  Float,       // integers become f64
  Bits,        // integers and u128, kept
  Comparison,  // every dtype, to bool
};

// Each row is X(enumerator, name, operands, signature). Passes switch over them with no default, so
// an opcode that one lacks fails to compile.
#define LAZULI_ARITHMETIC(X)         \
  X(Copy, "copy", 1, Any)            \
  X(Cast, "cast", 1, Any)            \
  X(Bitcast, "bitcast", 1, Any)      \
  X(Where, "where", 3, Any)          \
  X(Add, "add", 2, Ring)             \
  X(Sub, "sub", 2, Ring)             \
  X(Mul, "mul", 2, Ring)             \
  X(Neg, "neg", 1, Ring)             \
  X(Div, "div", 2, Float)            \
  X(FloorDiv, "floorDiv", 2, Number) \
  X(Mod, "mod", 2, Number)           \
  X(Pow, "pow", 2, Number)           \
  X(Maximum, "maximum", 2, Number)   \
  X(Minimum, "minimum", 2, Number)   \
  X(Abs, "abs", 1, Number)           \
  X(Sign, "sign", 1, Number)         \
  X(Floor, "floor", 1, Number)       \
  X(Ceil, "ceil", 1, Number)         \
  X(Round, "round", 1, Number)       \
  X(Trunc, "trunc", 1, Number)

#define LAZULI_FUNCTIONS(X)   \
  X(Atan2, "atan2", 2, Float) \
  X(Exp, "exp", 1, Float)     \
  X(Expm1, "expm1", 1, Float) \
  X(Log, "log", 1, Float)     \
  X(Log2, "log2", 1, Float)   \
  X(Log10, "log10", 1, Float) \
  X(Log1p, "log1p", 1, Float) \
  X(Sqrt, "sqrt", 1, Float)   \
  X(Sin, "sin", 1, Float)     \
  X(Cos, "cos", 1, Float)     \
  X(Tan, "tan", 1, Float)     \
  X(Asin, "asin", 1, Float)   \
  X(Acos, "acos", 1, Float)   \
  X(Atan, "atan", 1, Float)   \
  X(Sinh, "sinh", 1, Float)   \
  X(Cosh, "cosh", 1, Float)   \
  X(Tanh, "tanh", 1, Float)   \
  X(Erf, "erf", 1, Float)     \
  X(Sigmoid, "sigmoid", 1, Float)

#define LAZULI_LOGIC(X)                    \
  X(Equal, "equal", 2, Comparison)         \
  X(NotEqual, "notEqual", 2, Comparison)   \
  X(Less, "less", 2, Comparison)           \
  X(LessEqual, "lessEqual", 2, Comparison) \
  X(And, "and", 2, Bits)                   \
  X(Or, "or", 2, Bits)                     \
  X(Xor, "xor", 2, Bits)                   \
  X(Not, "not", 1, Bits)                   \
  X(ShiftLeft, "shiftLeft", 2, Bits)       \
  X(ShiftRight, "shiftRight", 2, Bits)

// With Copy, Bitcast and Where, these are all that a kernel does with complex values.
#define LAZULI_COMPLEX_PARTS(X) \
  X(Complex, "complex", 2, Any) \
  X(Real, "real", 1, Any)       \
  X(Imaginary, "imag", 1, Any)

#define LAZULI_OPCODES(X) \
  LAZULI_ARITHMETIC(X) LAZULI_FUNCTIONS(X) LAZULI_LOGIC(X) LAZULI_COMPLEX_PARTS(X)

// With one of the lists above, the labels for all its opcodes.
#define LAZULI_OPCODE_CASE(enumerator, name, operands, signature) case Opcode::enumerator:

enum class Opcode : uint8_t {
#define LAZULI_ENUMERATOR(enumerator, name, operands, signature) enumerator,
  LAZULI_OPCODES(LAZULI_ENUMERATOR)
#undef LAZULI_ENUMERATOR
};

struct OpcodeInfo {
  std::string_view name;
  int operands;
  Signature signature;
};

inline constexpr OpcodeInfo kOpcodes[] = {
#define LAZULI_INFO(enumerator, name, operands, signature) {name, operands, Signature::signature},
    LAZULI_OPCODES(LAZULI_INFO)
#undef LAZULI_INFO
};

constexpr const OpcodeInfo& infoOf(Opcode opcode) { return kOpcodes[static_cast<int>(opcode)]; }

// For a table that is indexed by opcode.
template <typename Row, size_t N>
constexpr bool hasRowForEachOpcode(const Row (&rows)[N]) {
  for (size_t index = 0; index < N; ++index) {
    if (rows[index].opcode != static_cast<Opcode>(index)) return false;
  }
  return N == std::size(kOpcodes);
}

}  // namespace lazuli
