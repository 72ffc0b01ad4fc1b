// A sum of values that arrive one at a time.
#pragma once

#include "core/ops/elementwise.h"

namespace lazuli::autodiff {

// It adds in blocks, since a value that a long loop uses has too many terms for one f32 chain.
class LongSum {
 public:
  void add(const Value& term) {
    latest_ = latest_ ? ops::add(latest_, term) : term;
    if (++count_ % kBlock != 0) return;
    earlier_ = total();
    latest_ = {};
  }

  // Nothing, if there are no terms.
  Value total() const {
    if (!earlier_ || !latest_) return earlier_ ? earlier_ : latest_;
    return ops::add(earlier_, latest_);
  }

 private:
  static constexpr int kBlock = 512;

  Value earlier_;
  Value latest_;
  int count_ = 0;
};

}  // namespace lazuli::autodiff
