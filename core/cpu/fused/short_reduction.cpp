#include "core/cpu/fused/short_reduction.h"

#include <algorithm>

#include "core/cpu/fused/program.h"
#include "core/kernels/reduce/reduce.h"

namespace lazuli::cpu {
namespace {

constexpr int64_t kMostUnrolledValues = 32;

bool isWorthUnrolling(const Kernel& kernel, const Reduction& reduction, int64_t length) {
  const auto runsAlongRows = [](const Access& load) {
    return load.layout.strides.back() == 0 || load.layout.strides.back() == 1;
  };
  return !reduction.findsIndex && !reduction.isScaled && length >= 2 &&
         length <= kernels::kStrands && length * kernel.valueCount() <= kMostUnrolledValues &&
         !reduction.axes.contains(kernel.shape.size() - 1) &&
         kernel.shape.back().value() >= Program::kShortestSweptRow &&
         std::ranges::all_of(kernel.loads, runsAlongRows);
}

// The part of `layout` that has the reduced elements number `term`.
Layout termOf(Layout layout, const Axes& axes, int64_t term) {
  for (int i = axes.size() - 1; i >= 0; --i) {
    const int64_t size = layout.shape[axes[i]].value();
    layout.offset = layout.offset + layout.strides[axes[i]] * (term % size);
    layout.shape[axes[i]] = 1;
    term /= size;
  }
  return layout;
}

}  // namespace

void unrollShortReduction(Kernel& kernel, DType result) {
  if (!kernel.reduction || kernel.dtypeOf(kernel.valueCount() - 1) != result) return;
  const Reduction& reduction = *kernel.reduction;
  const int64_t length = countOf(permute(kernel.shape, reduction.axes));
  if (!isWorthUnrolling(kernel, reduction, length)) return;

  Kernel unrolled;
  unrolled.output = kernel.output;
  for (int64_t term = 0; term < length; ++term) {
    for (const Access& load : kernel.loads)
      unrolled.loads.push_back({load.buffer, load.dtype, termOf(load.layout, reduction.axes, term),
                                load.offsetArgument});
  }
  unrolled.shape = unrolled.loads[0].layout.shape;

  const int loads = static_cast<int>(kernel.loads.size());
  Axes tree;
  const auto combineLastTwo = [&] {
    const int later = tree.back();
    tree.pop_back();
    unrolled.instructions.push_back({reduction.opcode, result, {tree.back(), later}});
    tree.back() = unrolled.valueCount() - 1;
  };
  for (unsigned term = 0; term < length; ++term) {
    const int firstInstruction = unrolled.valueCount();
    const auto renumbered = [&](int value) {
      return value < loads ? static_cast<int>(term) * loads + value
                           : firstInstruction + value - loads;
    };
    for (Instruction instruction : kernel.instructions) {
      for (int& operand : instruction.operands) operand = renumbered(operand);
      unrolled.instructions.push_back(instruction);
    }
    tree.push_back(renumbered(kernel.valueCount() - 1));
    for (int merges = std::countr_one(term); merges > 0; --merges) combineLastTwo();
  }
  while (tree.size() > 1) combineLastTwo();
  kernel = std::move(unrolled);
}

}  // namespace lazuli::cpu
