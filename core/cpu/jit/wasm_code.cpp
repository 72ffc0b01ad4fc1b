#include "core/cpu/jit/wasm_code.h"

namespace lazuli::cpu::wasm {
namespace {

// The SIMD instruction for an opcode in each lane type, or 0 where the interpreter keeps it.
struct Encoding {
  Opcode opcode;
  uint8_t f32 = 0, f64 = 0, i32 = 0, u32 = 0, i64 = 0;
};

constexpr Encoding kEncodings[] = {
    {Opcode::Copy},
    {Opcode::Cast},
    {Opcode::Bitcast},
    {Opcode::Where, kBitSelect, kBitSelect, kBitSelect, kBitSelect, kBitSelect},
    {Opcode::Add, 0xE4, 0xF0, 0xAE, 0xAE, 0xCE},
    {Opcode::Sub, 0xE5, 0xF1, 0xB1, 0xB1, 0xD1},
    {Opcode::Mul, 0xE6, 0xF2, 0xB5, 0xB5, 0xD5},
    {Opcode::Neg, 0xE1, 0xED, 0xA1, 0xA1, 0xC1},
    {Opcode::Div, 0xE7, 0xF3, 0, 0, 0},
    {Opcode::FloorDiv},
    {Opcode::Mod},
    {Opcode::Pow},
    {Opcode::Maximum, 0xEB, 0xF7, 0xB8, 0xB9, 0},
    {Opcode::Minimum, 0xEA, 0xF6, 0xB6, 0xB7, 0},
    {Opcode::Abs, 0xE0, 0xEC, 0xA0, 0, 0},
    {Opcode::Sign},
    {Opcode::Floor, 0x68, 0x75, 0, 0, 0},
    {Opcode::Ceil, 0x67, 0x74, 0, 0, 0},
    {Opcode::Round, 0x6A, 0x94, 0, 0, 0},
    {Opcode::Trunc, 0x69, 0x7A, 0, 0, 0},
    {Opcode::Atan2},
    {Opcode::Exp},
    {Opcode::Expm1},
    {Opcode::Log},
    {Opcode::Log2},
    {Opcode::Log10},
    {Opcode::Log1p},
    {Opcode::Sqrt, 0xE3, 0xEF, 0, 0, 0},
    {Opcode::Sin},
    {Opcode::Cos},
    {Opcode::Tan},
    {Opcode::Asin},
    {Opcode::Acos},
    {Opcode::Atan},
    {Opcode::Sinh},
    {Opcode::Cosh},
    {Opcode::Tanh},
    {Opcode::Erf},
    {Opcode::Sigmoid},
    {Opcode::Equal, 0x41, 0x47, 0x37, 0x37, 0xD6},
    {Opcode::NotEqual, 0x42, 0x48, 0x38, 0x38, 0xD7},
    {Opcode::Less, 0x43, 0x49, 0x39, 0x3A, 0xD8},
    {Opcode::LessEqual, 0x45, 0x4B, 0x3D, 0x3E, 0xDA},
    {Opcode::And, 0, 0, 0x4E, 0x4E, 0x4E},
    {Opcode::Or, 0, 0, 0x50, 0x50, 0x50},
    {Opcode::Xor, 0, 0, 0x51, 0x51, 0x51},
    {Opcode::Not, 0, 0, 0x4D, 0x4D, 0x4D},
    {Opcode::ShiftLeft},
    {Opcode::ShiftRight},
    {Opcode::Complex},
    {Opcode::Real},
    {Opcode::Imaginary},
};
static_assert(hasRowForEachOpcode(kEncodings));

}  // namespace

int instructionFor(Opcode opcode, DType lanes) {
  const Encoding& encoding = kEncodings[static_cast<int>(opcode)];
  if (bytesOf(lanes) == 16) return 0;
  if (isFloat(lanes)) return lanes == DType::F32 ? encoding.f32 : encoding.f64;
  if (lanes == DType::U64 && (opcode == Opcode::Less || opcode == Opcode::LessEqual)) return 0;
  if (bytesOf(lanes) == 8) return encoding.i64;
  return lanes == DType::I32 ? encoding.i32 : encoding.u32;
}

Code& Code::bytes(std::initializer_list<uint8_t> values) {
  for (const uint8_t value : values) text.push_back(static_cast<char>(value));
  return *this;
}

Code& Code::number(size_t value) {
  for (; value >= 0x80; value >>= 7) text.push_back(static_cast<char>(value | 0x80));
  text.push_back(static_cast<char>(value));
  return *this;
}

Code& Code::sized(const Code& content) {
  number(content.text.size()).text += content.text;
  return *this;
}

}  // namespace lazuli::cpu::wasm
