// The Search nodes of `graph/statistics.h`. Threads share a sorted search. The others are a light
// pass whose order matters, so one thread does them, a phase at a time.
#include "core/cpu/index_reader.h"
#include "core/graph/statistics.h"
#include "core/kernels/fault.h"
#include "core/kernels/search.h"

namespace lazuli::cpu {
namespace {

static_assert(IndexReader::kBatch <= kernels::kSearchBatch);

std::pair<ErrorCode, const char*> breachOf(Requirement requirement) {
  switch (requirement) {
    case Requirement::QuantileInRange:
      return {ErrorCode::InvalidArgument,
              "quantile: q must be from 0 to 1, but element {} of {} is not"};
    case Requirement::EdgesAscend:
      return {ErrorCode::InvalidArgument,
              "histogram: the edges must ascend, but edges {} and {} do not"};
    case Requirement::Sorted:
      return {ErrorCode::InvalidArgument,
              "searchSorted: the vector must ascend, but elements {} and {} do not"};
    case Requirement::CountFits:
      return {ErrorCode::LimitExceeded,
              "sum: count {} of {} does not fit an i32; cast the bools to i64 first"};
    case Requirement::MagnitudeFits:
      break;
  }
  return {ErrorCode::LimitExceeded,
          "maxAbs: result {} of {} does not fit its dtype; cast to a wider one first"};
}

class SearchJob final : public Job {
 public:
  explicit SearchJob(const Routine& routine)
      : routine_(routine),
        indices_(routine.inputs[0], routine.inputs[0].layout.rank()),
        isShared_(routine.opcode == Opcode::Less || routine.opcode == Opcode::LessEqual),
        pieces_{countOf(routine.inputs.back().layout.shape),
                isShared_ ? kUnitElements / 8 : 8 * kUnitElements} {
    phases = isShared_ ? 1 : std::max<int64_t>(1, pieces_.count());
    if (routine.opcode == Opcode::Where) workspaceBytes = sizeof(Index);
    cost = static_cast<double>(pieces_.total) * (isShared_ ? 8 : 1);
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return isShared_ ? pieces_.count() : 1;
  }

  void run(int64_t phase, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const int64_t piece = isShared_ ? unit : phase;
    const auto first = static_cast<Index>(pieces_.first(piece));
    const auto last = static_cast<Index>(pieces_.last(piece));
    if (routine_.opcode == Opcode::Where) return findTrue(memory, first, last);
    if (routine_.opcode == Opcode::And) return check(memory, first, last);
    if (!isShared_ && first == 0) {
      std::memset(memory.buffers[routine_.output], 0,
                  static_cast<size_t>(routine_.shape[0].value() * bytesOf(routine_.dtype)));
    }
    for (Index at = first; at < last;) {
      const Index count = std::min(IndexReader::kBatch, last - at);
      isShared_ ? search(memory, at, count) : countInBins(memory, at, count);
      at += count;
    }
  }

 private:
  template <typename T>
  const T* input(const Memory& memory, size_t index, Index position = 0) const {
    const Access& access = routine_.inputs[index];
    return reinterpret_cast<const T*>(
        offsetBy(memory.buffers[access.buffer],
                 (access.layout.offset.value() + position) * bytesOf(access.dtype)));
  }
  int32_t* output(const Memory& memory) const {
    return reinterpret_cast<int32_t*>(memory.buffers[routine_.output]);
  }

  void search(const Memory& memory, Index first, Index count) const {
    const Access& sorted = routine_.inputs[0];
    kernels::searchSorted(
        output(memory) + first,
        {sorted.dtype, input<void>(memory, 0), static_cast<Index>(sorted.layout.shape[0].value()),
         static_cast<Index>(sorted.layout.strides[0].value())},
        input<void>(memory, 1, first), count, routine_.opcode == Opcode::LessEqual);
  }

  void countInBins(const Memory& memory, Index first, Index count) const {
    int64_t indices[IndexReader::kBatch];
    indices_.read(indices, memory, first, count);
    const auto length = static_cast<Index>(routine_.shape[0].value());
    const double* weights = routine_.inputs.size() > 1 ? input<double>(memory, 1, first) : nullptr;
    const Index added = kernels::addToBins(output(memory), length, indices, weights, count);
    if (added == count) return;
    kernels::fault.report(ErrorCode::IndexOutOfBounds,
                          "bincount: {} is out of range for a length of {}", indices[added],
                          length);
  }

  void findTrue(const Memory& memory, Index first, Index last) const {
    Index& found = *reinterpret_cast<Index*>(memory.workspace);
    const int32_t* const end = kernels::appendTruePositions(
        output(memory) + (first == 0 ? 0 : found), output(memory) + routine_.shape[0].value(),
        input<uint8_t>(memory, 0), first, last);
    found = end - output(memory);
  }

  void check(const Memory& memory, Index first, Index last) const {
    *output(memory) = 0;
    const auto* holds = input<uint8_t>(memory, 0);
    const Index at = std::find(holds + first, holds + last, 0) - holds;
    if (at == last) return;
    const auto requirement = static_cast<Requirement>(routine_.attributes[0].value());
    const bool isOfPairs =
        requirement == Requirement::EdgesAscend || requirement == Requirement::Sorted;
    const auto [code, pattern] = breachOf(requirement);
    kernels::fault.report(code, pattern, at, isOfPairs ? at + 1 : pieces_.total);
  }

  Routine routine_;
  IndexReader indices_;
  bool isShared_;
  Pieces pieces_;
};

}  // namespace

std::unique_ptr<Job> makeSearchJob(const Routine& routine) {
  return std::make_unique<SearchJob>(routine);
}

}  // namespace lazuli::cpu
