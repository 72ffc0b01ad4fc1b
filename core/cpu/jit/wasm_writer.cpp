// Writes a generated loop as a wasm module.
#include <algorithm>

#include "core/cpu/jit/generated_loop.h"
#include "core/cpu/jit/vector_writer.h"
#include "core/kernels/reduce/reduce.h"

namespace lazuli::cpu {
namespace {

using namespace wasm;

class BodyWriter {
 public:
  explicit BodyWriter(const LoopSource& source) : source_(source) {
    for (const LaneOperation& operation : source.operations) {
      for (const int location : operation.operands) note(location);
      note(operation.result);
      hasFunction_ |= canWriteFunction(operation.opcode, operation.lanes);
    }
    values_.resize(locations_.size());
    out_.locals = kFirstPointer + locations_.size();
  }

  Code write() {
    for (const int location : locations_)
      field(location, offsetof(Location, address)).set(pointerOf(location));
    code_.bytes({kLoop, kNoResult});
    writeRow();
    for (const int location : locations_)
      field(location, offsetof(Location, rowStep))
          .get(pointerOf(location))
          .bytes({kI32Add})
          .set(pointerOf(location));
    code_.get(kPrefetched).get(kByteCount).bytes({kI32Add}).set(kPrefetched);
    code_.get(kRows).bytes({kI32Const, 1, kI32Sub, kLocalTee, kRows, kBranchIf, 0, kEnd});

    Code body;
    const int pointers = locations_.size();
    body.bytes({2}).number(kFirstPointer - kOffset + pointers).bytes({kTypeI32});
    body.number(out_.locals - kFirstPointer - pointers).bytes({kTypeV128}).text += code_.text;
    return body.bytes({kEnd});
  }

 private:
  // The parameters, the loop's counters, a pointer for each location, then vectors.
  enum : uint8_t {
    kLocations,
    kByteCount,
    kRows,
    kPrefetched,
    kOffset,
    kFarOffset,
    kHalf,
    kSpanEnd,
    kFirstPointer
  };
  static constexpr int kUnrolled = 4;
  static constexpr int kLine = 16 * kUnrolled;

  void note(int location) {
    if (!locations_.contains(location)) locations_.push_back(location);
  }
  int pointerOf(int location) const { return kFirstPointer + locations_.indexOf(location); }
  Vectors& valueOf(int location) { return values_[locations_.indexOf(location)]; }
  Code& address(int pointer) { return code_.get(pointer).get(offset_).bytes({kI32Add}); }

  Code& field(int location, size_t offset) {
    return code_.get(kLocations).bytes({kI32Load, 2}).number(location * sizeof(Location) + offset);
  }
  // In two bytes, since a constant is signed.
  Code& offsetPlus(int bytes) {
    const auto low = static_cast<uint8_t>(0x80 | bytes);
    return code_.get(kOffset).bytes({kI32Const, low, static_cast<uint8_t>(bytes >> 7), kI32Add});
  }
  Code& testInRow(int bytes) { return offsetPlus(bytes).get(kByteCount).bytes({kI32LessUnsigned}); }
  int laneWidth() const { return bytesOf(source_.operations[0].lanes); }
  // Not the last operation's type, whose bits a sum may take as floats.
  int floatInstruction(Opcode opcode) const {
    return instructionFor(opcode, laneWidth() == 8 ? DType::F64 : DType::F32);
  }

  void writeRow() {
    code_.bytes({kI32Const, 0}).set(kOffset);
    for (const int location : source_.uniform) {
      // A function needs every register, so beside one these are read again at each use.
      if (locations_.contains(location) && !hasFunction_) valueOf(location) = load(location);
    }
    if (source_.sums) return writeSpans();
    if (hasFunction_) {
      // A function is a long chain of dependent steps, so the processor needs several at once. Six
      // are quickest, but would leave too much of a short row to the loop below.
      const int sideBySide = source_.streams && !source_.prefetches ? 6 : kUnrolled;
      writeLoop(kByteCount, 16 * sideBySide, sideBySide);
    } else if (source_.operations.size() <= 8) {
      // A short body costs less than the loop around it, and is repeated.
      if (source_.streams) writeHalves();
      writeLoop(kByteCount, kLine, 1);
    } else {
      writeLoop(kByteCount, 16, 1);
    }
    writeRest();
  }

  // A core fetches from memory about a tenth faster when it follows two places in each array.
  void writeHalves() {
    code_.get(kByteCount)
        .bytes({kI32Const, 7, kI32ShiftRight, kI32Const, 6, kI32ShiftLeft})
        .set(kHalf);
    writeLoop(kHalf, kLine, 1);
    code_.get(kHalf).get(kHalf).bytes({kI32Add}).set(kOffset);
  }

