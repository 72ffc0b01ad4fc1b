// A fused elementwise kernel over its whole output.
#include "core/cpu/fused/program.h"

namespace lazuli::cpu {
namespace {

class MapJob final : public Job {
 public:
  explicit MapJob(const Kernel& kernel)
      : program_(kernel, Program::Use::StoreInOrder),
        units_{program_.size(), program_.unitElements()},
        output_(kernel.output) {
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
  return std::make_unique<MapJob>(kernel);
}

}  // namespace lazuli::cpu
