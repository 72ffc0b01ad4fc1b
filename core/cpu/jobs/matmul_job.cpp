// Shares out a batch of matrix products in tiles, and runs the epilogue on each while it is in
// cache. With a selection, a tile stays in scratch, and only the selector sees it.
#include <algorithm>
#include <optional>

#include "core/cpu/executor/thread_pool.h"
#include "core/cpu/fused/epilogue.h"
#include "core/cpu/fused/selector.h"
#include "core/cpu/jobs/matrix_operand.h"
#include "core/cpu/jobs/running_totals.h"
#include "core/kernels/matmul/gemm.h"

namespace lazuli::cpu {
namespace {

using kernels::MatrixProduct;
using kernels::Walk;

// Multiply-adds in a unit of light work.
constexpr int64_t kUnitWork = 16 * kUnitElements;

// A batch that shares its right operand is one tall product, if the left one's rows line up.
void foldBatchIntoRows(Layout& a, Layout& b) {
  const int batchRank = a.rank() - 2;
  const Walk batches(b.axes(0, batchRank));
  if (batches.rank() > 1 || batches.inner().stride != 0) return;
  const std::optional<Layout> tall =
      a.reshaped({sizeOf(a.shape.slice(0, batchRank + 1)), a.shape.back()});
  if (!tall) return;
  a = *tall;
  b = b.axes(batchRank, batchRank + 2);
}

class MatMulJob final : public Job {
 public:
  MatMulJob(const Routine& routine, const Kernel* epilogue, const Selection* selection)
      : output_(routine.output), width_(bytesOf(routine.dtype)) {
    Access a = routine.inputs[0];
    Access b = routine.inputs[1];
    // A part of a product must have the bits that it has in the whole.
    const std::vector<Access>& whole =
        routine.wholeInputs.empty() ? routine.inputs : routine.wholeInputs;
    chooseMethod(whole, routine.dtype);
    if (!isByRowVector_) foldBatchIntoRows(a.layout, b.layout);
    const int64_t rows = a.layout.shape[a.layout.rank() - 2].value();
    const int64_t depth = a.layout.shape.back().value();
    const int64_t columns = b.layout.shape.back().value();

    a_ = MatrixOperand(a, format_.element);
    b_ = MatrixOperand(b, format_.element);
    if (routine.inputs.size() > 2 && (method_ == Method::Blocked || method_ == Method::Row)) {
      const Access& panels = routine.inputs[2];
      const auto& product = routine.as<prim::MatMul>();
      const int64_t count = ceilDiv(columns, format_.columns());
      panelBuffer_ = panels.buffer;
      panelBatches_ = Walk(panels.layout.axes(0, b.layout.rank() - 2));
      panels_ = {
          nullptr,
          static_cast<Index>(panels.layout.shape.back().value() / count * bytesOf(panels.dtype)),
          panels.dtype,
          {product.codeBits, product.groupSize}};
    }
    chooseUnits(countOf(routine.shape) / (rows * columns), rows, depth, columns);
    // Either way, the output adds up at most about 500 blocks.
    totals_ = RunningTotals(*this, routine,
                            panelBuffer_ != kNoBuffer || method_ == Method::Blocked ? 64 : 1);

    ScratchLayout scratch;
    scratch.add(method_ == Method::Tiny ? 0 : kernels::kProductScratchBytes);
    if (selection != nullptr) {
      selector_.emplace(*selection, *epilogue, output_, scratch);
      prepareToSelect(scratch);
    } else if (epilogue != nullptr) {
      epilogue_.emplace(*epilogue, scratch);
    }
    scratchBytes = scratch.bytes();
    cost = static_cast<double>(countOf(routine.shape)) * (1 + static_cast<double>(depth) / 8);
  }

  int64_t begin(int64_t phase, const Memory& memory) const override {
    if (selector_ && phase == 1) return selector_->finishingUnits();
    if (selector_) selector_->begin(memory);
    if (phase == 0 && epilogue_) epilogue_->begin();
    return batches_.count() * rows_.count() * columns_.count();
  }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    if (selector_ && phase == 1) return selector_->finish(memory, unit);
    const int64_t rowPiece = unit % rows_.count();
    const int64_t columnPiece = unit / rows_.count() % columns_.count();
    const int64_t batchPiece = unit / rows_.count() / columns_.count();
    const Tile tile{static_cast<Index>(rows_.first(rowPiece)),
                    static_cast<Index>(columns_.first(columnPiece)), rows_.length(rowPiece),
                    columns_.length(columnPiece)};
    const int64_t first = positionOf(batches_.first(batchPiece), tile);
    std::byte* const results =
        selector_ ? scratch + tileOffset_ : offsetBy(memory.buffers[output_], first * width_);
    // A tile in scratch goes through the whole depth at once.
    int64_t depthPiece = phase;
    do {
      for (int64_t batch = batches_.first(batchPiece); batch < batches_.last(batchPiece);) {
        const kernels::TinyBatch together = tinyBatchFrom(batch, batches_.last(batchPiece));
        std::byte* const c = offsetBy(results, (positionOf(batch, tile) - first) * width_);
        multiply(productFor(memory, batch, tile, depthPiece, c), together, scratch);
        batch += together.count;
      }
    } while (selector_ && ++depthPiece < depths_.count());

