// Copies what an assignment leaves as it was: the gaps between the rows of its place.
#include <cstring>

#include "core/cpu/job.h"
#include "core/kernels/layout/walk.h"

namespace lazuli::cpu {
namespace {

constexpr int64_t kShortestSkippedRow = 32;

class BorderJob final : public Job {
 public:
  BorderJob(const Access& from, BufferId to, const Access& place)
      : from_(from),
        to_(to),
        placeBuffer_(place.buffer),
        place_(place.layout),
        rowLength_(place_.inner().size),
        rows_(countOf(place.layout.shape) / rowLength_),
        units_{countOf(from.layout.shape), 4 * kUnitElements} {
    cost = static_cast<double>(units_.total - rows_ * rowLength_);
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return units_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const int width = bytesOf(from_.dtype);
    const auto shift = static_cast<int64_t>(
        static_cast<size_t>(memory.buffers[placeBuffer_] - memory.buffers[to_]) / width);
    const auto startOf = [&](int64_t row) {
      return row == rows_ ? units_.total : shift + place_.locate(row * rowLength_).offset;
    };
    int64_t at = units_.first(unit);
    // The first row that ends past `at`.
    int64_t row = 0;
    for (int64_t after = rows_; row < after;) {
      const int64_t middle = (row + after) / 2;
      startOf(middle) + rowLength_ <= at ? row = middle + 1 : after = middle;
    }
    for (; at < units_.last(unit); ++row) {
      const int64_t start = startOf(row);
      if (const int64_t count = std::min(start, units_.last(unit)) - at; count > 0) {
        std::memcpy(offsetBy(memory.buffers[to_], at * width), elementOf(from_, memory, at),
                    static_cast<size_t>(count * width));
      }
      at = start + rowLength_;
    }
  }

 private:
  Access from_;
  BufferId to_;
  BufferId placeBuffer_;
  kernels::Walk place_;
  int64_t rowLength_;
  int64_t rows_;
  Pieces units_;
};

}  // namespace

std::unique_ptr<Job> makeBorderJob(const Access& from, BufferId to, const Access& place) {
  const kernels::Walk walk(place.layout);
  bool suits = from.layout.isContiguous() && countOf(place.layout.shape) > 0 &&
               walk.inner().stride == 1 && walk.inner().size >= kShortestSkippedRow;
  for (int axis = 1; axis < walk.rank(); ++axis)
    suits &= walk.axis(axis).stride > (walk.axis(axis - 1).size - 1) * walk.axis(axis - 1).stride;
  return suits ? std::make_unique<BorderJob>(from, to, place) : nullptr;
}

}  // namespace lazuli::cpu
