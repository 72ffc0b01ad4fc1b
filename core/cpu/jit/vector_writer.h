// Writes straight-line SIMD code that takes each step on several vectors side by side.
#pragma once

#include "core/cpu/jit/wasm_code.h"

namespace lazuli::cpu::wasm {

// One value: a local for each of the vectors, or one local that they share.
struct Vectors {
  int first = -1;
  bool isShared = false;

  explicit operator bool() const { return first >= 0; }
  int local(int vector) const { return isShared ? first : first + vector; }
};

struct VectorWriter {
  Code code;
  int width = 1;   // how many vectors go side by side
  int locals = 0;  // how many are in use

  Vectors fresh();
  // Takes the vector that is on the stack.
  Vectors takeShared();
  Vectors apply(int instruction, Vectors a, Vectors b = {}, Vectors c = {});
};

// The functions of `kernels/simd/vector_math.h` that a generated loop can hold.
bool canWriteFunction(Opcode opcode, DType lanes);
Vectors writeFunction(VectorWriter& out, Opcode opcode, DType lanes, Vectors x);

}  // namespace lazuli::cpu::wasm
