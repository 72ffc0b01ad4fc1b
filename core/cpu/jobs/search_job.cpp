// The jobs that find or count positions.
#include "core/cpu/jobs/serial_job.h"
#include "core/kernels/fault.h"
#include "core/kernels/sort/search.h"

namespace lazuli::cpu {
namespace {

int32_t* positionsIn(const Routine& routine, const Memory& memory) {
  return reinterpret_cast<int32_t*>(memory.buffers[routine.output]);
}

class SortedSearchJob final : public Job {
 public:
  explicit SortedSearchJob(const Routine& routine)
      : routine_(routine), pieces_{countOf(routine.shape), kUnitElements / 8} {
    cost = 8 * static_cast<double>(pieces_.total);
    // A grid takes a pass over the vector, which many searches repay. Over even elements it leaves
    // each of them one comparison.
    const int64_t length = routine.inputs[0].layout.shape[0].value();
    if (length < 4 || length > kUnitElements || pieces_.total < 2 * length + kernels::kSearchBatch)
      return;
    cells_ = static_cast<Index>(4 * length);
    workspaceBytes = kernels::SearchGrid::bytesFor(cells_);
  }

  int64_t begin(int64_t /*phase*/, const Memory& memory) const override {
    if (cells_ > 0) kernels::layGrid(*gridIn(memory), sortedIn(memory), cells_);
    return pieces_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const auto last = static_cast<Index>(pieces_.last(unit));
    const kernels::SortedVector sorted = sortedIn(memory);
    for (auto at = static_cast<Index>(pieces_.first(unit)); at < last;) {
      const Index count = std::min(kernels::kSearchBatch, last - at);
      kernels::searchSorted(positionsIn(routine_, memory) + at, sorted, gridIn(memory),
                            elementOf(routine_.inputs[1], memory, at), count,
                            routine_.as<prim::SortedSearch>().countsEquals);
      at += count;
    }
  }

 private:
  kernels::SortedVector sortedIn(const Memory& memory) const {
    const Access& sorted = routine_.inputs[0];
    return {sorted.dtype, elementOf(sorted, memory),
            static_cast<Index>(sorted.layout.shape[0].value()),
            static_cast<Index>(sorted.layout.strides[0].value())};
  }
  kernels::SearchGrid* gridIn(const Memory& memory) const {
    return cells_ > 0 ? reinterpret_cast<kernels::SearchGrid*>(memory.workspace) : nullptr;
  }

  Routine routine_;
  Pieces pieces_;
  Index cells_ = 0;
};

class BinCountJob final : public SerialJob {
 public:
  using SerialJob::SerialJob;

 private:
  void runPiece(const Memory& memory, Index first, Index last) const override {
    const auto length = static_cast<Index>(routine_.shape[0].value());
    void* const bins = memory.buffers[routine_.output];
    if (first == 0) std::memset(bins, 0, static_cast<size_t>(length) * bytesOf(routine_.dtype));
    const auto* weights = reinterpret_cast<const double*>(
        routine_.inputs.size() > 1 ? elementOf(routine_.inputs[1], memory, first) : nullptr);
    const auto count = [&]<typename T>(T) {
      const auto* indices =
          reinterpret_cast<const T*>(elementOf(routine_.inputs[0], memory, first));
      const Index added = kernels::addToBins(bins, length, indices, weights, last - first);
      if (added == last - first) return;
      kernels::fault.report(ErrorCode::IndexOutOfBounds,
                            "bincount: {} is out of range for a length of {}", indices[added],
                            length);
    };
    routine_.inputs[0].dtype == DType::I32 ? count(int32_t{}) : count(int64_t{});
  }
};

class TruePositionsJob final : public SerialJob {
 public:
  explicit TruePositionsJob(const Routine& routine) : SerialJob(routine) {
    workspaceBytes = sizeof(Index);
  }

 private:
  void runPiece(const Memory& memory, Index first, Index last) const override {
    Index& found = *reinterpret_cast<Index*>(memory.workspace);
    int32_t* const positions = positionsIn(routine_, memory);
    const int32_t* const end = kernels::appendTruePositions(
        positions + (first == 0 ? 0 : found), positions + routine_.shape[0].value(),
        reinterpret_cast<const uint8_t*>(elementOf(routine_.inputs[0], memory)), first, last);
    found = static_cast<Index>(end - positions);
  }
};

}  // namespace

std::unique_ptr<Job> makeSortedSearchJob(const Routine& routine) {
  return std::make_unique<SortedSearchJob>(routine);
}

std::unique_ptr<Job> makeBinCountJob(const Routine& routine) {
  return std::make_unique<BinCountJob>(routine);
}

std::unique_ptr<Job> makeTruePositionsJob(const Routine& routine) {
  return std::make_unique<TruePositionsJob>(routine);
}

}  // namespace lazuli::cpu
