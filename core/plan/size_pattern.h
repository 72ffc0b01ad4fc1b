// What the sizes of several graphs with one structure have in common, so that one plan can serve
// them all. Those that differ become symbols, or multiples and products of symbols.
//
// It is a guess. A wrong one costs a plan, and never a result, since each graph is checked against
// it.
#pragma once

#include "core/plan/trace.h"

namespace lazuli {

class SizePattern {
 public:
  int samples() const { return static_cast<int>(samples_.size()); }
  void addSample(const SizeFields& sizes);
  // Fits all the samples so far. Returns false if they have too little in common.
  bool generalize();

  // Binds the symbols, and returns whether that gives these sizes.
  bool matches(const SizeFields& sizes, Bindings& bindings) const;

  // The plan of the latest sample's graph, with the pattern in place of its sizes.
  Plan planFor(const Trace& trace, const SizeFields& sizes) const;

 private:
  // Whether the size at `at` is, in every sample, `factor` times those at `a` and at `b`.
  bool isProduct(int at, int64_t factor, int a, int b) const;
  Dim expressionFor(int at, const Axes& known);

  std::vector<Dims> samples_;
  Dims pattern_;
  // Where each symbol is on its own.
  Axes symbols_;
};

}  // namespace lazuli
