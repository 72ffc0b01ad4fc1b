// Writes a generated loop as a wasm module.
#include "core/cpu/generated_loop.h"
#include "core/cpu/vector_writer.h"

namespace lazuli::cpu {
namespace {

using namespace wasm;

class BodyWriter {
 public:
  explicit BodyWriter(const LoopSource& source) : source_(source) {
    for (const LaneOperation& operation : source.operations) {
      for (const int slot : operation.operands) note(slot);
      note(operation.result);
      hasFunction_ |= canWriteFunction(operation.opcode, operation.lanes);
    }
    values_.resize(slots_.size());
    out_.locals = kFirstPointer + slots_.size();
  }

  Code write() {
    for (const int slot : slots_) {
      code_.get(kSlots).bytes({kI32Load, 2}).number(4 * static_cast<size_t>(slot));
      code_.set(pointerOf(slot));
      // A function needs every register, so beside one these are read again at each use.
      if (source_.uniform.contains(slot) && !hasFunction_) valueOf(slot) = load(slot);
    }
    // A function is a long chain of dependent steps, so the processor needs several at once. A
    // short body costs less than the loop around it, and is repeated.
    const int sideBySide = hasFunction_ ? kUnrolled : 1;
    if (hasFunction_ || source_.operations.size() <= 8) {
      if (source_.streams) writeHalves(sideBySide);
      writeLoop(kByteCount, kLine, sideBySide);
    }
    writeLoop(kByteCount, 16, 1);

    Code body;
    const int pointers = slots_.size();
    body.bytes({2}).number(kFirstPointer - kOffset + pointers).bytes({kTypeI32});
    body.number(out_.locals - kFirstPointer - pointers).bytes({kTypeV128}).text += code_.text;
    return body.bytes({kEnd});
  }

 private:
  // The parameters, the loop's counters, a pointer for each slot, then vectors.
  enum : uint8_t { kSlots, kByteCount, kWarmed, kOffset, kFarOffset, kHalf, kFirstPointer };
  static constexpr int kUnrolled = 4;
  static constexpr int kLine = 16 * kUnrolled;

  void note(int slot) {
    if (!slots_.contains(slot)) slots_.push_back(slot);
  }
  int pointerOf(int slot) const { return kFirstPointer + slots_.indexOf(slot); }
  Vectors& valueOf(int slot) { return values_[slots_.indexOf(slot)]; }
  Code& address(int pointer) { return code_.get(pointer).get(offset_).bytes({kI32Add}); }

  // A core fetches from memory about a tenth faster when it follows two places in each array.
  void writeHalves(int sideBySide) {
    code_.get(kByteCount)
        .bytes({kI32Const, 7, kI32ShiftRight, kI32Const, 6, kI32ShiftLeft})
        .set(kHalf);
    writeLoop(kHalf, kLine, sideBySide);
    code_.get(kHalf).get(kHalf).bytes({kI32Add}).set(kOffset);
  }

  // Goes `step` bytes at a time, for as long as that stays within the local `end`.
  void writeLoop(int end, int step, int sideBySide) {
    // In two bytes, since a constant of 64 is signed.
    const auto advanced = [&]() -> Code& {
      return code_.get(kOffset).bytes({kI32Const, static_cast<uint8_t>(0x80 | step), 0, kI32Add});
    };
    const auto testRoom = [&]() -> Code& {
      return advanced().get(end).bytes({kI32AtMostUnsigned});
    };
    const auto writeStep = [&](int offset) {
      offset_ = offset;
      if (source_.warms) address(kWarmed).bytes({kI32LoadByte, 0, 0, kDrop});
      for (at_ = 0; at_ < step; at_ += 16 * sideBySide) writePass();
    };
    testRoom().bytes({kIf, kNoResult, kLoop, kNoResult});
    out_.width = sideBySide;
    writeStep(kOffset);
    if (end == kHalf) {
      code_.get(kOffset).get(kHalf).bytes({kI32Add}).set(kFarOffset);
      writeStep(kFarOffset);
    }
    advanced().set(kOffset);
    testRoom().bytes({kBranchIf, 0, kEnd, kEnd});
  }

