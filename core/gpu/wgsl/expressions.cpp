#include "core/gpu/wgsl/expressions.h"

#include "core/base/text.h"

namespace lazuli::wgsl {

namespace {

// A, B and C stand for the operands, even inside a name, and T for their type. Integers use the
// float form unless they have their own.
struct Spelling {
  Opcode opcode;
  const char* forFloats = nullptr;
  const char* forIntegers = nullptr;
};

// Casts are spelt by `spell`. The rest that have no form run on the CPU: WGSL's versions are
// undefined over much of their range.
constexpr Spelling kSpellings[] = {
    {Opcode::Copy},
    {Opcode::Cast},
    {Opcode::Bitcast},
    {Opcode::Where, "select(C, B, A != 0)"},
    {Opcode::Add, "add(A, B)", "A + B"},
    {Opcode::Sub, "add(A, negated(B))", "A - B"},
    {Opcode::Mul, "mul(A, B)", "A * B"},
    {Opcode::Neg, "negated(A)", "T(0) - A"},
    {Opcode::Div, "div(A, B)"},
    {Opcode::FloorDiv},
    {Opcode::Mod},
    {Opcode::Pow},
    {Opcode::Maximum, "select(A, B, isNan(B) || (!isNan(A) && rank(A) < rank(B)))", "max(A, B)"},
    {Opcode::Minimum, "select(A, B, isNan(B) || (!isNan(A) && rank(B) < rank(A)))", "min(A, B)"},
    {Opcode::Abs, "magnitude(A)", "abs(A)"},
    {Opcode::Sign, "signOf(A)", "T(A > T(0)) - T(A < T(0))"},
    {Opcode::Floor, "wholeLike(floor(unflushed(A)), A)"},
    {Opcode::Ceil, "wholeLike(ceil(unflushed(A)), A)"},
    {Opcode::Round, "wholeLike(round(A), A)"},
    {Opcode::Trunc, "wholeLike(trunc(A), A)"},
    {Opcode::Atan2},
    {Opcode::Exp, "expOf(A)"},
    {Opcode::Expm1},
    {Opcode::Log, "logOf(A, 0.6931472, 1)"},
    {Opcode::Log2, "logOf(A, 1, 1.442695)"},
    {Opcode::Log10},
    {Opcode::Log1p, "log1pOf(A)"},
    {Opcode::Sqrt, "sqrtOf(A)"},
    {Opcode::Sin},
    {Opcode::Cos},
    {Opcode::Tan},
    {Opcode::Asin},
    {Opcode::Acos},
    {Opcode::Atan},
    {Opcode::Sinh},
    {Opcode::Cosh},
    {Opcode::Tanh, "tanhOf(A)"},
    {Opcode::Erf, "erf(A)"},
    {Opcode::Sigmoid, "sigmoid(A)"},
    {Opcode::Equal, "i32(!eitherNan(A, B) && rank(A) == rank(B))", "i32(A == B)"},
    {Opcode::NotEqual, "i32(eitherNan(A, B) || rank(A) != rank(B))", "i32(A != B)"},
    {Opcode::Less, "i32(!eitherNan(A, B) && rank(A) < rank(B))", "i32(A < B)"},
    {Opcode::LessEqual, "i32(!eitherNan(A, B) && rank(A) <= rank(B))", "i32(A <= B)"},
    {Opcode::And, "A & B"},
    {Opcode::Or, "A | B"},
    {Opcode::Xor, "A ^ B"},
    {Opcode::Not, "~A"},
    {Opcode::ShiftLeft},
    {Opcode::ShiftRight},
    {Opcode::Complex},
    {Opcode::Real},
    {Opcode::Imaginary},
};
static_assert(hasRowForEachOpcode(kSpellings));

const Spelling& spellingOf(Opcode opcode) { return kSpellings[static_cast<int>(opcode)]; }

std::string rewrap(DType dtype, const std::string& value) {
  return isNarrow(dtype) && dtype != DType::Bool ? decode(dtype, encode(dtype, value)) : value;
}

std::string spell(const Instruction& instruction, DType from, const char* prefix) {
  const auto operand = [&](int index) {
    return formatText("{}{}", prefix, instruction.operands[index]);
  };
  if (instruction.opcode == Opcode::Cast) return cast(from, instruction.dtype, operand(0));
  if (instruction.opcode == Opcode::Bitcast)
    return decode(instruction.dtype, encode(from, operand(0)));
  const Spelling& spelling = spellingOf(instruction.opcode);
  const std::string_view pattern =
      isFloat(from) || spelling.forIntegers == nullptr ? spelling.forFloats : spelling.forIntegers;
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at];
    if (letter >= 'A' && letter <= 'C') {
      text += operand(letter - 'A');
    } else if (letter == 'T' && pattern[at + 1] == '(') {
      text += typeOf(from);
    } else {
      text += letter;
    }
  }
  return rewrap(instruction.dtype, text);
}