    // A unit with several matrices, or with whole rows, is one run of positions.
    const Index runs = tile.columns == columns_.total ? 1 : tile.rows;
    const int64_t length = batches_.length(batchPiece) * int64_t{tile.rows / runs} * tile.columns;
    if (selector_)
      return selector_->take(memory, scratch, results, width_, first, length, runs, columns_.total);
    totals_.collect(memory, phase, first, length, runs, columns_.total);
    if (epilogue_ && phase + 1 == phases)
      epilogue_->run(memory, scratch, first, length, runs, columns_.total);
  }

 private:
  enum class Method : uint8_t { Blocked, Row, Vector, Tiny };

  struct Tile {
    Index row;
    Index column;
    Index rows;
    Index columns;
  };

  void chooseMethod(const std::vector<Access>& inputs, DType dtype) {
    Access a = inputs[0];
    Access b = inputs[1];
    foldBatchIntoRows(a.layout, b.layout);
    const int64_t rows = a.layout.shape[a.layout.rank() - 2].value();
    const int64_t depth = a.layout.shape.back().value();
    const int64_t columns = b.layout.shape.back().value();
    format_ = PanelFormat::of(a.dtype, b.dtype, dtype);
    const bool converts = a.dtype != dtype || b.dtype != dtype;
    const int64_t vectors = ceilDiv(columns * width_, 16);
    // Panels that are narrow are quicker to read than the matrix itself.
    if (inputs.size() > 2 && (b.buffer == kNoBuffer || inputs[2].dtype != format_.element)) {
      method_ = rows == 1 && dtype == DType::F32 ? Method::Row : Method::Blocked;
    } else if (!converts && depth * vectors <= kernels::kTinyVectors / (rows <= 8 ? 1 : 2) &&
               (columns > 1 || rows <= 8)) {
      method_ = Method::Tiny;
    } else if (rows == 1 || columns == 1) {
      method_ = Method::Vector;
      format_ = PanelFormat::of(dtype, dtype, dtype);
      isByRowVector_ = columns > 1;
      matrixStrides_ = MatrixOperand(isByRowVector_ ? b : a, format_.element).strides();
      if (isByRowVector_) std::swap(matrixStrides_.row, matrixStrides_.column);
    }
  }

  void prepareToSelect(ScratchLayout& scratch) {
    // A unit now does the work of all the phases, so it takes fewer rows.
    if (batches_.size == 1) {
      const int64_t most = ceilDiv(4 * kUnitElements, columns_.size * phases);
      rows_.size = std::min(rows_.size, roundUp(most, kernels::tileRows(format_)));
    }
    tileOffset_ =
        scratch.add(int64_t{batches_.length(0)} * rows_.length(0) * columns_.length(0) * width_);
    workspaceBytes = selector_->workspaceBytes();
    phases = 2;
  }

  void chooseUnits(int64_t batches, int64_t rows, int64_t depth, int64_t columns) {
    // Depth is cut into phases so that no unit keeps an asynchronous run from pausing.
    const Index blockedDepth = kernels::tileRows(format_) == 1 ? kernels::kBlockSteps : 1024;
    depths_ = {depth, method_ == Method::Blocked ? blockedDepth : 1 << 18};
    if (method_ == Method::Row) depths_.size = kernels::kLongestRow;
    phases = std::max<int64_t>(depths_.count(), 1);
    depth = std::clamp<int64_t>(depth, 1, depths_.size);
    rows_ = {rows, rows};
    columns_ = {columns, columns};
    const int64_t weight = method_ == Method::Blocked ? 1 : 8;
    batches_ = {batches, std::max<int64_t>(1, kUnitWork / (weight * rows * depth * columns + 512))};
    if (batches_.size > 1) return;
    if (method_ == Method::Row) {
      // Wide, for long streams of memory, while each thread still has a few.
      const int64_t share = ceilDiv(columns, 2 * int64_t{threadPool().threads()});
      columns_.size =
          roundUp(std::clamp(share, kUnitElements / depth + 1, 16 * kUnitElements / depth), 32);
      return;
    }
    if (method_ != Method::Blocked) {
      // Wide enough to read long runs of a matrix that lies across the outputs, and a whole number
      // of cache lines and of the kernel's groups of rows.
      Pieces& outputs = rows == 1 ? columns_ : rows_;
      outputs.size = roundUp(std::max<int64_t>(kUnitWork / (2 * depth), 384), 192);
      return;
    }
    // Each tile copies its own rows and packs its own columns, so tiles should be large. But
    // threads finish together only if each gets several.
    const int64_t rowStep = kernels::tileRows(format_);
    const int64_t columnStep = format_.columns();
    const int64_t wanted = threadPool().threads() == 1 ? 1 : 8 * threadPool().threads();
    // Scalar arithmetic is so slow that a few rows repay the packing. A tall tile would outlast a
    // slice of an asynchronous run, and at each pause leave the other threads waiting for it.
    const int64_t tallest = rowStep == 1 ? 2048 / (width_ * width_) : 4096 / width_;
    rows_.size = roundUp(ceilDiv(rows, ceilDiv(rows, tallest)), rowStep);
    columns_.size =
        roundUp(ceilDiv(columns, ceilDiv(columns, kernels::kBlockPanels * columnStep)), columnStep);
    while (batches * rows_.count() * columns_.count() < wanted &&
           rows_.size * columns_.size * depth > kUnitWork) {
      if (rows_.size > 2 * columns_.size ||
          (columns_.size <= 4 * columnStep && rows_.size > 8 * rowStep)) {
        rows_.size = roundUp(rows_.size / 2, rowStep);
      } else if (columns_.size > 4 * columnStep) {
        columns_.size = roundUp(columns_.size / 2, columnStep);
      } else {
        break;
      }
    }
  }