  void writePass() {
    for (const int slot : slots_) {
      if (!source_.uniform.contains(slot)) valueOf(slot) = {};
    }
    for (const LaneOperation& operation : source_.operations)
      valueOf(operation.result) = compute(operation);
    for (const int slot : source_.kept) {
      for (int i = 0; i < out_.width; ++i)
        address(pointerOf(slot)).get(valueOf(slot).local(i)).access(kV128Store, at_ + 16 * i);
    }
  }

  Vectors load(int slot) {
    if (source_.uniform.contains(slot)) {
      code_.get(pointerOf(slot)).access(kV128Load, 0);
      return out_.takeShared();
    }
    const Vectors loaded = out_.fresh();
    for (int i = 0; i < out_.width; ++i)
      address(pointerOf(slot)).access(kV128Load, at_ + 16 * i).set(loaded.local(i));
    return loaded;
  }

  Vectors read(int slot) {
    if (valueOf(slot)) return valueOf(slot);
    return hasFunction_ ? load(slot) : valueOf(slot) = load(slot);
  }

  Vectors compute(const LaneOperation& operation) {
    const auto& [opcode, lanes, result, operands] = operation;
    const Vectors a = read(operands[0]);
    if (canWriteFunction(opcode, lanes)) return writeFunction(out_, opcode, lanes, a);
    const int instruction = instructionFor(opcode, lanes);
    if (operands.size() == 1) return out_.apply(instruction, a);
    const Vectors b = read(operands[1]);
    // Negating turns a bool's 1 into a mask, and a mask back into 1.
    const int negate = instructionFor(Opcode::Neg, DType::I32);
    if (opcode == Opcode::Where) {
      const Vectors mask = out_.apply(negate, a);
      return out_.apply(instruction, b, read(operands[2]), mask);
    }
    const Vectors value = out_.apply(instruction, a, b);
    if (infoOf(opcode).signature == Signature::Comparison) return out_.apply(negate, value);
    if (!isFloat(lanes) || (opcode != Opcode::Maximum && opcode != Opcode::Minimum)) return value;
    // As `Extreme` does, to carry a NaN in the second operand.
    const int differs = lanes == DType::F32 ? kF32NotEqual : kF64NotEqual;
    return out_.apply(kV128Or, value, out_.apply(differs, b, b));
  }

  const LoopSource& source_;
  SmallVector<int, 4> slots_;
  std::vector<Vectors> values_;
  bool hasFunction_ = false;
  // The pass being written is `at_` bytes past the local `offset_`.
  int offset_ = kOffset;
  int at_ = 0;
  VectorWriter out_;
  Code& code_ = out_.code;
};

}  // namespace

bool LoopSource::add(const LaneOperation& operation) {
  const auto& [opcode, lanes, result, operands] = operation;
  if (!operations.empty() && bytesOf(operations[0].lanes) != bytesOf(lanes)) return false;
  if (canWriteFunction(opcode, lanes)) {
    if (functions == kMaxFunctions) return false;
    ++functions;
  } else if (instructionFor(opcode, lanes) == 0) {
    return false;
  }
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
  Code module;
  module.bytes({0, 'a', 's', 'm', 1, 0, 0, 0});
  module.bytes({kTypes}).sized(Code().bytes({1, 0x60, 3, kTypeI32, kTypeI32, kTypeI32, 0}));
  module.bytes({kImports})
      .sized(Code().bytes({1, 1, 'e', 1, 'm', 2, kMemoryFlags, 0}).number(65536));
  module.bytes({kFunctions}).sized(Code().bytes({1, 0}));
  module.bytes({kExports}).sized(Code().bytes({1, 1, 'f', 0, 0}));
  module.bytes({kCode}).sized(Code().bytes({1}).sized(BodyWriter(source).write()));
  return module.text;
}

}  // namespace lazuli::cpu
