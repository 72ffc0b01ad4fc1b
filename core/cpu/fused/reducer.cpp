#include "core/cpu/fused/reducer.h"

#include <algorithm>

#include "core/graph/node.h"
#include "core/kernels/elementwise/convert.h"
#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/layout/tile.h"
#include "core/kernels/reduce/totals.h"

namespace lazuli::cpu {
namespace {

using kernels::kSpan;
using kernels::kStrands;

// Below this many inner elements, one row is too little work for a call, and the strands of a span
// are accumulated side by side.
constexpr int64_t kNarrowInner = 256;
// Shorter runs share the steps across lanes, which a generated sum takes for each.
constexpr int64_t kShortestSummedRun = 128;
// A run of up to kStrands is reduced as a plain tree, and so can join the totals of that many
// spans.
constexpr Index kSpanGroup = kStrands * kSpan;

const Layout& largestLoad(const Kernel& kernel) {
  const auto footprint = [](const Access& load) {
    double elements = load.buffer == kNoBuffer ? 0 : 1;
    for (int axis = 0; axis < load.layout.rank(); ++axis) {
      if (load.layout.strides[axis] != 0)
        elements *= static_cast<double>(load.layout.shape[axis].value());
    }
    return elements;
  };
  return std::ranges::max_element(kernel.loads, {}, footprint)->layout;
}

// Whether the reduced axes are the last, and the largest input has its rows one after another.
bool readsWholeRows(const Kernel& kernel) {
  const Axes& axes = kernel.reduction.value().axes;
  return largestLoad(kernel).isContiguous() && axes[0] == kernel.shape.size() - axes.size();
}

Index spansIn(Index elements) { return static_cast<Index>(ceilDiv(elements, kSpan)); }

void copyRun(void* to, const void* from, Index count, int width) {
  kernels::copyTile(static_cast<std::byte*>(to), {0, 1}, static_cast<const std::byte*>(from),
                    {0, 1}, 1, count, width);
}

// Combines rows of equal length as the leaves of a binary tree, keeping one row for each level.
class Tree {
 public:
  Tree(kernels::Loop combine, std::byte* rows, int64_t rowBytes, Index length)
      : combine_(combine), next_(rows), rowBytes_(rowBytes), length_(length) {}

  std::byte* nextLeaf() const { return next_; }

  void addLeaf() {
    next_ += rowBytes_;
    for (int merges = std::countr_one(leaves_++); merges > 0; --merges) mergeLastTwo();
  }

  const std::byte* root() {
    for (int merges = std::popcount(leaves_) - 1; merges > 0; --merges) mergeLastTwo();
    return next_ - rowBytes_;
  }

 private:
  void mergeLastTwo() {
    next_ -= rowBytes_;
    combine_(next_ - rowBytes_, next_ - rowBytes_, next_, next_, length_);
  }

  kernels::Loop combine_;
  std::byte* next_;
  int64_t rowBytes_;
  Index length_;
  uint64_t leaves_ = 0;
};

}  // namespace

// Reduces one part of a few neighbouring outputs. Each way returns the values; an arg reduction
// leaves its positions in `positions_`.
class Reducer::Pass {
 public:
  Pass(const Reducer& reducer, Evaluator& evaluator, std::byte* scratch, Range part)
      : reducer_(reducer),
        evaluator_(evaluator),
        part_(part),
        length_(reducer.grouping_.length),
        inner_(reducer.grouping_.inner),
        block_(reducer.program_.block()),
        width_(reducer.width_),
        results_(scratch + reducer.resultsOffset_),
        positions_(reinterpret_cast<int32_t*>(scratch + reducer.positionsOffset_)),
        treeRows_(scratch + reducer.treeOffset_) {}

  // Calls `take` with the first of some outputs, their values and positions, and their count.
  template <typename Take>
  void run(Range outputs, Take take) {
    for (int64_t output = outputs.first; output < outputs.last;) {
      int64_t together = std::min<int64_t>(block_, inner_ - output % inner_);
      if (inner_ == 1) together = runsTogether();
      const auto count = static_cast<Index>(std::min(together, outputs.last - output));
      const int64_t origin = output / inner_ * length_ * inner_ + output % inner_;
      const std::byte* values =
          reducer_.findsIndex_ ? findExtremes(origin, count) : combine(origin, count);
      take(output, values, positions_, count);
      output += count;
    }
  }

