// Attention, a band of queries at a time. A band's scores stay in scratch, so memory is linear in
// the length, and it computes none for the keys that no row of it sees.
#include <algorithm>

#include "core/cpu/jobs/matrix_operand.h"
#include "core/kernels/fault.h"
#include "core/kernels/matmul/attention.h"
#include "core/kernels/matmul/gemm.h"

namespace lazuli::cpu {
namespace {

class AttentionJob final : public Job {
  using Input = prim::Attention::Input;
  static constexpr int64_t kTallestBand = 96;
  static constexpr int64_t kBandScores = 1 << 17;

 public:
  explicit AttentionJob(const Routine& routine)
      : attention_(routine.as<prim::Attention>()),
        lengths_(routine.inputs[Input::kLengths].layout),
        lengthBuffer_(routine.inputs[Input::kLengths].buffer),
        hasBias_(routine.inputs.size() > Input::kBias),
        output_(routine.output) {
    const Shape& keys = routine.inputs[Input::kKeys].layout.shape;
    Shape scores = routine.shape;
    capacity_ = static_cast<Index>((scores.back() = rowsOf(keys)).value());
    for (const int input : {Input::kQueries, Input::kKeys, Input::kValues})
      operands_[input] = MatrixOperand(routine.inputs[input], DType::F32);
    if (hasBias_) {
      Access bias = routine.inputs[Input::kBias];
      bias.layout = bias.layout.broadcastTo(scores);
      bias_ = MatrixOperand(bias, DType::F32);
    }
    depth_ = static_cast<Index>(keys.back().value());
    width_ = static_cast<Index>(routine.shape.back().value());
    stride_ = static_cast<Index>(roundUp(capacity_, 4) + 4);
    // Each band packs the keys and values again, so it should be tall, while it fits L2.
    const int64_t queries = rowsOf(scores).value();
    const int64_t tallest = std::clamp<int64_t>(kBandScores / stride_, 48, kTallestBand);
    rows_ = {queries, roundUp(ceilDiv(queries, ceilDiv(queries, tallest)), 6)};
    const int64_t work = (rows_.length(0) + 8) * int64_t{stride_} * (depth_ + width_ + 1);
    bands_ = {countOf(scores.slice(0, scores.size() - 2)) * rows_.count(),
              ceilDiv(4 * kUnitElements, work)};
    ScratchLayout scratch;
    scratch.add(kernels::kProductScratchBytes);
    biasOffset_ = scratch.add(int64_t{stride_} * 4);
    scoresOffset_ = scratch.add(int64_t{rows_.length(0)} * stride_ * 4);
    scratchBytes = scratch.bytes();
    cost = static_cast<double>(countOf(scores)) * (depth_ + width_) / 8;
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return bands_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* scratch) const override {
    for (int64_t band = bands_.first(unit); band < bands_.last(unit); ++band) {
      const int64_t piece = band % rows_.count();
      runBand(memory, scratch, band / rows_.count(), static_cast<Index>(rows_.first(piece)),
              rows_.length(piece));
    }
  }

 private:
  void runBand(const Memory& memory, std::byte* scratch, int64_t batch, Index first,
               Index rows) const {
    const Index length = reinterpret_cast<const int32_t*>(
        memory.buffers[lengthBuffer_])[lengths_.locate(batch).offset];
    if (length < 0 || length > capacity_) {
      return kernels::fault.report(ErrorCode::IndexOutOfBounds,
                                   "attention: the length {} is not from 0 to the {} keys", length,
                                   capacity_);
    }
    const auto seenBy = [&](Index row) {
      const auto later = static_cast<Index>(rows_.total) - 1 - first - row;
      return attention_.isCausal ? std::max<Index>(length - later, 0) : length;
    };
    const Index keys = seenBy(rows - 1);
    auto* const scores = reinterpret_cast<float*>(scratch + scoresOffset_);
    auto* const out =
        reinterpret_cast<float*>(memory.buffers[output_]) + (batch * rows_.total + first) * width_;
    const auto matrix = [&](Input input) { return operands_[input].matrix(memory, batch); };
    multiply(matrix(Input::kQueries).at(first, 0), matrix(Input::kKeys).transposed(), scores,
             stride_, rows, keys, depth_, scratch);
    float totals[kTallestBand];
    for (Index row = 0; row < rows; ++row) {
      const std::byte* bias = nullptr;
      if (hasBias_) {
        const kernels::Matrix own = bias_.matrix(memory, batch).at(first + row, 0);
        if (!own.hasPlainRows() && keys > 0) own.read(scratch + biasOffset_, 0, 1, keys, scratch);
        bias = own.hasPlainRows() ? own.data : scratch + biasOffset_;
      }
      totals[row] =
          kernels::weighScores(scores + row * stride_, reinterpret_cast<const float*>(bias),
                               static_cast<float>(attention_.scale), seenBy(row), keys);
    }
    multiply({scratch + scoresOffset_, {stride_, 1}, &unchanged_}, matrix(Input::kValues), out,
             width_, rows, width_, keys, scratch);
    for (Index row = 0; row < rows; ++row)
      kernels::scaleRow(out + row * width_, width_, totals[row] == 0 ? 0 : 1 / totals[row]);
  }

  void multiply(const kernels::Matrix& a, const kernels::Matrix& b, float* c, Index stride,
                Index rows, Index columns, Index depth, std::byte* scratch) const {
    auto* const results = reinterpret_cast<std::byte*>(c);
    if (columns == 0) return;
    if (depth == 0) {
      for (Index row = 0; row < rows; ++row) std::fill_n(c + row * stride, columns, 0);
    } else if (rows_.total == 1) {
      const kernels::Matrix turned = b.transposed();
      kernels::multiplyVector(
          {turned, a.transposed(), results, 1, columns, 1, depth, false, {DType::F32}},
          turned.strides, scratch);
    } else {
      kernels::multiplyBlocked({a, b, results, stride, rows, columns, depth, false, {DType::F32}},
                               scratch);
    }
  }

  prim::Attention attention_;
  MatrixOperand operands_[3];
  MatrixOperand bias_;
  kernels::Conversion unchanged_{DType::F32, DType::F32};
  kernels::Walk lengths_;
  BufferId lengthBuffer_;
  bool hasBias_;
  BufferId output_;
  Index capacity_;
  Index depth_;
  Index width_;
  Index stride_;
  Pieces rows_;
  Pieces bands_;
  int64_t biasOffset_;
  int64_t scoresOffset_;
};

}  // namespace

std::unique_ptr<Job> makeAttentionJob(const Routine& routine) {
  return std::make_unique<AttentionJob>(routine);
}

}  // namespace lazuli::cpu
