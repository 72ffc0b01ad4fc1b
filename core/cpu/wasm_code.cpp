#include "core/cpu/wasm_code.h"

namespace lazuli::cpu::wasm {
namespace {

// The SIMD instruction for an opcode in each lane type, or 0 where the interpreter keeps it.
struct Encoding {
  Opcode opcode;
  uint8_t f32, f64, i32, u32, i64;
};

constexpr Encoding kEncodings[] = {
    {Opcode::Add, 0xE4, 0xF0, 0xAE, 0xAE, 0xCE},
    {Opcode::Sub, 0xE5, 0xF1, 0xB1, 0xB1, 0xD1},
    {Opcode::Mul, 0xE6, 0xF2, 0xB5, 0xB5, 0xD5},
    {Opcode::Neg, 0xE1, 0xED, 0xA1, 0xA1, 0xC1},
    {Opcode::Div, 0xE7, 0xF3, 0, 0, 0},
    {Opcode::Maximum, 0xEB, 0xF7, 0xB8, 0xB9, 0},
    {Opcode::Minimum, 0xEA, 0xF6, 0xB6, 0xB7, 0},
    {Opcode::Abs, 0xE0, 0xEC, 0xA0, 0, 0},
    {Opcode::Sqrt, 0xE3, 0xEF, 0, 0, 0},
    {Opcode::Floor, 0x68, 0x75, 0, 0, 0},
    {Opcode::Ceil, 0x67, 0x74, 0, 0, 0},
    {Opcode::Round, 0x6A, 0x94, 0, 0, 0},
    {Opcode::Trunc, 0x69, 0x7A, 0, 0, 0},
    {Opcode::And, 0, 0, 0x4E, 0x4E, 0x4E},
    {Opcode::Or, 0, 0, 0x50, 0x50, 0x50},
    {Opcode::Xor, 0, 0, 0x51, 0x51, 0x51},
    {Opcode::Not, 0, 0, 0x4D, 0x4D, 0x4D},
    // A bool is a 32-bit lane, so these exist for 32-bit operands alone.
    {Opcode::Equal, 0x41, 0, 0x37, 0x37, 0},
    {Opcode::NotEqual, 0x42, 0, 0x38, 0x38, 0},
    {Opcode::Less, 0x43, 0, 0x39, 0x3A, 0},
    {Opcode::LessEqual, 0x45, 0, 0x3D, 0x3E, 0},
    {Opcode::Where, kBitSelect, 0, kBitSelect, kBitSelect, 0},
};

}  // namespace

int instructionFor(Opcode opcode, DType lanes) {
  for (const Encoding& encoding : kEncodings) {
    if (encoding.opcode != opcode || lanes == DType::U128) continue;
    if (isFloat(lanes)) return lanes == DType::F32 ? encoding.f32 : encoding.f64;
    if (bytesOf(lanes) == 8) return encoding.i64;
    return lanes == DType::I32 ? encoding.i32 : encoding.u32;
  }
  return 0;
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