 private:
  Tree tree(Index length) const {
    return {reducer_.combine_, treeRows_, reducer_.treeRowBytes_, length};
  }
  bool takesWholeRuns() const {
    const Index longest = evaluator_.sumsSpans() ? kSpanGroup : block_;
    return length_ <= std::min<int64_t>(longest, part_.last - part_.first);
  }
  int64_t runsTogether() const {
    if (!takesWholeRuns()) return 1;
    return block_ / (evaluator_.sumsSpans() ? kStrands : std::max<int64_t>(length_, 1));
  }
  Index blockFrom(int64_t first, int64_t last) const {
    return static_cast<Index>(std::min<int64_t>(block_, last - first));
  }

  const std::byte* combine(int64_t origin, Index count) {
    if (length_ == 0) {
      kernels::writeEmptyResult(treeRows_, reducer_.opcode_, reducer_.result_);
      kernels::copyTile(results_, {0, 1}, treeRows_, {0, 0}, 1, count, width_);
      return results_;
    }
    if (inner_ > 1)
      return count == inner_ && inner_ < kNarrowInner ? acrossNarrow(origin)
                                                      : acrossWide(origin, count);
    const bool sums = evaluator_.sumsSpans();
    if (!takesWholeRuns()) return sums ? sumLongRun(origin) : alongLongRun(origin);
    const auto length = static_cast<Index>(length_);
    reducer_.reduceRows_(results_, evaluator_.evaluate(origin, count * length), count,
                         sums ? spansIn(length) : length);
    return results_;
  }

  const std::byte* alongLongRun(int64_t origin) {
    // What is read in place needs no block, and goes faster in longer runs.
    const std::byte* whole = evaluator_.inPlace(origin + part_.first, part_.last - part_.first);
    const Index step = whole != nullptr ? kernels::kLongestRun : block_;
    Tree blocks = tree(1);
    for (int64_t at = part_.first; at < part_.last; at += step) {
      const auto count = static_cast<Index>(std::min<int64_t>(step, part_.last - at));
      const std::byte* values = whole != nullptr ? offsetBy(whole, (at - part_.first) * width_)
                                                 : evaluator_.evaluate(origin + at, count);
      reducer_.reduceRows_(blocks.nextLeaf(), values, 1, count);
      blocks.addLeaf();
    }
    return blocks.root();
  }

  const std::byte* sumLongRun(int64_t origin) {
    Tree groups = tree(1);
    for (int64_t at = part_.first; at < part_.last; at += kernels::kLongestRun) {
      const auto count =
          static_cast<Index>(std::min<int64_t>(kernels::kLongestRun, part_.last - at));
      const std::byte* totals = evaluator_.evaluate(origin + at, count);
      for (Index span = 0; span < spansIn(count); span += kStrands) {
        reducer_.reduceRows_(groups.nextLeaf(), totals + span * width_, 1,
                             std::min(kStrands, spansIn(count) - span));
        groups.addLeaf();
      }
    }
    return groups.root();
  }

  void accumulate(std::byte* sums, const std::byte* values, Index count, bool isFirst) const {
    if (isFirst) return copyRun(sums, values, count, width_);
    reducer_.combine_(sums, sums, values, values, count);
  }

  // Takes the next few rows of a strand in one pass, if they need no computing.
  bool foldInPlace(std::byte* sums, int64_t origin, int64_t row, int64_t end, Index count,
                   bool isFirst) const {
    const std::byte* rows[kernels::kFoldRows];
    for (const std::byte*& values : rows) {
      values = row < end ? evaluator_.inPlace(origin + row * inner_, count) : nullptr;
      if (values == nullptr) return false;
      row += kStrands;
    }
    reducer_.foldRows_(sums, rows, count, isFirst);
    return true;
  }

  const std::byte* acrossWide(int64_t origin, Index count) {
    Tree strands = tree(count);
    for (int64_t span = part_.first; span < part_.last; span += kSpan) {
      const int64_t end = std::min(span + kSpan, part_.last);
      for (int64_t first = span; first < std::min(span + kStrands, end); ++first) {
        int64_t row = first;
        while (foldInPlace(strands.nextLeaf(), origin, row, end, count, row == first))
          row += kernels::kFoldRows * kStrands;
        for (; row < end; row += kStrands) {
          accumulate(strands.nextLeaf(), evaluator_.evaluate(origin + row * inner_, count), count,
                     row == first);
        }
        strands.addLeaf();
      }
    }
    return strands.root();
  }