// A value inherits the doubts of its operands, except the one that a selection leaves out.
std::string inheritedDoubt(const Instruction& instruction, const char* prefix) {
  const auto& operands = instruction.operands;
  const auto doubtOf = [&](int operand) { return formatText("{}{}Doubt", prefix, operand); };
  std::string doubt = doubtOf(operands[0]);
  if (instruction.opcode == Opcode::Where) {
    return formatText("{} | select({}, {}, {}{} != 0)", doubt, doubtOf(operands[2]),
                      doubtOf(operands[1]), prefix, operands[0]);
  }
  for (int index = 1; index < operands.size(); ++index) doubt += " | " + doubtOf(operands[index]);
  return doubt;
}

}  // namespace

bool supports(DType dtype) { return bytesOf(dtype) <= 4 && dtype != DType::BF16; }

bool supports(Opcode opcode) {
  return opcode == Opcode::Cast || opcode == Opcode::Bitcast ||
         spellingOf(opcode).forFloats != nullptr;
}

std::string decode(DType dtype, const std::string& bits) {
  if (dtype == DType::F16) return formatText("fromHalf({})", bits);
  if (!isNarrow(dtype)) return formatText("bitcast<{}>({})", dtype, bits);
  return formatText("i32(extractBits({}({}), 0u, {}u))", isSigned(dtype) ? "i32" : "u32", bits,
                    8 * bytesOf(dtype));
}

std::string encode(DType dtype, const std::string& value) {
  return formatText(dtype == DType::F16 ? "toHalf({})" : "bitcast<u32>({})", value);
}

std::string cast(DType from, DType to, const std::string& value) {
  if (to == DType::Bool)
    return formatText(isFloat(from) ? "i32(rank({}) != 0)" : "i32({} != 0)", value);
  if (isFloat(to) && (from == DType::I32 || from == DType::U32))
    return rewrap(to, formatText(from == DType::I32 ? "fromI32({})" : "fromU32({})", value));
  if (!isFloat(from) || isFloat(to)) return rewrap(to, formatText("{}({})", typeOf(to), value));
  if (!isNarrow(to)) return formatText(to == DType::I32 ? "toI32({})" : "toU32({})", value);
  const int bound = 1 << (8 * bytesOf(to) - (isSigned(to) ? 1 : 0));
  return formatText("clamp(toI32({}), {}, {})", value, isSigned(to) ? -bound : 0, bound - 1);
}

std::string writeValues(std::string& code, const Kernel& kernel,
                        const std::vector<std::string>& loads, const char* prefix) {
  // Each value carries the doubts that the thread had before, so the last one leaves none out.
  int next = 0;
  const auto declare = [&](const std::string& value) {
    const std::string name = formatText("{}{}", prefix, next++);
    code += formatText("let {} = {}; let {}Doubt = doubt;\n", name, value, name);
  };
  for (const std::string& load : loads) declare(load);
  for (const Instruction& instruction : kernel.instructions) {
    code += formatText("doubt = {};\n", inheritedDoubt(instruction, prefix));
    declare(spell(instruction, kernel.dtypeOf(instruction.operands.back()), prefix));
  }
  return formatText("{}{}", prefix, next - 1);
}

}  // namespace lazuli::wgsl
