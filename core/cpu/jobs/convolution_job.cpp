// Shares out a convolution by output pixels. Their patches are gathered a few at a time into the L1
// cache and multiplied by the packed kernel, and the epilogue runs while the results are in cache.
#include <algorithm>
#include <optional>

#include "core/cpu/executor/thread_pool.h"
#include "core/cpu/fused/epilogue.h"
#include "core/cpu/jobs/running_totals.h"
#include "core/graph/node.h"
#include "core/kernels/matmul/convolution.h"

namespace lazuli::cpu {
namespace {

constexpr Index kPatchBytes = 6 * 1024;
// Multiply-adds in a unit, unless it has few pixels.
constexpr int64_t kConvolutionUnitWork = 32 * kUnitElements;

class ConvolutionJob final : public Job {
 public:
  ConvolutionJob(const Routine& routine, const Kernel* epilogue)
      : images_(routine.inputs[0]),
        weights_(routine.inputs[2]),
        output_(routine.output),
        width_(bytesOf(routine.dtype)),
        outputs_(static_cast<Index>(routine.shape[3].value())),
        format_{weights_.dtype},
        conversion_(format_.element, format_.element),
        isDepthwise_(weights_.layout.rank() == 4) {
    const auto geometry = routine.as<prim::Convolution>();
    const Shape& shape = images_.layout.shape;
    const Shape& kernel = routine.inputs[1].layout.shape;
    const auto axisAt = [&](int axis) -> kernels::ConvolutionAxis {
      const auto& [stride, dilation, before] = geometry.axes[axis];
      return {shape[1 + axis].value(),
              routine.shape[1 + axis].value(),
              kernel[axis].value(),
              stride,
              dilation,
              before.value()};
    };
    convolution_ = {axisAt(0), axisAt(1), static_cast<Index>(shape[3].value()),
                    static_cast<Index>(kernel[2].value()), routine.dtype};
    groups_ = static_cast<Index>(geometry.groups);

    // Equal blocks of depth. Several make a phase, so that an asynchronous run can pause.
    const int64_t depth = countOf(kernel.slice(0, 3));
    const int64_t blocks = std::max<int64_t>(ceilDiv(depth, kernels::kBlockSteps), 1);
    blockDepth_ = static_cast<Index>(std::max<int64_t>(ceilDiv(depth, blocks), 1));
    depths_ = {depth, 8 * int64_t{blockDepth_}};
    phases = depths_.count();
    if (isDepthwise_) {
      // Each phase takes a rectangle of the taps, and writes their sum alone.
      const int64_t most = routine.dtype == DType::F32 ? kernels::kLongestF32Chain : kMaxElements;
      tapColumns_ = {kernel[1].value(), std::clamp<int64_t>(kernel[1].value(), 1, most)};
      tapRows_ = {kernel[0].value(), most / tapColumns_.size};
      depths_.size = tapRows_.size * tapColumns_.size;
      phases = tapRows_.count() * tapColumns_.count();
    }
    phases = std::max<int64_t>(phases, 1);
    totals_ = RunningTotals(*this, routine, isDepthwise_ ? 1 : 32);

    const int64_t pixels = countOf(routine.shape.slice(0, 3));
    const int64_t rowStep = kernels::tileRows(format_);
    const int64_t pixelWork = (std::min(depth, depths_.size) + 32) * outputs_;
    // Each unit reads the whole kernel, so it should have many pixels to use it for.
    const int64_t fewest =
        std::min<int64_t>(128, ceilDiv(pixels, 2 * int64_t{threadPool().threads()}));
    pixels_ = {pixels, roundUp(std::max(kConvolutionUnitWork / pixelWork, fewest), rowStep)};
    // The stride at which the product reads its left operand in place.
    patchRowBytes_ = static_cast<Index>(kernels::kLeftStride * width_);
    patchRows_ = static_cast<Index>(
        roundUp(std::clamp<int64_t>(kPatchBytes / (blockDepth_ * width_), 1, 48), rowStep));

    ScratchLayout scratch;
    scratch.add(isDepthwise_ ? 0 : kernels::kProductScratchBytes);
    patchesOffset_ = scratch.add(int64_t{patchRows_} * patchRowBytes_);
    if (epilogue != nullptr) epilogue_.emplace(*epilogue, scratch);
    scratchBytes = scratch.bytes();
    cost = static_cast<double>(countOf(routine.shape)) * (1 + static_cast<double>(depth) / 8);
  }

