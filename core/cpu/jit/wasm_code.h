// The binary encoding of wasm instructions. The numbers are those of the WebAssembly specification.
#pragma once

#include <string>

#include "core/base/dtype.h"
#include "core/base/opcode.h"

namespace lazuli::cpu::wasm {

enum : uint8_t {
  kLoop = 0x03,
  kIf = 0x04,
  kElse = 0x05,
  kEnd = 0x0B,
  kBranchIf = 0x0D,
  kDrop = 0x1A,
  kSelect = 0x1B,
  kLocalGet = 0x20,
  kLocalSet = 0x21,
  kLocalTee = 0x22,
  kI32Load = 0x28,
  kI32LoadByte = 0x2D,
  kNoResult = 0x40,
  kI32Const = 0x41,
  kI32LessUnsigned = 0x49,
  kI32AtMostUnsigned = 0x4D,
  kI32Add = 0x6A,
  kI32Sub = 0x6B,
  kI32ShiftLeft = 0x74,
  kI32ShiftRight = 0x76,
  kTypeV128 = 0x7B,
  kTypeI32 = 0x7F,
  kSimdPrefix = 0xFD,
};

// These follow the SIMD prefix.
enum : uint16_t {
  kV128Load = 0x00,
  kLoad32Splat = 0x09,
  kLoad64Splat = 0x0A,
  kV128Store = 0x0B,
  kV128Const = 0x0C,
  kShuffle = 0x0D,
  kI32x4Splat = 0x11,
  kF32NotEqual = 0x42,
  kF32Less = 0x43,
  kF64NotEqual = 0x48,
  kF64Less = 0x49,
  kV128And = 0x4E,
  kV128Or = 0x50,
  kBitSelect = 0x52,
  kAnyTrue = 0x53,
  kStore32Lane = 0x5A,
  kStore64Lane = 0x5B,
  kI32x4ShiftLeft = 0xAB,
  kI64x2ShiftLeft = 0xCB,
  kF32RelaxedMultiplyAdd = 0x105,
  kF64RelaxedMultiplyAdd = 0x107,
};

// The SIMD instruction for an opcode, or 0 if it is not one instruction.
int instructionFor(Opcode opcode, DType lanes);

class Code {
 public:
  std::string text;

  Code& bytes(std::initializer_list<uint8_t> values);
  Code& number(size_t value);
  Code& sized(const Code& content);
  Code& get(int local) { return bytes({kLocalGet}).number(local); }
  Code& set(int local) { return bytes({kLocalSet}).number(local); }
  Code& simd(int instruction) { return bytes({kSimdPrefix}).number(instruction); }
  // With no promise of alignment.
  Code& access(int instruction, size_t offset) {
    return simd(instruction).bytes({0}).number(offset);
  }
};

}  // namespace lazuli::cpu::wasm