  // Sixteen rows are contiguous positions, and hold one element of every strand.
  const std::byte* acrossNarrow(int64_t origin) {
    const auto inner = static_cast<Index>(inner_);
    const Index lap = kStrands * inner;
    Tree spans = tree(inner);
    for (int64_t span = part_.first; span < part_.last; span += kSpan) {
      const Index rows = static_cast<Index>(std::min<int64_t>(kSpan, part_.last - span));
      for (Index at = 0; at < rows * inner;) {
        const Index end = at + blockFrom(at, int64_t{rows} * inner);
        const std::byte* values = evaluator_.evaluate(origin + span * inner + at, end - at);
        while (at < end) {
          Index count = std::min(end - at, lap - at % lap);
          if (count == lap && end - at >= kernels::kFoldRows * lap) {
            const Index step = lap * width_;
            const std::byte* const laps[] = {values, values + step, values + 2 * step,
                                             values + 3 * step};
            reducer_.foldRows_(results_, laps, lap, at == 0);
            count *= kernels::kFoldRows;
          } else {
            accumulate(results_ + at % lap * width_, values, count, at < lap);
          }
          values += count * width_;
          at += count;
        }
      }
      reducer_.combineRows(results_, std::min(rows, kStrands), inner);
      copyRun(spans.nextLeaf(), results_, inner, width_);
      spans.addLeaf();
    }
    return spans.root();
  }

  const std::byte* findExtremes(int64_t origin, Index count) {
    const kernels::ArgReducer& find = reducer_.argReduce_;
    std::fill_n(positions_, roundUp(count, 4), -1);
    if (inner_ == 1) {
      for (int64_t at = part_.first; at < part_.last; at += block_) {
        const Index length = blockFrom(at, part_.last);
        find.alongRows(results_, positions_, evaluator_.evaluate(origin + at, count * length),
                       count, length, static_cast<int32_t>(at));
      }
      return results_;
    }
    const Index rowsTogether = count == inner_ ? block_ / count : 1;
    for (int64_t row = part_.first; row < part_.last;) {
      const auto rows = static_cast<Index>(std::min<int64_t>(rowsTogether, part_.last - row));
      const std::byte* values = evaluator_.evaluate(origin + row * inner_, rows * count);
      for (Index i = 0; i < rows; ++i) {
        find.acrossRow(results_, positions_, values + i * count * width_, count,
                       static_cast<int32_t>(row++));
      }
    }
    return results_;
  }

  const Reducer& reducer_;
  Evaluator& evaluator_;
  Range part_;
  int64_t length_;
  int64_t inner_;
  Index block_;
  int width_;
  std::byte* results_;
  int32_t* positions_;
  std::byte* treeRows_;
};

Reducer::Grouping Reducer::groupAxes(const Kernel& kernel) {
  const Reduction& reduction = kernel.reduction.value();
  const Layout& layout = largestLoad(kernel);
  const auto stepOf = [&](int axis) {
    const bool moves = layout.shape[axis] != 1 && layout.strides[axis] != 0;
    return moves ? std::abs(layout.strides[axis].value()) : Dim::kLargest;
  };
  Grouping grouping;
  int64_t reducedStep = Dim::kLargest;
  for (const int axis : reduction.axes) {
    grouping.length *= layout.shape[axis].value();
    reducedStep = std::min(reducedStep, stepOf(axis));
  }
  // Vectors run along short rows only if those are read in place, and several share each vector.
  const bool isShort = grouping.length < kStrands &&
                       (reduction.findsIndex || grouping.length < 2 || !readsWholeRows(kernel));
  Axes outer;
  Axes inner;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (reduction.axes.contains(axis)) continue;
    (isShort || !inner.empty() || stepOf(axis) < reducedStep ? inner : outer).push_back(axis);
  }
  if (reduction.findsIndex && !isShort && countOf(permute(layout.shape, inner)) < 8) {
    outer.append(std::exchange(inner, {}));
  }
  grouping.outer = countOf(permute(layout.shape, outer));
  grouping.inner = countOf(permute(layout.shape, inner));
  grouping.order = outer;
  grouping.order.append(reduction.axes);
  grouping.order.append(inner);
  return grouping;
}

