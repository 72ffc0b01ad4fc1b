// A light pass whose order matters, so that one thread does it, a piece in each phase.
#pragma once

#include "core/cpu/job.h"

namespace lazuli::cpu {

class SerialJob : public Job {
 public:
  explicit SerialJob(const Routine& routine)
      : routine_(routine), pieces_{countOf(routine.inputs[0].layout.shape), 8 * kUnitElements} {
    phases = std::max<int64_t>(1, pieces_.count());
    cost = static_cast<double>(pieces_.total);
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const final { return 1; }

  void run(int64_t phase, int64_t /*unit*/, const Memory& memory,
           std::byte* /*scratch*/) const final {
    runPiece(memory, static_cast<Index>(pieces_.first(phase)),
             static_cast<Index>(pieces_.last(phase)));
  }

 protected:
  // Over these elements of the first input.
  virtual void runPiece(const Memory& memory, Index first, Index last) const = 0;

  Routine routine_;
  Pieces pieces_;
};

}  // namespace lazuli::cpu
