#include "core/wgsl/expressions.h"

#include "core/base/text.h"

namespace lazuli::wgsl {

// Shader compilers may assume that there is no NaN or infinity, and may flush subnormals. So
// whatever the API defines exactly works on the bits. Special values are made at run time, since a
// constant expression that is not finite does not compile.
const char* const kPrelude = R"(
fn special(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn isNan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }
fn eitherNan(a: f32, b: f32) -> bool { return isNan(a) || isNan(b); }
fn mirror(bits: i32) -> i32 { return select(bits, -(bits & 0x7fffffff), bits < 0); }
fn rank(x: f32) -> i32 { return mirror(bitcast<i32>(x)); }
fn unrank(key: i32) -> f32 { return bitcast<f32>(select(u32(key), u32(-key) | 0x80000000u, key < 0)); }
fn keepNan(x: f32, y: f32) -> f32 { return select(y, x, isNan(x)); }
fn ifPositive(x: f32, y: f32, atZero: u32) -> f32 {
  return select(select(y, special(atZero), rank(x) == 0), special(0x7fc00000u), rank(x) < 0 || isNan(x));
}
fn fromHalf(half: u32) -> f32 {
  let size = half & 0x7fffu;
  var bits = (size << 13u) + 0x38000000u;
  if (size >= 0x7c00u) { bits |= 0x7f800000u; }
  if (size < 0x400u) { bits = bitcast<u32>(f32(size) * 0x1p-24f); }
  return bitcast<f32>(bits | ((half & 0x8000u) << 16u));
}
fn toHalf(x: f32) -> u32 {
  let side = (bitcast<u32>(x) >> 16u) & 0x8000u;
  let size = bitcast<u32>(x) & 0x7fffffffu;
  if (size > 0x7f800000u) { return 0x7e00u; }
  if (size >= 0x477ff000u) { return side | 0x7c00u; }
  if (size < 0x38800000u) { return side | u32(round(abs(x) * 0x1p24f)); }
  return side | ((size - 0x38000000u + 0xfffu + ((size >> 13u) & 1u)) >> 13u);
}
fn toI32(x: f32) -> i32 {
  return select(select(i32(clamp(x, -0x1p31f, 0x1.fffffep30f)), 0x7fffffff, rank(x) >= 0x4f000000), 0, isNan(x));
}
fn toU32(x: f32) -> u32 {
  return select(select(u32(clamp(x, 0.0, 0x1.fffffep31f)), 0xffffffffu, rank(x) >= 0x4f800000), 0u, isNan(x));
}
fn safeTanh(x: f32) -> f32 {
  let series = x + x * (x * x) * (x * x * (2.0 / 15.0) - 1.0 / 3.0);
  return keepNan(x, select(tanh(clamp(x, -10.0, 10.0)), series, abs(x) < 0.0625));
}
fn sigmoid(x: f32) -> f32 {
  let small = exp(max(-abs(x), -110.0));
  return keepNan(x, select(1.0, small, x < 0.0) / (1.0 + small));
}
fn erf(x: f32) -> f32 {
  let s = min(abs(x), 4.0);
  let z = s * s;
  let t = s - 1.0;
  let near = s + s * (0.12837917 + z * (-0.37612626 + z * (0.11283594 + z * (-0.026854211 + z * (0.0051890872 + z * (-0.00080168643 + z * 7.875875e-05))))));
  let far = 1.0 - exp(-1.8496058 + t * (-2.6389534 + t * (-0.84320414 + t * (-0.041311335 + t * (0.009732538 + t * (-0.0018094488 + t * (0.00022403049 - t * 1.3272362e-05)))))));
  return keepNan(x, sign(x) * select(near, far, s > 1.0));
}
)";

namespace {

// A, B and C stand for the operands, and T for their type. Integers use the float form unless they
// have their own.
struct Spelling {
  Opcode opcode;
  const char* forFloats;
  const char* forIntegers = nullptr;
};

// What is missing here runs on the CPU: WGSL's versions are undefined over much of their range.
constexpr Spelling kSpellings[] = {
    {Opcode::Where, "select(C, B, A != 0)"},
    {Opcode::Add, "A + B"},
    {Opcode::Sub, "A - B"},
    {Opcode::Mul, "A * B"},
    {Opcode::Div, "A / B"},
    {Opcode::Neg, "-A", "T(0) - A"},
    {Opcode::Maximum, "select(A, B, isNan(B) || (!isNan(A) && rank(A) < rank(B)))", "max(A, B)"},
    {Opcode::Minimum, "select(A, B, isNan(B) || (!isNan(A) && rank(B) < rank(A)))", "min(A, B)"},
    {Opcode::Abs, "bitcast<f32>(bitcast<u32>(A) & 0x7fffffffu)", "abs(A)"},
    {Opcode::Sign, "keepNan(A, f32(sign(rank(A))))", "T(A > T(0)) - T(A < T(0))"},
    {Opcode::Floor, "floor(A)"},
    {Opcode::Ceil, "ceil(A)"},
    {Opcode::Round, "round(A)"},
    {Opcode::Trunc, "trunc(A)"},
    {Opcode::Exp, "keepNan(A, select(exp(max(A, -110.0)), special(0x7f800000u), A > 88.72284))"},
    {Opcode::Log, "select(ifPositive(A, log(A), 0xff800000u), A, rank(A) == 0x7f800000)"},
    {Opcode::Log2, "select(ifPositive(A, log2(A), 0xff800000u), A, rank(A) == 0x7f800000)"},
    {Opcode::Sqrt, "select(ifPositive(A, sqrt(A), 0u), A, rank(A) == 0x7f800000)"},
    {Opcode::Tanh, "safeTanh(A)"},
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
};

const Spelling* find(Opcode opcode) {
  for (const Spelling& spelling : kSpellings) {
    if (spelling.opcode == opcode) return &spelling;
  }
  return nullptr;
}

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
  const Spelling& spelling = *find(instruction.opcode);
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

}  // namespace

bool supports(DType dtype) { return bytesOf(dtype) <= 4; }

bool supports(Opcode opcode) {
  return opcode == Opcode::Cast || opcode == Opcode::Bitcast || find(opcode) != nullptr;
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
  if (!isFloat(from) || isFloat(to)) return rewrap(to, formatText("{}({})", typeOf(to), value));
  if (!isNarrow(to)) return formatText(to == DType::I32 ? "toI32({})" : "toU32({})", value);
  const int bound = 1 << (8 * bytesOf(to) - (isSigned(to) ? 1 : 0));
  return formatText("clamp(toI32({}), {}, {})", value, isSigned(to) ? -bound : 0, bound - 1);
}

std::string writeValues(std::string& code, const Kernel& kernel,
                        const std::vector<std::string>& loads, const char* prefix) {
  int next = 0;
  for (const std::string& load : loads)
    code += formatText("let {}{} = {};\n", prefix, next++, load);
  for (const Instruction& instruction : kernel.instructions) {
    code += formatText("let {}{} = {};\n", prefix, next++,
                       spell(instruction, kernel.dtypeOf(instruction.operands.back()), prefix));
  }
  return formatText("{}{}", prefix, next - 1);
}

}  // namespace lazuli::wgsl
