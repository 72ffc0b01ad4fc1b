// The binary encoding of a generated loop. The numbers are those of the WebAssembly specification.
#include "core/cpu/generated_loop.h"

namespace lazuli::cpu {
namespace {

enum : uint8_t {
  kLoop = 0x03,
  kIf = 0x04,
  kEnd = 0x0B,
  kBranchIf = 0x0D,
  kLocalGet = 0x20,
  kLocalSet = 0x21,

  kI32Load = 0x28,
  kNoResult = 0x40,
  kI32Const = 0x41,
  kI32AtMostUnsigned = 0x4D,
  kI32Add = 0x6A,
  kTypeV128 = 0x7B,
  kTypeI32 = 0x7F,
  kSimdPrefix = 0xFD,
};

enum : uint8_t { kV128Load = 0x00, kV128Store = 0x0B, kV128Or = 0x50, kBitSelect = 0x52 };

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

constexpr uint8_t kF64NotEqual = 0x48;

uint8_t instructionFor(Opcode opcode, DType lanes) {
  for (const Encoding& encoding : kEncodings) {
    if (encoding.opcode != opcode || lanes == DType::U128) continue;
    if (isFloat(lanes)) return lanes == DType::F32 ? encoding.f32 : encoding.f64;
    if (bytesOf(lanes) == 8) return encoding.i64;
    return lanes == DType::I32 ? encoding.i32 : encoding.u32;
  }
  return 0;
}

class Writer {
 public:
  std::string text;

  Writer& bytes(std::initializer_list<uint8_t> values) {
    text.append(values.begin(), values.end());
    return *this;
  }
  Writer& number(size_t value) {
    for (; value >= 0x80; value >>= 7) text.push_back(static_cast<char>(value | 0x80));
    text.push_back(static_cast<char>(value));
    return *this;
  }
  Writer& sized(const Writer& content) {
    number(content.text.size()).text += content.text;
    return *this;
  }
  Writer& get(int local) { return bytes({kLocalGet}).number(local); }
  Writer& set(int local) { return bytes({kLocalSet}).number(local); }
  Writer& simd(uint8_t instruction) { return bytes({kSimdPrefix}).number(instruction); }
  // With no promise of alignment.
  Writer& access(uint8_t instruction, uint8_t offset) {
    return simd(instruction).bytes({0, offset});
  }
};

class BodyWriter {
 public:
  explicit BodyWriter(const LoopSource& source) : source_(source) {
    for (const LaneOperation& operation : source.operations) {
      for (const int slot : operation.operands) note(slot);
      note(operation.result);
    }
  }

  Writer write() {
    Writer body;
    body.bytes({2})
        .number(1 + slots_.size())
        .bytes({kTypeI32})
        .number(slots_.size())
        .bytes({kTypeV128});
    for (const int slot : slots_) {
      body.get(kSlots).bytes({kI32Load, 2}).number(4 * static_cast<size_t>(slot));
      if (source_.uniform.contains(slot)) {
        body.access(kV128Load, 0).set(valueOf(slot));
      } else {
        body.set(pointerOf(slot));
      }
    }
    // A short body costs less than the loop around it, so it goes four vectors at a time first.
    if (source_.operations.size() <= 8) writeLoop(4);
    writeLoop(1);
    body.text += loop_.text;
    return body.bytes({kEnd});
  }

 private:
  // The two parameters, the loop's counter, then a pointer and a vector for each slot.
  enum : uint8_t { kSlots, kByteCount, kOffset, kFirstPointer };

  void note(int slot) {
    if (!slots_.contains(slot)) slots_.push_back(slot);
  }
  int pointerOf(int slot) const { return kFirstPointer + slots_.indexOf(slot); }
  int valueOf(int slot) const { return pointerOf(slot) + slots_.size(); }
  Writer& address(int slot) { return loop_.get(pointerOf(slot)).get(kOffset).bytes({kI32Add}); }

