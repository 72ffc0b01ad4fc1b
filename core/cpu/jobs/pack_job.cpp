// Packs the right operands of products into panels, ahead of their use.
#include "core/cpu/jobs/matrix_operand.h"
#include "core/kernels/matmul/pack.h"

namespace lazuli::cpu {
namespace {

class PackJob final : public Job {
 public:
  explicit PackJob(const Routine& routine)
      : format_{routine.dtype}, source_(routine.inputs[0], routine.dtype), output_(routine.output) {
    const Shape& shape = routine.inputs[0].layout.shape;
    rows_ = {shape[shape.size() - 2].value(),
             int64_t{kernels::kBlockSteps} * format_.rowsPerStep()};
    columns_ = {shape.back().value(), int64_t{kernels::kBlockPanels} * format_.columns()};
    matrixBytes_ = routine.shape.back().value() * bytesOf(routine.dtype);
    batches_ = countOf(shape.slice(0, shape.size() - 2));
    scratchBytes = kernels::kPackScratchBytes;
    cost = static_cast<double>(countOf(shape));
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return batches_ * rows_.count() * columns_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* scratch) const override {
    const int64_t row = unit % rows_.count();
    const int64_t column = unit / rows_.count() % columns_.count();
    const int64_t batch = unit / rows_.count() / columns_.count();
    const int64_t panelBytes = ceilDiv(rows_.total, format_.rowsPerStep()) * PanelFormat::kRowBytes;
    const int64_t offset = batch * matrixBytes_ + column * kernels::kBlockPanels * panelBytes +
                           row * kernels::kBlockSteps * PanelFormat::kRowBytes;
    const kernels::Matrix block =
        source_.matrix(memory, batch)
            .at(static_cast<Index>(rows_.first(row)), static_cast<Index>(columns_.first(column)));
    kernels::packBlock(offsetBy(memory.buffers[output_], offset), static_cast<Index>(panelBytes),
                       block, rows_.length(row), columns_.length(column), format_, scratch);
  }

 private:
  PanelFormat format_;
  MatrixOperand source_;
  BufferId output_;
  int64_t batches_;
  int64_t matrixBytes_;
  Pieces rows_;
  Pieces columns_;
};

}  // namespace

std::unique_ptr<Job> makePackJob(const Routine& routine) {
  return std::make_unique<PackJob>(routine);
}

}  // namespace lazuli::cpu
