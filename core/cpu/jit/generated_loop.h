// WebAssembly written at run time, for runs of operations in a hot kernel.
//
// The interpreter stores and reloads a block between operations, which costs more than an addition
// does. A generated loop keeps the values in registers. It uses the instructions that the
// precompiled loops use, in the same order, so its results are the same.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/dtype.h"
#include "core/base/opcode.h"
#include "core/base/small_vector.h"

namespace lazuli::cpu {

// Where a value's elements are.
struct Location {
  std::byte* address;
  Index rowStep;  // in bytes
};

// One operation on numbered locations. `lanes` is the type of its last operand.
struct LaneOperation {
  Opcode opcode;
  DType lanes;
  int result;
  SmallVector<int, 3> operands;
};

struct LoopSource {
  // Each function, such as exp, is 2 kB of code, and a loop should fit the instruction cache.
  static constexpr int kMaxFunctions = 3;

  std::vector<LaneOperation> operations;
  int functions = 0;
  bool streams = false;      // runs over far more than the cache holds
  bool prefetches = false;   // reads a byte of each cache line at `prefetched` as it goes
  bool sums = false;         // keeps only the float sum of each span; see `kernels/reduce/reduce.h`
  SmallVector<int, 4> kept;  // results that are needed afterwards
  SmallVector<int, 4> uniform;  // locations that hold one value for each row
  // Locations that end up with a comparison of 64-bit lanes. Elsewhere a bool has 32, so none of
  // these may be kept.
  SmallVector<int, 4> wideBools;

  // Refuses an operation that has no wasm form, or whose lanes have another width.
  bool add(const LaneOperation& operation);
};

class GeneratedLoop {
 public:
  // Does `rows` rows of `bytes`, neither of which is 0. It may read a whole last vector of a row.
  using Function = void (*)(const Location* locations, Index bytes, Index rows,
                            const std::byte* prefetched);
  // Compiles a module for the calling thread, and returns its export "f", or null.
  using Linker = Function (*)(const char* module, size_t bytes);

  static void setLinker(Linker linker);
  // Null without a linker, or once the limit on loops has been reached. Loops are never freed.
  static const GeneratedLoop* of(const LoopSource& source);

  // Each thread has its own function table, and so links the loop the first time that it meets it.
  Function link() const;

 private:
  std::string module_;
  int number_ = 0;
};

// The module alone, which imports its memory as "e"."m".
std::string writeModule(const LoopSource& source);

}  // namespace lazuli::cpu