  // Goes `step` bytes at a time, for as long as that stays within the local `end`.
  void writeLoop(int end, int step, int sideBySide) {
    const auto testRoom = [&]() -> Code& {
      return offsetPlus(step).get(end).bytes({kI32AtMostUnsigned});
    };
    const auto writeStep = [&](int offset) {
      offset_ = offset;
      for (at_ = 0; at_ < step; at_ += 16 * sideBySide) {
        if (source_.prefetches && at_ % kLine == 0)
          address(kPrefetched).bytes({kI32LoadByte, 0}).number(at_).bytes({kDrop});
        computeAll();
        source_.sums ? addToStrands(valueOf(source_.kept[0])) : storeAll();
      }
    };
    testRoom().bytes({kIf, kNoResult, kLoop, kNoResult});
    out_.width = sideBySide;
    writeStep(kOffset);
    if (end == kHalf) {
      code_.get(kOffset).get(kHalf).bytes({kI32Add}).set(kFarOffset);
      writeStep(kFarOffset);
    }
    offsetPlus(step).set(kOffset);
    testRoom().bytes({kBranchIf, 0, kEnd, kEnd});
  }

  // A vector at a time. What follows the row may be another thread's, so the last goes by lanes.
  void writeRest() {
    testInRow(0).bytes({kIf, kNoResult, kLoop, kNoResult});
    out_.width = 1;
    offset_ = kOffset;
    at_ = 0;
    computeAll();
    testInRow(15).bytes({kIf, kNoResult});
    storeAll();
    code_.bytes({kElse});
    for (uint8_t lane = 0; lane < 3; ++lane) {
      testInRow(4 * lane).bytes({kIf, kNoResult});
      for (const int location : source_.kept) {
        address(pointerOf(location)).get(valueOf(location).local(0));
        code_.access(kStore32Lane, 4 * size_t{lane}).bytes({lane});
      }
    }
    code_.bytes({kEnd, kEnd, kEnd, kEnd});
    offsetPlus(16).set(kOffset);
    testInRow(0).bytes({kBranchIf, 0, kEnd, kEnd});
  }

  // Adds in the order of `reduceSpan`, with a local for each vector of strands.
  void writeSpans() {
    const int width = laneWidth();
    const int lap = kernels::kStrands * width;
    const int vectors = lap / 16;
    out_.width = 1;
    // Locals start as zeros, and a float sum's identity is -0.
    const Vectors identity = out_.apply(floatInstruction(Opcode::Neg), out_.fresh());
    out_.width = vectors;
    strands_ = out_.fresh();

    code_.bytes({kLoop, kNoResult}).get(pointerOf(source_.kept[0])).get(kOffset);
    code_.bytes({kI32Const, std::countr_zero<size_t>(kernels::kSpan), kI32ShiftRight, kI32Add});
    offsetPlus(kernels::kSpan * width).get(kByteCount);
    testInRow(kernels::kSpan * width).bytes({kSelect}).set(kSpanEnd);
    for (int i = 0; i < vectors; ++i) code_.get(identity.first).set(strands_.local(i));
    writeLoop(kSpanEnd, lap, hasFunction_ ? kUnrolled : 1);
    writeLastLap(lap, identity);

    for (int count = vectors / 2; count > 0; count /= 2) {
      for (int i = 0; i < count; ++i) pairUp(i, 2 * i, 2 * i + 1);
    }
    for (int count = 16 / width; count > 1; count /= 2) pairUp(0, 0, 0);
    code_.get(strands_.first).access(width == 8 ? kStore64Lane : kStore32Lane, 0).bytes({0});
    code_.get(kSpanEnd).set(kOffset);
    testInRow(0).bytes({kBranchIf, 0, kEnd});
  }

  void writeLastLap(int lap, Vectors identity) {
    out_.width = 1;
    for (at_ = 0; at_ < lap; at_ += 16) {
      offsetPlus(at_).get(kSpanEnd).bytes({kI32LessUnsigned, kIf, kNoResult});
      computeAll();
      code_.simd(kV128Const).bytes({0, 0, 0, 0, 4, 0, 0, 0, 8, 0, 0, 0, 12, 0, 0, 0}).get(kSpanEnd);
      offsetPlus(at_).bytes({kI32Sub}).simd(kI32x4Splat);
      code_.simd(instructionFor(Opcode::Less, DType::I32));
      const Vectors isPresent = out_.takeShared();
      addToStrands(out_.apply(kBitSelect, valueOf(source_.kept[0]), identity, isPresent));
    }
    for (at_ = 0; at_ < lap; at_ += 16) code_.bytes({kEnd});
  }

