// One run of a plan on particular data, from pinning its arguments to wrapping its results.
#pragma once

#include <array>
#include <bit>

#include "core/cpu/execution.h"
#include "core/runtime/compiled_plan.h"

namespace lazuli {

class Run {
 public:
  // `arguments` and `caches` hold the nodes for the plan's lists of the same names. A slot's place
  // holds a contiguous tensor.
  Run(std::shared_ptr<CompiledPlan> compiled, Bindings bindings, Values arguments, Values caches);

  // The roots have no slot beneath them.
  static Run of(std::span<const Value> roots);

  const Plan& plan() const { return compiled_->plan(); }
  CompiledPlan& compiled() const { return *compiled_; }
  const Bindings& bindings() const { return bindings_; }
  const Values& arguments() const { return arguments_; }
  uint128_t scalar(size_t argument) const { return std::bit_cast<uint128_t>(scalars_[argument]); }
  cpu::Execution& execution() { return execution_; }

  // Runs what is left, fills the caches, and returns a tensor for each root.
  Values finish();

  // For the results to carry, if any.
  std::shared_ptr<Ancestry> ancestry;

 private:
  std::shared_ptr<CompiledPlan> compiled_;
  Bindings bindings_;
  Values arguments_;
  Values caches_;
  std::vector<Pin> pins_;
  // Not as uint128_t, whose alignment makes allocating slow.
  using ScalarBytes = std::array<std::byte, sizeof(uint128_t)>;
  std::vector<ScalarBytes> scalars_;
  cpu::Execution execution_;
};

}  // namespace lazuli
