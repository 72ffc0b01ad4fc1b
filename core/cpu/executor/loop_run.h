// One run of a loop: its body again and again, from a tape if its values are small.
#pragma once

#include "core/cpu/executor/execution.h"
#include "core/cpu/tape/tape.h"

namespace lazuli::cpu {

class LoopRun {
 public:
  // `outer` has the loop's inputs, and has allocated its outputs.
  LoopRun(const LoopTask& task, Execution& outer);

  // Returns whether it finished before the deadline.
  bool advance(Execution& outer, double deadline);
  double progress() const { return count_ > 0 ? static_cast<double>(index_[0]) / count_ : 0; }

 private:
  int64_t bytesOfOutput(int output) const;
  std::byte* historyRow(const Memory& outer, int output) const;
  bool isRunning() const { return index_[0] < count_ && !stops_; }

  bool recordTape();
  // Both return false at the deadline. This one also gives up the tape if a step fails.
  bool playTape(Execution& outer, double deadline);
  bool runBody(Execution& outer, double deadline);
  void startBody(Execution& outer);

  const LoopTask& task_;
  const prim::Loop& loop_;
  const LoopBody& graph_;
  int32_t count_;
  bool stops_;
  // With room for a kernel to read past it.
  int32_t index_[Block::kSlack / sizeof(int32_t)] = {};

  std::unique_ptr<std::byte[]> arena_;
  Tape tape_;
  // Where the tape has each slot and output, and where a run has each slot that is too large for
  // it.
  std::vector<std::byte*> slots_;
  std::vector<std::byte*> outputs_;

  std::optional<Execution> body_;
  std::vector<Block> state_;
  bool isMidStep_ = false;
};

}  // namespace lazuli::cpu
