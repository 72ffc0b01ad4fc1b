#include "core/cpu/fused/selector.h"

#include <atomic>
#include <cstring>

namespace lazuli::cpu {
namespace {

using kernels::Leader;

constexpr int64_t kLockBytes = sizeof(uint64_t);
// All ones, as a leader that is yet to be found is.
constexpr int32_t kUnlocked = -1;

}  // namespace

Selector::Selector(const Selection& selection, const Kernel& scores, BufferId product,
                   ScratchLayout& scratch)
    : selection_(selection),
      program_(scores, Program::Use::ReduceAnywhere),
      product_(product),
      lanes_(lanesOf(scores.dtypeOf(scores.valueCount() - 1))),
      scratchOffset_(scratch.add(program_.scratchBytes())),
      rowBytes_(kLockBytes + selection.kept * int64_t{sizeof(Leader)}),
      rows_{program_.size() / selection.length.value(),
            ceilDiv(kUnitElements / 16, selection.kept)},
      argReduce_(kernels::argReducerFor(selection.descending ? Opcode::Maximum : Opcode::Minimum,
                                        lanes_)) {}

void Selector::begin(const Memory& memory) const {
  program_.expect(program_.size());
  std::memset(memory.workspace, 0xFF, workspaceBytes());
}

Leader* Selector::leadersOf(const Memory& memory, int64_t row) const {
  return reinterpret_cast<Leader*>(offsetBy(memory.workspace, row * rowBytes_ + kLockBytes));
}

void Selector::take(const Memory& memory, std::byte* scratch, const std::byte* tile, int width,
                    int64_t first, int64_t length, Index runs, int64_t step) const {
  Evaluator evaluator(program_, memory, scratch + scratchOffset_);
  const int64_t rowLength = selection_.length.value();
  for (; runs > 0; --runs, first += step, tile += length * width) {
    evaluator.relocate(product_, offsetBy(tile, -first * width));
    for (int64_t at = first; at < first + length;) {
      const int64_t row = at / rowLength;
      const int64_t column = at - row * rowLength;
      const auto count = static_cast<Index>(
          std::min<int64_t>(program_.block(), std::min(rowLength - column, first + length - at)));
      const std::byte* scores = evaluator.evaluate(at, count);
      auto& lock =
          *reinterpret_cast<std::atomic<int32_t>*>(offsetBy(memory.workspace, row * rowBytes_));
      // It is held for one pass over a block, which is far shorter than computing that block.
      while (lock.exchange(0) != kUnlocked) {
      }
      offer(leadersOf(memory, row), scores, count, static_cast<Index>(column));
      lock = kUnlocked;
      at += count;
    }
  }
}

void Selector::offer(Leader* leaders, const std::byte* scores, Index count, Index first) const {
  if (selection_.isArgReduction) {
    // The reducer prefers what it saw first, so a leader from further on goes in after the scores.
    const Leader earlier = *leaders;
    const bool isFurtherOn = earlier.position > first;
    if (isFurtherOn) leaders->position = -1;
    argReduce_.alongRows(&leaders->bits, &leaders->position, scores, 1, count, first);
    if (isFurtherOn) {
      // With room for the reducer to read whole vectors.
      const uint64_t value[kernels::kStrands] = {earlier.bits};
      argReduce_.alongRows(&leaders->bits, &leaders->position, value, 1, 1, earlier.position);
    }
  } else if (bytesOf(lanes_) == 4) {
    kernels::TopK<uint32_t>{{infoOf(lanes_).kind, selection_.descending}}.offer(
        leaders, selection_.kept, reinterpret_cast<const uint32_t*>(scores), count, first);
  } else {
    kernels::TopK<uint64_t>{{infoOf(lanes_).kind, selection_.descending}}.offer(
        leaders, selection_.kept, reinterpret_cast<const uint64_t*>(scores), count, first);
  }
}

void Selector::finish(const Memory& memory, int64_t unit) const {
  const int width = bytesOf(lanes_);
  for (int64_t row = rows_.first(unit); row < rows_.last(unit); ++row) {
    Leader* const heap = leadersOf(memory, row);
    for (Index left = selection_.kept; left-- > 0;) {
      const int64_t at = row * selection_.kept + left;
      if (selection_.values != kNoBuffer)
        std::memcpy(offsetBy(memory.buffers[selection_.values], at * width), &heap->bits, width);
      if (selection_.positions != kNoBuffer)
        reinterpret_cast<int32_t*>(memory.buffers[selection_.positions])[at] = heap->position;
      kernels::replaceWorst(heap, left, heap[left]);
    }
  }
}

}  // namespace lazuli::cpu