  int64_t positionOf(int64_t batch, const Tile& tile) const {
    return (batch * rows_.total + tile.row) * columns_.total + tile.column;
  }

  MatrixProduct productFor(const Memory& memory, int64_t batch, const Tile& tile, int64_t phase,
                           std::byte* c) const {
    const auto k = static_cast<Index>(depths_.first(phase));
    kernels::Panels panels = panels_;
    const bool isPacked = panelBuffer_ != kNoBuffer;
    if (isPacked) {
      panels.data = offsetBy(memory.buffers[panelBuffer_],
                             int64_t{panelBatches_.locate(batch).offset} * bytesOf(panels.dtype));
    }
    return {a_.matrix(memory, batch).at(tile.row, k),
            isPacked ? kernels::Matrix{} : b_.matrix(memory, batch).at(k, tile.column),
            c,
            selector_ ? tile.columns : static_cast<Index>(columns_.total),
            tile.rows,
            tile.columns,
            depths_.length(phase),
            totals_.continues(phase),
            format_,
            panels.from(tile.column / format_.columns()),
            k};
  }

  kernels::TinyBatch tinyBatchFrom(int64_t batch, int64_t last) const {
    if (method_ != Method::Tiny || depths_.total == 0) return {};
    const Walk& a = a_.batches();
    const Walk& b = b_.batches();
    const int64_t count =
        std::min<int64_t>({last - batch, a.locate(batch).runLength, b.locate(batch).runLength});
    return {static_cast<Index>(count), a.inner().stride, b.inner().stride};
  }

  void multiply(MatrixProduct product, kernels::TinyBatch together, std::byte* scratch) const {
    if (product.depth == 0) {
      alignas(16) static constexpr std::byte kZero[16] = {};
      kernels::copyTile(product.c, {product.cStride, 1}, kZero, {0, 0}, product.rows,
                        product.columns, width_);
    } else if (method_ == Method::Blocked) {
      kernels::multiplyBlocked(product, scratch);
    } else if (method_ == Method::Row) {
      kernels::multiplyRowByPanels(product, scratch);
    } else if (method_ == Method::Tiny) {
      kernels::multiplyTiny(product, together);
    } else {
      if (isByRowVector_) {
        product.a = std::exchange(product.b, product.a.transposed()).transposed();
        std::swap(product.rows, product.columns);
      }
      kernels::multiplyVector(product, matrixStrides_, scratch);
    }
  }

  Method method_ = Method::Blocked;
  // For Method::Vector: which operand is the vector, and how the other lies across the outputs.
  bool isByRowVector_ = false;
  kernels::TileStrides matrixStrides_{};
  PanelFormat format_{};
  MatrixOperand a_;
  MatrixOperand b_;
  BufferId panelBuffer_ = kNoBuffer;
  Walk panelBatches_;
  kernels::Panels panels_;
  BufferId output_;
  int width_;
  Pieces batches_;
  Pieces rows_;
  Pieces columns_;
  Pieces depths_;
  RunningTotals totals_;
  std::optional<Epilogue> epilogue_;
  std::optional<Selector> selector_;
  int64_t tileOffset_ = 0;
};

}  // namespace

std::unique_ptr<Job> makeMatMulJob(const Routine& routine, const Kernel* epilogue,
                                   const Selection* selection) {
  return std::make_unique<MatMulJob>(routine, epilogue, selection);
}

}  // namespace lazuli::cpu
