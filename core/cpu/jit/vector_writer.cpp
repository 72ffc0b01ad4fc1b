// The float functions are written by running their templates on `Written`, whose operators emit
// instructions. So a generated loop cannot drift from the precompiled one.
#include "core/cpu/jit/vector_writer.h"

#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/simd/vector_math.h"

namespace lazuli::cpu::wasm {
namespace {

// Only the calling thread writes code.
VectorWriter* writer;
DType writtenLanes;

bool writesF32() { return writtenLanes == DType::F32; }

// V8 rebuilds a literal vector at each use, so constants are read from here.
[[gnu::noinline]] Vectors writeConstant(uint64_t pattern) {
  alignas(16) static std::array<std::array<uint64_t, 2>, 64> pool;
  static size_t used = 0;
  size_t index = 0;
  while (index < used && pool[index][0] != pattern) ++index;
  if (index == used) pool.at(used++) = {pattern, pattern};
  writer->code.bytes({kI32Const, 0}).access(kV128Load, reinterpret_cast<uintptr_t>(&pool[index]));
  return writer->takeShared();
}

[[gnu::noinline]] Vectors writeOpcode(Opcode opcode, Vectors a, Vectors b = {}) {
  return writer->apply(instructionFor(opcode, writtenLanes), a, b);
}

[[gnu::noinline]] Vectors writeMultiplyAdd(Vectors a, Vectors b, Vectors c) {
  if (!kernels::usesRelaxedSimd())
    return writeOpcode(Opcode::Add, writeOpcode(Opcode::Mul, a, b), c);
  return writer->apply(writesF32() ? kF32RelaxedMultiplyAdd : kF64RelaxedMultiplyAdd, a, b, c);
}

[[gnu::noinline]] Vectors writeShift(Vectors a, uint8_t count) {
  const Vectors result = writer->fresh();
  for (int i = 0; i < writer->width; ++i) {
    writer->code.get(a.local(i)).bytes({kI32Const, count});
    writer->code.simd(writesF32() ? kI32x4ShiftLeft : kI64x2ShiftLeft).set(result.local(i));
  }
  return result;
}

// Returns the locals that both branches are to set.
[[gnu::noinline]] Vectors openBranch(Vectors mask) {
  for (int i = 0; i < writer->width; ++i) {
    writer->code.get(mask.local(i));
    if (i > 0) writer->code.simd(kV128Or);
  }
  writer->code.simd(kAnyTrue).bytes({kIf, kNoResult});
  return writer->fresh();
}

[[gnu::noinline]] void closeBranch(Vectors result, Vectors value, uint8_t closer) {
  for (int i = 0; i < writer->width; ++i) writer->code.get(value.local(i)).set(result.local(i));
  writer->code.bytes({closer});
}

// Stands for a vector of T, a mask of one, or its bits.
template <typename T>
struct Written {
  using W = Written;
  Vectors at;

  Written() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Written(Vectors at) : at(at) {}
  Written(T value)
      : at(writeConstant(std::bit_cast<simd::UnsignedLike<T>>(value) *
                         (sizeof(T) == 4 ? 0x100000001U : uint64_t{1}))) {}
  // NOLINTEND(google-explicit-constructor)
  // For `simd::Lane`.
  T operator[](int) const { return {}; }

  friend W operator+(W a, W b) { return writeOpcode(Opcode::Add, a.at, b.at); }
  friend W operator-(W a, W b) { return writeOpcode(Opcode::Sub, a.at, b.at); }
  friend W operator*(W a, W b) { return writeOpcode(Opcode::Mul, a.at, b.at); }
  friend W operator/(W a, W b) { return writeOpcode(Opcode::Div, a.at, b.at); }
  friend W operator-(W a) { return writeOpcode(Opcode::Neg, a.at); }
  friend W operator<(W a, W b) {
    return writer->apply(writesF32() ? kF32Less : kF64Less, a.at, b.at);
  }
  friend W operator>(W a, W b) { return b < a; }
  friend W operator&(W a, W b) { return writer->apply(kV128And, a.at, b.at); }
  friend W operator|(W a, W b) { return writer->apply(kV128Or, a.at, b.at); }
  friend W operator<<(W a, int count) { return writeShift(a.at, count); }

  friend W bits(W a) { return a; }
  friend W abs(W a) { return writeOpcode(Opcode::Abs, a.at); }
  friend W floor(W a) { return writeOpcode(Opcode::Floor, a.at); }
  friend W atLeast(W a, W b) { return writeOpcode(Opcode::Maximum, a.at, b.at); }
  friend W atMost(W a, W b) { return writeOpcode(Opcode::Minimum, a.at, b.at); }
  friend W multiplyAdd(W a, W b, W c) { return writeMultiplyAdd(a.at, b.at, c.at); }
  friend W select(W mask, W ifSet, W ifClear) {
    return writer->apply(kBitSelect, ifSet.at, ifClear.at, mask.at);
  }

  template <typename Rare, typename Usual>
  friend W ifAny(W mask, Rare rare, Usual usual) {
    const Vectors result = openBranch(mask.at);
    closeBranch(result, rare().at, kElse);
    closeBranch(result, usual().at, kEnd);
    return result;
  }
};

template <typename T>
Written<T> runFunction(Opcode opcode, Written<T> x) {
  if constexpr (sizeof(T) == 4) {
    if (opcode == Opcode::Erf) return simd::erf(x);
    if (opcode == Opcode::Sigmoid) return simd::sigmoid(x);
    if (opcode == Opcode::Tanh) return simd::tanh(x);
  }
  return simd::exp(x);
}

}  // namespace

Vectors VectorWriter::fresh() { return {std::exchange(locals, locals + width), false}; }

Vectors VectorWriter::takeShared() {
  code.set(locals);
  return {locals++, true};
}

Vectors VectorWriter::apply(int instruction, Vectors a, Vectors b, Vectors c) {
  const Vectors result = fresh();
  for (int i = 0; i < width; ++i) {
    for (const Vectors operand : {a, b, c}) {
      if (operand) code.get(operand.local(i));
    }
    code.simd(instruction).set(result.local(i));
  }
  return result;
}

bool canWriteFunction(Opcode opcode, DType lanes) {
  if (opcode == Opcode::Exp) return true;
  return lanes == DType::F32 &&
         (opcode == Opcode::Tanh || opcode == Opcode::Sigmoid || opcode == Opcode::Erf);
}

Vectors writeFunction(VectorWriter& out, Opcode opcode, DType lanes, Vectors x) {
  writer = &out;
  writtenLanes = lanes;
  return writesF32() ? runFunction<float>(opcode, x).at : runFunction<double>(opcode, x).at;
}

}  // namespace lazuli::cpu::wasm
