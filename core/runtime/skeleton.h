// A graph over slots, planned once and then run on any inputs that fit them.
#pragma once

#include "core/runtime/run.h"

namespace lazuli {

class Skeleton {
 public:
  // Whatever the plan would store and has no slot beneath it is computed here, once.
  Skeleton(const Values& outputs, Values slots);

  const Values& outputs() const { return outputs_; }
  // What it computed and no earlier skeleton shares.
  int64_t ownBytes() const { return ownBytes_; }

  // Fails if inputs of these dtypes and shapes would not run.
  void check(const Values& inputs) const { compiled_->plan().check(matchSlots(inputs)); }
  // Inputs that are promises are materialized first.
  Values run(const Values& inputs) const;
  Run start(const Values& inputs) const;
  // Inputs that are promises become part of the run, which then has a plan of its own.
  Run startWithoutWaiting(const Values& inputs, bool keeps) const;
  // The outputs' graph, over `operands` in place of the slots.
  Values compose(const Values& operands) const;

 private:
  // For each position in the trace, which slot is there, or -1.
  std::vector<int> numberSlots(const Trace& trace) const;
  Bindings bindSizes(const Values& operands) const;
  Bindings matchSlots(const Values& operands) const;

  Values slots_;
  Values outputs_;
  std::shared_ptr<Ancestry> captured_;
  int64_t ownBytes_ = 0;
  // Until a tape has refused it.
  mutable bool mayBeSmall_ = false;
  std::shared_ptr<CompiledPlan> compiled_;
  // With the slots in the places of their inputs.
  PlanInputs inputs_;
  // For each slot, its place among the arguments, or -1 if it is unused.
  std::vector<int> slotArguments_;
};

}  // namespace lazuli
