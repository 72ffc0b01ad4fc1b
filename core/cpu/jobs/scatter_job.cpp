// A scatter. Updates may collide and must apply in order, so each element of the output belongs to
// one unit, which goes through all of a phase's updates and applies those that land on its own.
// That pays for windows of some size. For single elements, reading the indices is most of the work.
//
// Where many f32 updates could land together, they add up in f64 totals. A first round over the
// updates starts the totals that they will touch, so that the rest cost nothing.
#include <algorithm>

#include "core/cpu/executor/thread_pool.h"
#include "core/cpu/jobs/index_reader.h"
#include "core/cpu/patch.h"
#include "core/graph/node.h"
#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/layout/scatter.h"
#include "core/kernels/layout/tile.h"
#include "core/kernels/reduce/totals.h"

namespace lazuli::cpu {
namespace {

constexpr int64_t kSmallestSharedWindow = 32;

class ScatterJob final : public Job {
 public:
  explicit ScatterJob(const Routine& routine)
      : updates_(routine.inputs[1].buffer),
        updatesOffset_(routine.inputs[1].layout.offset.value()),
        output_(routine.output),
        width_(bytesOf(routine.dtype)) {
    const auto& [combiner, addressing] = routine.as<prim::Scatter>();
    if (combiner != Opcode::Copy) combine_ = kernels::loopFor(combiner, routine.dtype);
    const Layout target = Layout::rowMajor(routine.shape);
    const Layout updates = Layout::rowMajor(routine.inputs[1].layout.shape);
    const auto batchRank =
        static_cast<int>(std::ranges::count(addressing.walkedAxes, Addressing::kNone));
    for (int axis = 0; axis < target.rank(); ++axis) {
      const int walker = addressing.walkedAxes.indexOf(axis);
      axes_.push_back({target.shape[axis].value(), target.strides[axis].value(),
                       walker < 0 ? 1 : updates.shape[walker].value(),
                       walker < 0 ? 0 : updates.strides[walker].value(),
                       addressing.indexedAxes.indexOf(axis)});
    }
    // Whole trailing axes join the one before them, so that a contiguous window is a single run.
    runAxis_ = target.rank() - 1;
    while (runAxis_ > 0 && axes_[runAxis_].component < 0 &&
           axes_[runAxis_].extent == axes_[runAxis_].size)
      --runAxis_;
    for (size_t i = 2; i < routine.inputs.size(); ++i)
      readers_.emplace_back(routine.inputs[i], batchRank);
    windowSize_ = countOf(updates.shape.slice(batchRank, updates.rank()));
    positions_ = {countOf(updates.shape.slice(0, batchRank)),
                  ceilDiv(16 * kUnitElements, windowSize_ + 16)};
    if (windowSize_ == 1) applyElements_ = kernels::elementScatterFor(combiner, routine.dtype);
    const bool hasTotals = combiner == Opcode::Add && routine.dtype == DType::F32 &&
                           positions_.total > kernels::kLongestF32Chain;
    if (hasTotals) workspaceBytes = countOf(routine.shape) * int64_t{sizeof(double)};
    phases = windowSize_ == 0 ? 0 : positions_.count() * (hasTotals ? 2 : 1);
    scratchBytes = std::ssize(readers_) * IndexReader::kBatch * 8;
    cost = static_cast<double>(countOf(updates.shape));
    const int64_t runLength = axes_.empty() ? 1 : axes_[runAxis_].extent * axes_[runAxis_].stride;
    patchBytes = countOf(updates.shape) * width_ + countOf(updates.shape) /
                                                       std::max<int64_t>(runLength, 1) *
                                                       int64_t{sizeof(PatchPiece)};
    while (sharedAxis_ < runAxis_ && axes_[sharedAxis_].size == 1) ++sharedAxis_;
    // A run is never cut.
    if (windowSize_ >= kSmallestSharedWindow && cost >= kUnitElements &&
        (sharedAxis_ < runAxis_ || axes_[runAxis_].extent == 1))
      owners_ =
          static_cast<Index>(std::min<int64_t>(threadPool().threads(), axes_[sharedAxis_].size));
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override { return owners_; }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    auto* indices = reinterpret_cast<int64_t*>(scratch);
    const int64_t piece = phase % positions_.count();
    const Target target{memory.buffers[output_], reinterpret_cast<double*>(memory.workspace),
                        phase < positions_.count(), static_cast<Index>(unit)};
    for (int64_t first = positions_.first(piece); first < positions_.last(piece);
         first += IndexReader::kBatch) {
      const auto count = static_cast<Index>(
          std::min<int64_t>(IndexReader::kBatch, positions_.last(piece) - first));
      for (size_t i = 0; i < readers_.size(); ++i)
        readers_[i].read(indices + i * IndexReader::kBatch, memory, first, count);
      if (applyElements_ != nullptr) {
        int32_t places[IndexReader::kBatch];
        placeElements(places, indices, count);
        const std::byte* updates =
            offsetBy(memory.buffers[updates_], (updatesOffset_ + first) * width_);
        if (target.totals == nullptr) {
          applyElements_(target.elements, places, updates, count);
        } else {
          kernels::scatterToTotals(reinterpret_cast<float*>(target.elements), target.totals, places,
                                   reinterpret_cast<const float*>(updates), count, target.starts);
        }
        continue;
      }
      for (Index i = 0; i < count; ++i) {
        const int64_t window = updatesOffset_ + (first + i) * windowSize_;
        apply(target, 0, offsetBy(memory.buffers[updates_], window * width_), indices + i, 0);
      }
    }
  }