  void writeLoop(int vectors) {
    // In two bytes, since a constant of 64 is signed.
    const auto advanced = [&]() -> Writer& {
      return loop_.get(kOffset).bytes(
          {kI32Const, static_cast<uint8_t>(0x80 | 16 * vectors), 0, kI32Add});
    };
    const auto testRoom = [&]() -> Writer& {
      return advanced().get(kByteCount).bytes({kI32AtMostUnsigned});
    };
    testRoom().bytes({kIf, kNoResult, kLoop, kNoResult});
    for (int offset = 0; offset < 16 * vectors; offset += 16) {
      inLocals_ = source_.uniform;
      for (const LaneOperation& operation : source_.operations) writeOperation(operation, offset);
      for (const int slot : source_.kept)
        address(slot).get(valueOf(slot)).access(kV128Store, offset);
    }
    advanced().set(kOffset);
    testRoom().bytes({kBranchIf, 0, kEnd, kEnd});
  }

  void writeOperation(const LaneOperation& operation, uint8_t offset) {
    for (const int slot : operation.operands) {
      if (inLocals_.contains(slot)) continue;
      inLocals_.push_back(slot);
      address(slot).access(kV128Load, offset).set(valueOf(slot));
    }
    const auto [opcode, lanes, result, operands] = operation;
    // Negating turns a bool's 1 into a mask, and a mask back into 1.
    const uint8_t negate = instructionFor(Opcode::Neg, DType::I32);
    for (int i = opcode == Opcode::Where ? 1 : 0; i < operands.size(); ++i)
      loop_.get(valueOf(operands[i]));
    if (opcode == Opcode::Where) loop_.get(valueOf(operands[0])).simd(negate);
    loop_.simd(instructionFor(opcode, lanes));
    if (infoOf(opcode).signature == Signature::Comparison) loop_.simd(negate);
    if (isFloat(lanes) && (opcode == Opcode::Maximum || opcode == Opcode::Minimum)) {
      // As `Extreme` does, to carry a NaN in the second operand.
      const uint8_t differs =
          lanes == DType::F32 ? instructionFor(Opcode::NotEqual, lanes) : kF64NotEqual;
      loop_.get(valueOf(operands[1])).get(valueOf(operands[1])).simd(differs).simd(kV128Or);
    }
    loop_.set(valueOf(result));
    inLocals_.push_back(result);
  }

  const LoopSource& source_;
  SmallVector<int, 4> slots_;
  SmallVector<int, 4> inLocals_;

  Writer loop_;
};

}  // namespace

bool LoopSource::add(const LaneOperation& operation) {
  if (instructionFor(operation.opcode, operation.lanes) == 0) return false;
  if (!operations.empty() && bytesOf(operations[0].lanes) != bytesOf(operation.lanes)) return false;
  operations.push_back(operation);
  return true;
}

std::string writeModule(const LoopSource& source) {
  enum : uint8_t { kTypes = 1, kImports = 2, kFunctions = 3, kExports = 7, kCode = 10 };
#ifdef __EMSCRIPTEN_PTHREADS__
  constexpr uint8_t kMemoryFlags = 3;  // has a maximum, and is shared
#else
  constexpr uint8_t kMemoryFlags = 1;
#endif
  Writer module;
  module.bytes({0, 'a', 's', 'm', 1, 0, 0, 0});
  module.bytes({kTypes}).sized(Writer().bytes({1, 0x60, 2, kTypeI32, kTypeI32, 0}));
  module.bytes({kImports})
      .sized(Writer().bytes({1, 1, 'e', 1, 'm', 2, kMemoryFlags, 0}).number(65536));
  module.bytes({kFunctions}).sized(Writer().bytes({1, 0}));
  module.bytes({kExports}).sized(Writer().bytes({1, 1, 'f', 0, 0}));
  module.bytes({kCode}).sized(Writer().bytes({1}).sized(BodyWriter(source).write()));
  return module.text;
}

}  // namespace lazuli::cpu
