// The f64 totals of a job that adds up f32 results over very many phases.
//
// The output holds the sum of a few phases at a time, which then joins the totals in the workspace.
#pragma once

#include "core/cpu/job.h"
#include "core/kernels/reduce/totals.h"

namespace lazuli::cpu {

class RunningTotals {
 public:
  RunningTotals() = default;
  // Takes the job's workspace, unless the output can add up all its phases itself.
  RunningTotals(Job& job, const Routine& routine, int64_t phasesTogether)
      : output_(routine.output), phases_(job.phases), together_(job.phases) {
    if (routine.dtype != DType::F32 || phases_ <= phasesTogether) return;
    together_ = phasesTogether;
    job.workspaceBytes = countOf(routine.shape) * int64_t{sizeof(double)};
  }

  // Whether a phase adds to what the output holds.
  bool continues(int64_t phase) const { return phase % together_ != 0; }

  // After a phase has written `runs` runs of `length` results, which start at `first` and lie
  // `step` apart. After the last, the output holds their whole sums.
  void collect(const Memory& memory, int64_t phase, int64_t first, int64_t length, Index runs = 1,
               int64_t step = 0) const {
    if (together_ == phases_ || (continues(phase + 1) && phase + 1 < phases_)) return;
    for (; runs > 0; --runs, first += step) {
      float* results = reinterpret_cast<float*>(memory.buffers[output_]) + first;
      kernels::addToTotals(results, reinterpret_cast<double*>(memory.workspace) + first, results,
                           static_cast<Index>(length), phase < together_);
    }
  }

 private:
  BufferId output_ = kNoBuffer;
  int64_t phases_ = 1;
  int64_t together_ = 1;
};

}  // namespace lazuli::cpu