  void addToStrands(Vectors value) {
    for (int i = 0; i < out_.width; ++i) {
      const int strand = strands_.local(at_ / 16 + i);
      code_.get(strand).get(value.local(i)).simd(floatInstruction(Opcode::Add));
      code_.set(strand);
    }
  }

  // Adds each neighbouring pair of lanes of two vectors of strands.
  void pairUp(int result, int a, int b) {
    const int width = laneWidth();
    for (const int odd : {0, width}) {
      code_.get(strands_.local(a)).get(strands_.local(b)).simd(kShuffle);
      for (int at = 0; at < 16; ++at) code_.number(at + at / width * width + odd);
    }
    code_.simd(floatInstruction(Opcode::Add)).set(strands_.local(result));
  }

  void computeAll() {
    for (const int location : locations_) {
      if (!source_.uniform.contains(location)) valueOf(location) = {};
    }
    for (const LaneOperation& operation : source_.operations)
      valueOf(operation.result) = compute(operation);
  }

  void storeAll() {
    for (const int location : source_.kept) {
      for (int i = 0; i < out_.width; ++i)
        address(pointerOf(location))
            .get(valueOf(location).local(i))
            .access(kV128Store, at_ + 16 * i);
    }
  }

  Vectors load(int location) {
    if (source_.uniform.contains(location)) {
      const bool isWide = laneWidth() == 8;
      code_.get(pointerOf(location)).access(isWide ? kLoad64Splat : kLoad32Splat, 0);
      return out_.takeShared();
    }
    const Vectors loaded = out_.fresh();
    for (int i = 0; i < out_.width; ++i)
      address(pointerOf(location)).access(kV128Load, at_ + 16 * i).set(loaded.local(i));
    return loaded;
  }

  Vectors read(int location) {
    if (valueOf(location)) return valueOf(location);
    return hasFunction_ ? load(location) : valueOf(location) = load(location);
  }

  Vectors compute(const LaneOperation& operation) {
    const auto& [opcode, lanes, result, operands] = operation;
    const Vectors a = read(operands[0]);
    if (canWriteFunction(opcode, lanes)) return writeFunction(out_, opcode, lanes, a);
    const int instruction = instructionFor(opcode, lanes);
    if (operands.size() == 1) return out_.apply(instruction, a);
    const Vectors b = read(operands[1]);
    // Negating turns a bool's 1 into a mask, and a mask back into 1.
    const int negate = instructionFor(Opcode::Neg, laneWidth() == 8 ? DType::I64 : DType::I32);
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
  SmallVector<int, 4> locations_;
  std::vector<Vectors> values_;
  Vectors strands_;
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
  const bool isWide = bytesOf(lanes) == 8;
  const auto isWideBool = [&](int location) { return wideBools.contains(location); };
  const bool isLogic = opcode == Opcode::And || opcode == Opcode::Or || opcode == Opcode::Xor;
  const bool joinsWideBools = isLogic && std::ranges::all_of(operands, isWideBool);
  if (!operations.empty() && bytesOf(operations[0].lanes) != bytesOf(lanes) && !joinsWideBools)
    return false;
  if (opcode == Opcode::Where && isWide && !isWideBool(operands[0])) return false;
  if (canWriteFunction(opcode, lanes)) {
    if (functions == kMaxFunctions) return false;
    ++functions;
  } else if (instructionFor(opcode, lanes) == 0) {
    return false;
  }
  if (isWideBool(result)) wideBools.erase(wideBools.indexOf(result));
  if (joinsWideBools || (isWide && infoOf(opcode).signature == Signature::Comparison))
    wideBools.push_back(result);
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
  module.bytes({kTypes}).sized(
      Code().bytes({1, 0x60, 4, kTypeI32, kTypeI32, kTypeI32, kTypeI32, 0}));
  module.bytes({kImports})
      .sized(Code().bytes({1, 1, 'e', 1, 'm', 2, kMemoryFlags, 0}).number(65536));
  module.bytes({kFunctions}).sized(Code().bytes({1, 0}));
  module.bytes({kExports}).sized(Code().bytes({1, 1, 'f', 0, 0}));
  module.bytes({kCode}).sized(Code().bytes({1}).sized(BodyWriter(source).write()));
  return module.text;
}

}  // namespace lazuli::cpu