Reducer::Reducer(const Kernel& kernel, DType result)
    : grouping_(groupAxes(kernel)),
      program_(kernel,
               grouping_.inner == 1 ? Program::Use::ReduceInOrder : Program::Use::ReduceAnywhere,
               grouping_.order),
      opcode_(kernel.reduction.value().opcode),
      result_(result),
      findsIndex_(kernel.reduction.value().findsIndex),
      narrow_(kernels::narrowLoop(result)) {
  const DType lanes = lanesOf(kernel.dtypeOf(kernel.valueCount() - 1));
  width_ = bytesOf(lanes);
  combine_ = kernels::loopFor(opcode_, lanes);
  reduceRows_ = kernels::rowReducerFor(opcode_, lanes);
  foldRows_ = kernels::rowFolderFor(opcode_, lanes);
  if (opcode_ == Opcode::Add && isFloat(lanes) && grouping_.inner == 1 &&
      length() >= kShortestSummedRun)
    program_.allowSumming(length());
  if (findsIndex_) argReduce_ = kernels::argReducerFor(opcode_, lanes);

  const int64_t together = std::min<int64_t>(program_.block(), outputs());
  const int64_t lap = grouping_.inner < kNarrowInner ? kStrands * grouping_.inner : 0;
  scratch_.add(program_.scratchBytes());
  resultsOffset_ = scratch_.add(std::max(together, lap) * width_);
  positionsOffset_ = scratch_.add(together * 4);
  if (kernel.reduction.value().isScaled) {
    factor_ = 1 / sumUnit(length());
    scaledOffset_ = scratch_.add(std::min<int64_t>(program_.block(), program_.size()) * width_);
  }
  treeRowBytes_ = roundUp(std::min(together, grouping_.inner) * width_, 64);
  treeOffset_ = scratch_.add((std::bit_width(static_cast<uint64_t>(length())) + 1) * treeRowBytes_);
}

int64_t Reducer::outputsTogether() const {
  return std::min<int64_t>(grouping_.inner, program_.block());
}

Reducer::Target Reducer::finalTarget(std::byte* out) const {
  return findsIndex_ ? Target{nullptr, reinterpret_cast<int32_t*>(out), false}
                     : Target{out, nullptr, false};
}

void Reducer::reduce(Evaluator& evaluator, std::byte* scratch, const Target& target, Range outputs,
                     Range part) const {
  bool areFinite = true;
  bool isRetry = false;
  const auto take = [&](int64_t output, const std::byte* values, const int32_t* positions,
                        Index count) {
    if (factor_ == 0) return emit(target, output, values, positions, count);
    std::byte* const out = offsetBy(target.values, output * width_);
    if (isRetry) return kernels::replaceNonFinite(out, values, count, result_);
    areFinite &= kernels::scaleFloats(out, values, count, factor_, result_);
  };
  Pass(*this, evaluator, scratch, part).run(outputs, take);
  if (areFinite) return;
  // Scaling each term first cannot overflow. But it is slower, and loses the smallest terms.
  isRetry = true;
  Evaluator scaled = evaluator.scaled(factor_, result_, scratch + scaledOffset_);
  Pass(*this, scaled, scratch, part).run(outputs, take);
}

void Reducer::emit(const Target& target, int64_t output, const std::byte* values,
                   const int32_t* positions, Index count) const {
  if (findsIndex_) copyRun(offsetBy(target.positions, output * 4), positions, count, 4);
  if (target.values == nullptr) return;
  if (target.inLanes || narrow_ == nullptr) {
    copyRun(offsetBy(target.values, output * width_), values, count, width_);
  } else {
    narrow_(offsetBy(target.values, output * bytesOf(result_)), values, values, values, count);
  }
}

void Reducer::combineRows(std::byte* rows, int64_t count, Index rowLength) const {
  const int64_t rowBytes = int64_t{rowLength} * width_;
  for (int64_t gap = 1; gap < count; gap *= 2) {
    // For short rows one call costs less than several, though it also combines rows that are done.
    if (rowLength < 16) {
      const std::byte* later = rows + gap * rowBytes;
      combine_(rows, rows, later, later, static_cast<Index>((count - gap) * rowLength));
      continue;
    }
    for (int64_t row = 0; row + gap < count; row += 2 * gap) {
      const std::byte* later = rows + (row + gap) * rowBytes;
      combine_(rows + row * rowBytes, rows + row * rowBytes, later, later, rowLength);
    }
  }
}

void Reducer::merge(const Target& parts, int64_t count, const Target& target) const {
  const auto size = static_cast<Index>(outputs());
  if (!findsIndex_) combineRows(parts.values, count, size);
  for (int64_t at = size; findsIndex_ && at < count * size; ++at) {
    argReduce_.alongRows(parts.values + at % size * width_, parts.positions + at % size,
                         parts.values + at * width_, 1, 1, parts.positions[at]);
  }
  emit(target, 0, parts.values, parts.positions, size);
}

}  // namespace lazuli::cpu
