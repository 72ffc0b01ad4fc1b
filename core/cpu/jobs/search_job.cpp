// The jobs that find or count positions.
#include "core/cpu/jobs/index_reader.h"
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
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return pieces_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const Access& sorted = routine_.inputs[0];
    const auto last = static_cast<Index>(pieces_.last(unit));
    for (auto at = static_cast<Index>(pieces_.first(unit)); at < last;) {
      const Index count = std::min(kernels::kSearchBatch, last - at);
      kernels::searchSorted(positionsIn(routine_, memory) + at,
                            {sorted.dtype, elementOf(sorted, memory),
                             static_cast<Index>(sorted.layout.shape[0].value()),
                             static_cast<Index>(sorted.layout.strides[0].value())},
                            elementOf(routine_.inputs[1], memory, at), count,
                            routine_.as<prim::SortedSearch>().countsEquals);
      at += count;
    }
  }

 private:
  Routine routine_;
  Pieces pieces_;
};

class BinCountJob final : public SerialJob {
 public:
  explicit BinCountJob(const Routine& routine)
      : SerialJob(routine), indices_(routine.inputs[0], 1) {}

 private:
  void runPiece(const Memory& memory, Index first, Index last) const override {
    const auto length = static_cast<Index>(routine_.shape[0].value());
    void* const bins = memory.buffers[routine_.output];
    if (first == 0) std::memset(bins, 0, static_cast<size_t>(length) * bytesOf(routine_.dtype));
    for (Index at = first; at < last;) {
      const Index count = std::min(IndexReader::kBatch, last - at);
      int64_t indices[IndexReader::kBatch];
      indices_.read(indices, memory, at, count);
      const std::byte* const weights =
          routine_.inputs.size() > 1 ? elementOf(routine_.inputs[1], memory, at) : nullptr;
      const Index added = kernels::addToBins(bins, length, indices,
                                             reinterpret_cast<const double*>(weights), count);
      if (added < count) {
        return kernels::fault.report(ErrorCode::IndexOutOfBounds,
                                     "bincount: {} is out of range for a length of {}",
                                     indices[added], length);
      }
      at += count;
    }
  }

  IndexReader indices_;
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
