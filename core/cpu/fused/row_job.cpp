// Runs all the kernels of a step over a few rows, then moves on, so that the rows stay in cache.
// What the kernels pass to each other never leaves the thread's scratch.
#include <algorithm>
#include <array>
#include <optional>

#include "core/cpu/fused/reducer.h"

namespace lazuli::cpu {
namespace {

constexpr int64_t kBandElements = 4096;

class RowJob final : public Job {
 public:
  RowJob(const Step& step, const std::vector<DType>& results, int64_t rows, int64_t longestRow) {
    bandRows_ = std::clamp<int64_t>(kBandElements / longestRow, 1, rows);
    units_ = {rows, roundUp(ceilDiv(kUnitElements / 2, longestRow), bandRows_)};
    ScratchLayout scratch;
    stages_.reserve(step.kernels.size());
    for (const Kernel& kernel : step.kernels) {
      const DType result = results[stages_.size()];
      Stage& stage = stages_.emplace_back();
      if (kernel.reduction) {
        stage.reducer.emplace(kernel, result);
      } else {
        stage.map.emplace(kernel, Program::Use::StoreInOrder);
      }
      stage.output = kernel.output;
      stage.rowOutputs = (stage.reducer ? stage.reducer->outputs() : stage.program().size()) / rows;
      stage.rowBytes = stage.rowOutputs * bytesOf(result);
      stage.scratchOffset = scratch.add(stage.reducer ? stage.reducer->scratchBytes()
                                                      : stage.program().scratchBytes());
      if (std::ranges::count(step.locals, kernel.output) > 0)
        stage.localOffset = scratch.add(bandRows_ * stage.rowBytes);
      cost += static_cast<double>(stage.program().size());
    }
    scratchBytes = scratch.bytes();
    shareOutput(step);
    choosePrefetch(step);
  }

  // Such a load would reach rows that are not there yet. Only the programs can tell, since a
  // reduction may take the axes in another order than its kernel's.
  bool readsAheadInOwnResult() const {
    for (const Stage& writer : stages_) {
      for (const Stage& reader : stages_) {
        if (reader.program().readsAheadIn(writer.output)) return true;
      }
    }
    return false;
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    for (const Stage& stage : stages_) stage.program().expect(stage.program().size());
    return units_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* scratch) const override {
    std::array<std::optional<Evaluator>, Step::kMaxKernels> evaluators;
    for (size_t i = 0; i < stages_.size(); ++i) {
      evaluators[i].emplace(stages_[i].program(), memory, scratch + stages_[i].scratchOffset);
    }
    for (int64_t first = units_.first(unit); first < units_.last(unit); first += bandRows_) {
      const int64_t last = std::min(first + bandRows_, units_.last(unit));
      if (prefetch_) {
        const auto& [stage, buffer, offset, rowBytes] = *prefetch_;
        const int64_t rowsAhead = std::min(last - first, units_.total - last);
        evaluators[stage].value().prefetch(
            offsetBy(memory.buffers[buffer], offset + rowsAhead * rowBytes));
      }
      for (size_t i = 0; i < stages_.size(); ++i) {
        const Stage& stage = stages_[i];
        std::byte* out = memory.buffers[stage.output];
        if (stage.localOffset) {
          // Where the buffer would start if the band were its rows from `first` on.
          out = stage.livesInOutput
                    ? memory.buffers[stages_.back().output]
                    : offsetBy(scratch, *stage.localOffset - first * stage.rowBytes);
          for (size_t later = i + 1; later < stages_.size(); ++later)
            evaluators[later].value().relocate(stage.output, out);
        }
        stage.run(evaluators[i].value(), scratch, out, first, last);
      }
    }
  }

 private:
  struct Stage {
    std::optional<Program> map;
    std::optional<Reducer> reducer;
    BufferId output = kNoBuffer;
    int64_t rowOutputs = 0;
    int64_t rowBytes = 0;
    int64_t scratchOffset = 0;
    std::optional<int64_t> localOffset;
    bool livesInOutput = false;

    const Program& program() const { return reducer ? reducer->program() : map.value(); }

    void run(Evaluator& evaluator, std::byte* scratch, std::byte* out, int64_t firstRow,
             int64_t lastRow) const {
      if (!reducer) return evaluator.store(out, firstRow * rowOutputs, lastRow * rowOutputs);
      reducer->reduce(evaluator, scratch + scratchOffset, reducer->finalTarget(out),
                      {firstRow * rowOutputs, lastRow * rowOutputs}, {0, reducer->length()});
    }
  };

  // A local that the last kernel reads element for element can live in that kernel's output. The
  // output's cache misses then overlap with the arithmetic of the slow kernel that writes it.
  void shareOutput(const Step& step) {
    const Stage& last = stages_.back();
    for (Stage& stage : stages_) {
      const bool fits = last.map && stage.map && stage.map->isSlow() &&
                        stage.rowOutputs == last.rowOutputs && stage.rowBytes == last.rowBytes;
      const auto isInStep = [&](const Access& load) {
        return load.buffer != stage.output ||
               (load.layout.isContiguous() &&
                bytesOf(load.dtype) * stage.rowOutputs == stage.rowBytes);
      };
      if (!fits || !stage.localOffset || !std::ranges::all_of(step.kernels.back().loads, isInStep))
        continue;
      stage.livesInOutput = true;
      return;
    }
  }

  // The first kernel does too little to hide its wait for memory, so a later one reads ahead for
  // it: a slow one, or else the last, whose misses on its output overlap with these.
  void choosePrefetch(const Step& step) {
    for (const Access& load : step.kernels[0].loads) {
      if (load.buffer == kNoBuffer || !load.layout.isContiguous()) continue;
      const int64_t count = countOf(load.layout.shape);
      const int width = bytesOf(load.dtype);
      for (size_t i = 1; i < stages_.size(); ++i) {
        const Program& program = stages_[i].program();
        const bool isInOrder = stages_[i].map || stages_[i].reducer->isInOrder();
        const bool hasTime = program.isSlow() || (i + 1 == stages_.size() && stages_[i].map);
        if (!hasTime || program.size() != count || !isInOrder) continue;
        program.allowPrefetch(width);
        prefetch_ = {i, load.buffer, load.layout.offset.value() * width,
                     count / units_.total * width};
        return;
      }
    }
  }

  struct Prefetch {
    size_t stage;
    BufferId buffer;
    int64_t offset;
    int64_t rowBytes;
  };

  std::optional<Prefetch> prefetch_;
  std::vector<Stage> stages_;
  int64_t bandRows_;
  Pieces units_;
};

}  // namespace

std::unique_ptr<Job> makeRowJob(const Step& step, const std::vector<Buffer>& buffers) {
  const int64_t rows = countOf(step.kernels[0].shape.slice(0, step.rowAxes));
  int64_t longestRow = 0;
  std::vector<DType> results;
  for (const Kernel& kernel : step.kernels) {
    if (countOf(kernel.shape) == 0) return nullptr;
    longestRow = std::max(longestRow, countOf(kernel.shape) / rows);
    results.push_back(buffers[kernel.output].dtype);
  }
  if (longestRow > kUnitElements) return nullptr;
  auto job = std::make_unique<RowJob>(step, results, rows, longestRow);
  if (job->readsAheadInOwnResult()) return nullptr;
  return job;
}

}  // namespace lazuli::cpu
