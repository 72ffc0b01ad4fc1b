// A gather. The result's last axes, along which no index changes, are a window that is copied
// whole; each position on the axes before them has its own start.
#include <algorithm>

#include "core/cpu/jobs/index_reader.h"
#include "core/graph/node.h"
#include "core/kernels/fault.h"
#include "core/kernels/layout/tile.h"
#include "core/kernels/simd/simd.h"

namespace lazuli::cpu {
namespace {

class GatherJob final : public Job {
 public:
  explicit GatherJob(const Routine& routine)
      : operand_(routine.inputs[0].buffer),
        output_(routine.output),
        width_(bytesOf(routine.dtype)),
        copies_(countOf(routine.shape) > 0) {
    const Addressing& addressing = routine.as<prim::Gather>().addressing;
    const Layout& operand = routine.inputs[0].layout;
    const int rank = routine.shape.size();
    // An empty result has only indices to check, which its empty axes would repeat.
    Shape shape = routine.shape;
    std::ranges::replace(shape, Dim(0), Dim(1));
    Layout unmoved{shape, Dims(rank, 0), operand.offset};
    int split = 0;
    for (int axis = 0; axis < rank; ++axis) {
      if (addressing.walkedAxes[axis] != Addressing::kNone) {
        unmoved.strides[axis] = operand.strides[addressing.walkedAxes[axis]];
      }
      const auto varies = [&](const Access& index) { return index.layout.strides[axis] != 0; };
      // An Iota has no elements to copy as a window.
      if (operand_ == kNoBuffer || (shape[axis] != 1 && std::any_of(routine.inputs.begin() + 1,
                                                                    routine.inputs.end(), varies)))
        split = axis + 1;
    }
    for (int i = 0; i < addressing.indexedAxes.size(); ++i) {
      const int axis = addressing.indexedAxes[i];
      const int walker = addressing.walkedAxes.indexOf(axis);
      const int64_t extent = walker < 0 ? 1 : routine.shape[walker].value();
      Access indices = routine.inputs[1 + i];
      indices.layout.shape = shape;
      components_.push_back({IndexReader(indices, split), operand.shape[axis].value() - extent,
                             operand.strides[axis].value()});
    }
    checked_ = addressing.checked;
    starts_ = kernels::Walk(unmoved.axes(0, split));
    unmoved.offset = 0;
    window_ = kernels::Walk(unmoved.axes(split, rank));
    windowPieces_ = {copies_ ? countOf(shape.slice(split, rank)) : 1, kUnitElements};
    positions_ = {countOf(shape.slice(0, split)), ceilDiv(kUnitElements, windowPieces_.total + 3)};
    cost = static_cast<double>(countOf(routine.shape));
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return positions_.count() * windowPieces_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const int64_t piece = unit / windowPieces_.count();
    int32_t starts[IndexReader::kBatch];
    for (int64_t first = positions_.first(piece); first < positions_.last(piece);
         first += IndexReader::kBatch) {
      const auto count = static_cast<Index>(
          std::min<int64_t>(IndexReader::kBatch, positions_.last(piece) - first));
      if (!findStarts(starts, memory, first, count)) return;
      if (!copies_) continue;
      std::byte* const out =
          offsetBy(memory.buffers[output_], first * windowPieces_.total * width_);
      if (operand_ == kNoBuffer) {
        std::copy_n(starts, count, reinterpret_cast<int32_t*>(out));
        continue;
      }
      copyWindows(out, memory.buffers[operand_], starts, count, unit % windowPieces_.count());
    }
  }

 private:
  struct Component {
    IndexReader reader;
    int64_t lastStart;
    int64_t stride;
  };

  bool findStarts(int32_t* starts, const Memory& memory, int64_t first, Index count) const {
    int64_t indices[IndexReader::kBatch];
    starts_.readOffsets(starts, first, count);
    for (const auto& [reader, lastStart, stride] : components_) {
      reader.read(indices, memory, first, count);
      for (Index i = 0; i < count; ++i) {
        int64_t index = indices[i];
        if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(lastStart + 1)) [[unlikely]] {
          if (checked_ && (index >= 0 || index < -1 - lastStart)) {
            kernels::fault.report(
                ErrorCode::IndexOutOfBounds,
                "take, at or withAt: index {} is out of range for an axis of size {}", index,
                lastStart + 1);
            return false;
          }
          index = checked_ ? index + lastStart + 1 : std::clamp<int64_t>(index, 0, lastStart);
        }
        starts[i] += static_cast<int32_t>(index * stride);
      }
    }
    return true;
  }

  void copyWindows(std::byte* out, const std::byte* operand, const int32_t* starts, Index count,
                   int64_t piece) const {
    if (windowPieces_.total == 1) {
      return kernels::withWidth(width_, [&]<typename T>(T) {
        for (Index i = 0; i < count; ++i)
          reinterpret_cast<T*>(out)[i] = reinterpret_cast<const T*>(operand)[starts[i]];
      });
    }
    const int64_t first = windowPieces_.first(piece);
    const Index length = windowPieces_.length(piece);
    if (window_.rank() == 1 && window_.inner().stride == 1 && length == windowPieces_.total &&
        length * width_ >= 16) {
      return kernels::copyScatteredRows(out, operand, starts, count, length, width_);
    }
    for (Index i = 0; i < count; ++i) {
      std::byte* target = offsetBy(out, (i * windowPieces_.total + first) * width_);
      if (window_.rank() > 1) {
        window_.read(target, offsetBy(operand, int64_t{starts[i]} * width_), first, length, width_);
      } else {
        const Index stride = window_.inner().stride;
        kernels::copyTile(target, {0, 1}, offsetBy(operand, (starts[i] + first * stride) * width_),
                          {0, stride}, 1, length, width_);
      }
    }
  }

  BufferId operand_;
  BufferId output_;
  int width_;
  bool copies_;
  bool checked_;
  std::vector<Component> components_;
  kernels::Walk starts_;
  kernels::Walk window_;
  Pieces positions_;
  Pieces windowPieces_;
};

}  // namespace

std::unique_ptr<Job> makeGatherJob(const Routine& routine) {
  return std::make_unique<GatherJob>(routine);
}

}  // namespace lazuli::cpu