  int64_t begin(int64_t phase, const Memory& /*memory*/) const override {
    if (phase == 0 && epilogue_) epilogue_->begin();
    return pixels_.count();
  }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    const int64_t first = pixels_.first(unit);
    const int64_t last = pixels_.last(unit);
    std::byte* const out = memory.buffers[output_];
    if (depths_.total == 0) {
      std::memset(offsetBy(out, first * outputs_ * width_), 0,
                  static_cast<size_t>((last - first) * outputs_ * width_));
    } else if (isDepthwise_) {
      applyTaps(memory, phase, first, last);
    } else {
      for (Index group = 0; group < groups_; ++group) {
        for (int64_t k = depths_.first(phase); k < depths_.last(phase); k += blockDepth_)
          multiplyBlock(memory, scratch, group, k,
                        totals_.continues(phase) || k > depths_.first(phase), first, last);
      }
    }
    totals_.collect(memory, phase, first * outputs_, (last - first) * outputs_);
    if (!epilogue_ || phase + 1 < phases) return;
    epilogue_->run(memory, scratch, first * outputs_, (last - first) * outputs_);
  }

 private:
  std::byte* addressOf(const Access& input, const Memory& memory, int64_t element = 0) const {
    return offsetBy(memory.buffers[input.buffer], (input.layout.offset.value() + element) * width_);
  }

  void applyTaps(const Memory& memory, int64_t phase, int64_t first, int64_t last) const {
    kernels::Convolution part = convolution_;
    const auto narrow = [](kernels::ConvolutionAxis& axis, const Pieces& taps, int64_t piece) {
      axis.taps = taps.length(piece);
      axis.before -= taps.first(piece) * axis.dilation;
      return taps.first(piece);
    };
    // A rectangle is whole rows or part of one, so its weights are contiguous.
    const int64_t row = narrow(part.down, tapRows_, phase / tapColumns_.count());
    const int64_t column = narrow(part.across, tapColumns_, phase % tapColumns_.count());
    const int64_t period = weights_.layout.shape[3].value();
    kernels::convolveDepthwise(
        memory.buffers[output_], addressOf(images_, memory),
        addressOf(weights_, memory, (row * tapColumns_.total + column) * period),
        static_cast<Index>(period), part, first, last);
  }

  void multiplyBlock(const Memory& memory, std::byte* scratch, int64_t group, int64_t k,
                     bool accumulates, int64_t first, int64_t last) const {
    std::byte* const patches = scratch + patchesOffset_;
    const std::byte* const images = addressOf(images_, memory, group * convolution_.groupChannels);
    const Index columns = outputs_ / groups_;
    const kernels::Matrix left{patches, {patchRowBytes_ / width_, 1}, &conversion_};
    kernels::MatrixProduct product{
        left,
        left,  // not read, since there are panels
        nullptr,
        outputs_,
        0,
        columns,
        static_cast<Index>(std::min<int64_t>(blockDepth_, depths_.total - k)),
        accumulates,
        format_,
        {addressOf(weights_, memory, group * weights_.layout.shape[1].value()),
         static_cast<Index>(depths_.total * PanelFormat::kRowBytes), format_.element},
        static_cast<Index>(k)};
    for (int64_t pixel = first; pixel < last; pixel += patchRows_) {
      product.rows = static_cast<Index>(std::min<int64_t>(patchRows_, last - pixel));
      product.c = offsetBy(memory.buffers[output_], (pixel * outputs_ + group * columns) * width_);
      kernels::gatherPatches(patches, patchRowBytes_, images, convolution_,
                             {pixel, product.rows, k, product.depth});
      kernels::multiplyBlocked(product, scratch);
    }
  }

  Access images_;
  Access weights_;
  BufferId output_;
  int width_;
  Index outputs_;
  PanelFormat format_;
  kernels::Conversion conversion_;
  bool isDepthwise_;
  kernels::Convolution convolution_{};
  Index groups_;
  Pieces pixels_;
  Pieces depths_;
  Pieces tapRows_;
  Pieces tapColumns_;
  RunningTotals totals_;
  Index blockDepth_;
  Index patchRows_;
  Index patchRowBytes_;
  int64_t patchesOffset_;
  std::optional<Epilogue> epilogue_;
};

}  // namespace

std::unique_ptr<Job> makeConvolutionJob(const Routine& routine, const Kernel* epilogue) {
  return std::make_unique<ConvolutionJob>(routine, epilogue);
}

}  // namespace lazuli::cpu
