// A fused elementwise kernel over its whole output.
#include "core/cpu/fused/program.h"

namespace lazuli::cpu {
namespace {

class MapJob final : public Job {
 public:
  MapJob(const Kernel& kernel, BufferId output, const kernels::Walk* place)
      : program_(kernel, Program::Use::StoreInOrder, {}, place),
        units_{program_.size(), program_.unitElements()},
        output_(output) {
    scratchBytes = program_.scratchBytes();
    cost = static_cast<double>(program_.size());
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    program_.expect(program_.size());
    return units_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* scratch) const override {
    Evaluator(program_, memory, scratch)
        .store(memory.buffers[output_], units_.first(unit), units_.last(unit));
  }

 private:
  Program program_;
  Pieces units_;
  BufferId output_;
};

}  // namespace

std::unique_ptr<Job> makeMapJob(const Kernel& kernel) {
  if (kernel.instructions.empty() && kernel.loads[0].buffer != kNoBuffer) {
    return makeCopyJob(kernel.loads[0], kernel.output, Layout::rowMajor(kernel.shape));
  }
  if (std::unique_ptr<Job> masks = makeMaskJob(kernel)) return masks;
  return std::make_unique<MapJob>(kernel, kernel.output, nullptr);
}

std::unique_ptr<Job> makeMapJob(const Kernel& kernel, const Access& place) {
  const kernels::Walk walk(place.layout);
  const bool isOneRun = walk.rank() == 1 && (walk.inner().stride == 1 || walk.inner().size == 1);
  const bool hasLongRuns =
      walk.inner().stride == 1 && walk.inner().size >= Program::kShortestSweptRow;
  return isOneRun || hasLongRuns ? std::make_unique<MapJob>(kernel, place.buffer, &walk) : nullptr;
}

}  // namespace lazuli::cpu
