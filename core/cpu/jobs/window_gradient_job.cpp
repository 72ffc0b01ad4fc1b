// Shares out the gradient of a depthwise kernel or of a max pool by channels, so that no two
// threads add to one element. Each phase takes a band of lines.
#include "core/cpu/job.h"
#include "core/kernels/matmul/window_gradients.h"

namespace lazuli::cpu {
namespace {

class WindowGradientJob final : public Job {
 public:
  explicit WindowGradientJob(const Routine& routine)
      : images_(routine.inputs[1]), g_(routine.inputs[2]), output_(routine.output) {
    const auto& [isOfPool, axes, taps] = routine.as<prim::WindowGradient>();
    const Shape& shape = g_.layout.shape;
    const auto axisAt = [&](int axis) -> kernels::ConvolutionAxis {
      return {images_.layout.shape[1 + axis].value(),
              shape[1 + axis].value(),
              taps[axis],
              axes[axis].stride,
              axes[axis].dilation,
              axes[axis].before.value()};
    };
    isOfPool_ = isOfPool;
    windows_ = {axisAt(0), axisAt(1), static_cast<Index>(shape[3].value()), 1, DType::F32};
    batch_ = shape[0].value();
    channels_ = {windows_.channels, kernels::kGradientChannels * (isOfPool ? 4 : 1)};
    lines_ = {batch_ * shape[1].value(),
              ceilDiv(2 * kUnitElements, countOf(shape.slice(2, 4)) + 1)};
    // A pool's unit is some channels of one image, in its own phases.
    if (isOfPool) lines_.total = shape[1].value();
    phases = std::max<int64_t>(lines_.count(), 1);
    workspaceBytes = isOfPool ? 0 : channels_.count() * sumsOfUnit() * 8;
    cost = static_cast<double>(countOf(shape) * taps[0] * taps[1]) / 4;
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return channels_.count() * (isOfPool_ ? batch_ : 1);
  }

  void run(int64_t phase, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const int64_t image = unit / channels_.count();
    const int64_t piece = unit % channels_.count();
    const int64_t top = image * lines_.total;
    const kernels::WindowBand band{reinterpret_cast<const float*>(elementOf(images_, memory)),
                                   reinterpret_cast<const float*>(elementOf(g_, memory)),
                                   top + lines_.first(phase), top + lines_.last(phase),
                                   static_cast<Index>(channels_.first(piece))};
    auto* const out = reinterpret_cast<float*>(memory.buffers[output_]);
    const Index count = channels_.length(piece);
    if (isOfPool_) {
      const int64_t pixels = windows_.down.size * windows_.across.size;
      const int64_t together = count == windows_.channels ? pixels : 1;
      for (int64_t pixel = 0; phase == 0 && pixel < pixels; pixel += together)
        std::fill_n(out + (image * pixels + pixel) * windows_.channels + band.firstChannel,
                    count * together, 0);
      return kernels::addPoolGradient(out, band, count, windows_);
    }
    double* const sums = reinterpret_cast<double*>(memory.workspace) + piece * sumsOfUnit();
    if (phase == 0) std::fill_n(sums, sumsOfUnit(), 0);
    kernels::addKernelGradient(sums, band, windows_);
    for (int64_t tap = 0; phase + 1 == phases && tap * channels_.size < sumsOfUnit(); ++tap) {
      for (Index at = 0; at < count; ++at)
        out[tap * windows_.channels + band.firstChannel + at] =
            static_cast<float>(sums[tap * channels_.size + at]);
    }
  }

 private:
  int64_t sumsOfUnit() const { return windows_.down.taps * windows_.across.taps * channels_.size; }

  Access images_;
  Access g_;
  BufferId output_;
  bool isOfPool_;
  kernels::Convolution windows_{};
  int64_t batch_;
  Pieces channels_;
  Pieces lines_;
};

}  // namespace

std::unique_ptr<Job> makeWindowGradientJob(const Routine& routine) {
  return std::make_unique<WindowGradientJob>(routine);
}

}  // namespace lazuli::cpu
