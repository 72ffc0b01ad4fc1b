// A plan: the steps that compute a graph, as plain data that does not depend on the device.
// Its sizes may be symbolic, and it holds no tensor data, so many runs share it.
#pragma once

#include <optional>
#include <vector>

#include "core/graph/node.h"
#include "core/graph/view.h"

namespace lazuli {

using BufferId = int;
inline constexpr BufferId kNoBuffer = -1;
inline constexpr int kFixedOffset = -1;
inline constexpr int kOutlivesSteps = INT32_MAX;

struct Buffer {
  enum class Role : uint8_t {
    Argument,   // given at each run: a tensor, a slot's input, a constant or a size
    Temporary,  // lives from the step that writes it to the last that reads it
    Result,     // outlives the run
  };

  Role role;
  DType dtype;
  Shape shape;
  // The last step that reads it, or kOutlivesSteps if a root does.
  int lastReader = -1;
};

// A strided read of a buffer. Without a buffer, it reads its own positions, which is how Iota
// works.
struct Access {
  BufferId buffer;
  DType dtype;
  Layout layout;
  // Which of the run's offsets to add to the layout's, if any.
  int offsetArgument = kFixedOffset;

  bool startsAtZero() const { return offsetArgument == kFixedOffset && layout.offset == 0; }
  bool operator==(const Access&) const = default;
};

// Operands number a kernel's values: its loads first, then its instructions' results.
struct Instruction {
  Opcode opcode;
  DType dtype;
  SmallVector<int, 3> operands;

  bool operator==(const Instruction&) const = default;
};

struct Reduction {
  Opcode opcode;
  Axes axes;
  bool findsIndex;
  bool isScaled = false;  // gives its sums in units of `sumUnit`
};

// A fused group: one pass over `shape`, which every load shares. It stores or reduces its last
// value.
struct Kernel {
  Shape shape;
  std::vector<Access> loads;
  std::vector<Instruction> instructions;
  std::optional<Reduction> reduction;
  BufferId output = kNoBuffer;

  int valueCount() const { return static_cast<int>(loads.size() + instructions.size()); }
  DType dtypeOf(int value) const {
    const int loadCount = static_cast<int>(loads.size());
    return value < loadCount ? loads[value].dtype : instructions[value - loadCount].dtype;
  }
};

struct LoopPlan;

// A node that does not fuse: a product, sort, scan, gather and the like.
struct Routine {
  // A node with the primitive and no inputs, so that it holds no data.
  Value operation;
  // Of the first output.
  DType dtype;
  Shape shape;
  std::vector<Access> inputs{};
  BufferId output = kNoBuffer;
  SmallVector<BufferId, 2> laterOutputs{};
  // Where an Assemble writes each input.
  std::vector<Access> places{};
  // Whether an Assemble's first input is the whole, and the others are written over that.
  bool startsFromWhole = false;
  // A product's inputs before slices narrowed any, or none. They decide the order of its sums.
  std::vector<Access> wholeInputs{};
  // Each computes one of an Assemble's inputs, which can then go straight to its place.
  std::vector<Kernel> feeders{};
  std::shared_ptr<const LoopPlan> loop{};

  Kind kind() const { return operation->kind; }
  template <typename P>
  const P& as() const {
    return operation->as<P>();
  }
};

// The best few of each row of a product's results, where the steps just after it want no more. The
// CPU runs them all as one, and stores only these. Apart, they can go to different devices.
struct Selection {
  int steps = 0;  // after the product's own, or 0 if there is no selection
  bool isArgReduction = false;
  bool descending = false;
  int kept = 1;
  Dim length;  // of a row
  BufferId values = kNoBuffer;
  BufferId positions = kNoBuffer;
};

// One of: a kernel; a routine; a product with one kernel as its epilogue; or several kernels that
// can run a few rows at a time, where a row is everything behind the first `rowAxes` axes.
struct Step {
  static constexpr size_t kMaxKernels = 16;

  std::optional<Routine> routine;
  std::vector<Kernel> kernels;
  int rowAxes = 0;
  Selection selection;

  // Written and read in this step alone.
  std::vector<BufferId> locals;
  // Read for the last time in this step.
  std::vector<BufferId> releases;
  // One of `releases`, whose memory becomes the output.
  BufferId overwrites = kNoBuffer;
  // Of an assignment: what it starts from, if no later step reads that. It may be an argument.
  BufferId base = kNoBuffer;
  // Whether that output is a result, or the base of assignments that end in one.
  bool leadsToResult = false;

  Step substitute(const Bindings& bindings) const;
  // All its reads, the places of an Assemble and a product's whole inputs.
  std::vector<Access*> accesses();
  BufferId output() const { return kernels.empty() ? routine->output : kernels.back().output; }

  template <typename Visit>
  void forEachRead(Visit visit) const {
    if (routine) {
      for (const Kernel& feeder : routine->feeders) {
        for (const Access& load : feeder.loads) visit(load);
      }
      for (const Access& input : routine->inputs) {
        if (input.buffer != kNoBuffer) visit(input);
      }
    }
    for (const Kernel& kernel : kernels) {
      for (const Access& load : kernel.loads) visit(load);
    }
  }

  template <typename Visit>
  void forEachWrite(Visit visit) const {
    if (routine) {
      for (const Kernel& feeder : routine->feeders) visit(feeder.output);
      visit(routine->output);
      for (const BufferId output : routine->laterOutputs) visit(output);
    }
    for (const Kernel& kernel : kernels) visit(kernel.output);
  }
};

// Nodes are named by their position in the order that the plan was made from. Any graph with the
// same structure has the same positions.
struct NodeBuffer {
  int position;
  BufferId buffer;
};

// Where one of a run's offsets lies along an axis: `offset / stride % size`.
struct Coordinate {
  int offsetArgument = kFixedOffset;
  int64_t stride = 1;
  int64_t size = INT64_MAX;

  bool operator==(const Coordinate&) const = default;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  std::vector<NodeBuffer> arguments;
  std::vector<NodeBuffer> caches;
  // The positions of the nodes whose offsets are arguments.
  std::vector<int> offsetSources;
  // More offsets follow theirs. Each is the sum of its terms, which are listed in order.
  struct OffsetTerm {
    int offsetArgument;
    Coordinate coordinate;
    int64_t weight;
  };
  std::vector<OffsetTerm> offsetTerms;
  struct Root {
    Access access;
    bool isWholeBuffer;
  };
  std::vector<Root> roots;

  // What must be checked once the symbols are bound.
  std::vector<Guard> guards;
  std::vector<Shape> symbolicShapes;

  // Adds the offsets of `offsetTerms` to those of `offsetSources`.
  void deriveOffsets(Dims& offsets) const;
  // Fails with SlotMismatch if the sizes break one of its conditions.
  void check(const Bindings& sizes) const;
};

// The plan of a loop's body, whose roots are the body's outputs.
struct LoopPlan {
  Plan plan;
  Dims offsets;
  // For each of the body's slots, its buffer or kNoBuffer.
  std::vector<BufferId> slots;
};

// What one run gives a plan.
struct PlanInputs {
  Bindings sizes;
  // For the plan's `arguments`. A slot's place holds a contiguous tensor.
  Values arguments;
  Dims offsets;

  // The bits of an argument that is a constant or a size.
  uint128_t scalar(size_t argument) const;
  // With its offset argument added in.
  Access resolve(Access access) const;
};

}  // namespace lazuli
