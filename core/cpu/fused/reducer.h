// A kernel that ends in a reduction, in the order that `kernels/reduce/reduce.h` defines.
//
// The axes are regrouped as [outer, reduced, inner], to follow the largest input through memory.
// With nothing inner, vectors run along the reduced elements; otherwise across the inner ones.
#pragma once

#include "core/cpu/fused/program.h"
#include "core/kernels/reduce/reduce.h"

namespace lazuli::cpu {

class Reducer {
 public:
  // Where results go, each at its output's index. An arg reduction's `values` may be null.
  struct Target {
    std::byte* values;
    int32_t* positions;
    bool inLanes;  // not yet narrowed to the stored dtype
  };

  struct Range {
    int64_t first;
    int64_t last;
  };

  Reducer(const Kernel& kernel, DType result);

  const Program& program() const { return program_; }
  int64_t outputs() const { return grouping_.outer * grouping_.inner; }
  int64_t length() const { return grouping_.length; }
  int64_t scratchBytes() const { return scratch_.bytes(); }
  // Whether its program takes the positions in row-major order.
  bool isInOrder() const { return std::ranges::is_sorted(grouping_.order); }
  int laneWidth() const { return width_; }
  bool findsIndex() const { return findsIndex_; }
  // How many neighbouring outputs are best computed together.
  int64_t outputsTogether() const;

  Target finalTarget(std::byte* out) const;
  // Reduces the `part` of each of `outputs`. A part starts at a multiple of its own power-of-two
  // length. The evaluator uses the start of `scratch`.
  void reduce(Evaluator& evaluator, std::byte* scratch, const Target& target, Range outputs,
              Range part) const;
  // Combines the results of consecutive parts, stored one after another, and spoils them.
  void merge(const Target& parts, int64_t count, const Target& target) const;

 private:
  struct Grouping {
    Axes order;
    int64_t outer = 1;
    int64_t length = 1;
    int64_t inner = 1;
  };
  class Pass;

  static Grouping groupAxes(const Kernel& kernel);
  void combineRows(std::byte* rows, int64_t count, Index rowLength) const;
  void emit(const Target& target, int64_t output, const std::byte* values, const int32_t* positions,
            Index count) const;

  Grouping grouping_;
  Program program_;
  Opcode opcode_;
  DType result_;
  bool findsIndex_;
  // What a ScaledSum multiplies by, or 0 for any other reduction.
  double factor_ = 0;
  int width_;
  kernels::Loop combine_;
  kernels::Loop narrow_;
  kernels::RowReducer reduceRows_;
  kernels::RowFolder foldRows_;
  kernels::ArgReducer argReduce_{};
  ScratchLayout scratch_;
  int64_t resultsOffset_;
  int64_t positionsOffset_;
  int64_t scaledOffset_ = 0;
  int64_t treeOffset_;
  int64_t treeRowBytes_;
};

}  // namespace lazuli::cpu