  void saveOverwritten(Patch& patch, const std::byte* data, const Memory& memory) const override {
    int64_t indices[kMaxRank * IndexReader::kBatch];
    const Target target{const_cast<std::byte*>(data), nullptr, false, 0, &patch};
    for (int64_t first = 0; windowSize_ > 0 && first < positions_.total;
         first += IndexReader::kBatch) {
      const auto count =
          static_cast<Index>(std::min<int64_t>(IndexReader::kBatch, positions_.total - first));
      for (size_t i = 0; i < readers_.size(); ++i)
        readers_[i].read(indices + i * IndexReader::kBatch, memory, first, count);
      for (Index i = 0; i < count; ++i) apply(target, 0, nullptr, indices + i, 0);
    }
  }

 private:
  struct Axis {
    int64_t size;
    int64_t stride;
    int64_t extent;  // of the window
    int64_t updateStride;
    int component;  // of the index, or -1
  };

  struct Target {
    std::byte* elements;
    double* totals;  // or null
    bool starts;
    Index owner;
    Patch* patch = nullptr;  // if there is one, nothing is written
  };

  // Where windows of one element land, or -1.
  void placeElements(int32_t* places, const int64_t* indices, Index count) const {
    std::fill_n(places, count, 0);
    for (const Axis& axis : axes_) {
      if (axis.component < 0) continue;
      const int64_t* index = indices + int64_t{axis.component} * IndexReader::kBatch;
      for (Index i = 0; i < count; ++i) {
        const bool lands = places[i] >= 0 && index[i] >= 0 && index[i] < axis.size;
        places[i] = lands ? static_cast<int32_t>(places[i] + index[i] * axis.stride) : -1;
      }
    }
  }

  // Applies the part of one window that lands inside the operand, from `axis` inwards.
  void apply(const Target& target, int64_t place, const std::byte* update, const int64_t* index,
             int axis) const {
    if (axes_.empty()) return applyRun(target, place, update, 1);
    const auto& [size, stride, extent, updateStride, component] = axes_[axis];
    const int64_t start =
        component < 0 ? 0
                      : std::clamp(index[int64_t{component} * IndexReader::kBatch], -extent, size);
    const int64_t first = std::max<int64_t>(0, -start);
    const int64_t last = std::min(extent, size - start);
    for (int64_t at = first; at < last; ++at) {
      if (owners_ > 1 && target.patch == nullptr && axis == sharedAxis_ &&
          static_cast<Index>(start + at) % owners_ != target.owner)
        continue;
      const int64_t to = place + (start + at) * stride;
      const std::byte* from = offsetBy(update, at * updateStride * width_);
      if (axis == runAxis_)
        return applyRun(target, to, from, static_cast<Index>((last - first) * stride));
      apply(target, to, from, index, axis + 1);
    }
  }

  void applyRun(const Target& target, int64_t place, const std::byte* update, Index count) const {
    if (target.patch != nullptr) return target.patch->addRun(target.elements, place, count);
    std::byte* const to = offsetBy(target.elements, place * width_);
    if (target.totals != nullptr) {
      return kernels::addToTotals(reinterpret_cast<float*>(to), target.totals + place,
                                  reinterpret_cast<const float*>(target.starts ? to : update),
                                  count, target.starts);
    }
    if (combine_ != nullptr) return combine_(to, to, update, update, count);
    kernels::copyTile(to, {0, 1}, update, {0, 1}, 1, count, width_);
  }

  BufferId updates_;
  int64_t updatesOffset_;
  BufferId output_;
  int width_;
  kernels::Loop combine_ = nullptr;
  kernels::ElementScatter applyElements_ = nullptr;
  SmallVector<Axis, 4> axes_;
  int runAxis_;
  // The units own its positions in turn, since indices often crowd at one end.
  int sharedAxis_ = 0;
  Index owners_ = 1;
  std::vector<IndexReader> readers_;
  int64_t windowSize_;
  Pieces positions_;
};

}  // namespace

std::unique_ptr<Job> makeScatterJob(const Routine& routine) {
  return std::make_unique<ScatterJob>(routine);
}

}  // namespace lazuli::cpu
