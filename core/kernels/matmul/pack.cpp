#include "core/kernels/matmul/pack.h"

#include <algorithm>

namespace lazuli::kernels {
namespace {

using simd::I16;
using simd::load;
using simd::store;
using simd::U32;

constexpr Index kStepBytes = PanelFormat::kRowBytes;
constexpr Index kBandBytes = kPackScratchBytes - Matrix::kScratchBytes;
// Few enough rows for their cache lines to share one set, and enough to fill whole lines of a
// panel.
constexpr Index kBandSteps = 4;

void clear(std::byte* to, Index bytes) {
  for (Index at = 0; at < bytes; at += 16) store(to + at, U32{});
}

// For a source that is contiguous down its columns: each panel is a transposed copy.
void packFromColumns(std::byte* to, Index panelBytes, const Matrix& b, Index rows, Index columns,
                     PanelFormat format, std::byte* scratch) {
  const Index panelColumns = format.columns();
  const int laneBytes = static_cast<int>(kStepBytes / panelColumns);
  const auto steps = static_cast<Index>(ceilDiv(rows, format.rowsPerStep()));
  for (Index column = 0; column < columns; column += panelColumns, to += panelBytes) {
    const Index count = std::min(panelColumns, columns - column);
    const Matrix source = b.at(0, column).transposed();
    if (count < panelColumns) clear(to, steps * kStepBytes);
    if (source.hasPlainRows() && format.rowsPerStep() == 1) {
      copyTile(to, {panelColumns, 1}, source.data, {1, source.strides.row}, steps, count,
               laneBytes);
      continue;
    }
    if (rows % format.rowsPerStep() != 0) clear(scratch, steps * kStepBytes);
    source.read(scratch, steps * format.rowsPerStep(), count, rows, scratch + kBandBytes);
    copyTile(to, {panelColumns, 1}, scratch, {1, steps}, steps, count, laneBytes);
  }
}

void copyBand(std::byte* to, Index panelBytes, const std::byte* from, Index fromStep, Index steps,
              Index panels) {
  for (Index panel = 0; panel < panels; ++panel, to += panelBytes, from += kStepBytes) {
    for (Index step = 0; step < steps; ++step) {
      const std::byte* row = offsetBy(from, int64_t{step} * fromStep);
      store(to + step * kStepBytes, load<U32>(row));
      store(to + step * kStepBytes + 16, load<U32>(row + 16));
    }
  }
}

void interleaveBand(std::byte* to, Index panelBytes, const std::byte* from, Index fromStep,
                    Index steps, Index panels) {
  for (Index panel = 0; panel < panels; ++panel, to += panelBytes, from += 16) {
    for (Index step = 0; step < steps; ++step) {
      const auto even = load<I16>(from + 2 * step * fromStep);
      const auto odd = load<I16>(from + (2 * step + 1) * fromStep);
      store(to + step * kStepBytes, simd::interleave<false>(even, odd));
      store(to + step * kStepBytes + 16, simd::interleave<true>(even, odd));
    }
  }
}

// Converts and pads a band of rows in the scratch, and packs it from there.
void packStaged(std::byte* to, Index panelBytes, const Matrix& b, Index rows, Index columns,
                PanelFormat format, std::byte* scratch) {
  const auto panels = static_cast<Index>(ceilDiv(columns, format.columns()));
  const Index stride = panels * format.columns();
  const Index strideBytes = stride * bytesOf(format.element);
  const Index bandSteps = std::max(kBandSteps, kBandBytes / 4 / (panels * kStepBytes));
  const Index bandRows = bandSteps * format.rowsPerStep();
  for (Index row = 0; row < rows; row += bandRows, to += bandSteps * kStepBytes) {
    const Index count = std::min(bandRows, rows - row);
    const auto steps = static_cast<Index>(ceilDiv(count, format.rowsPerStep()));
    if (stride != columns || count % format.rowsPerStep() != 0)
      clear(scratch, steps * panels * kStepBytes);
    b.at(row, 0).read(scratch, stride, count, columns, scratch + kBandBytes);
    (format.rowsPerStep() == 1 ? copyBand : interleaveBand)(to, panelBytes, scratch, strideBytes,
                                                            steps, panels);
  }
}

}  // namespace

void packBlock(std::byte* to, Index panelBytes, const Matrix& b, Index rows, Index columns,
               PanelFormat format, std::byte* scratch) {
  if (std::abs(b.strides.row) < std::abs(b.strides.column)) {
    return packFromColumns(to, panelBytes, b, rows, columns, format, scratch);
  }
  const Index direct =
      b.hasPlainRows() && format.rowsPerStep() == 1 ? columns / format.columns() : 0;
  const auto rowStep = static_cast<Index>(int64_t{b.strides.row} * bytesOf(format.element));
  for (Index row = 0; row < rows && direct > 0; row += kBandSteps) {
    copyBand(to + row * kStepBytes, panelBytes, b.at(row, 0).data, rowStep,
             std::min(kBandSteps, rows - row), direct);
  }
  const Index done = direct * format.columns();
  if (done == columns) return;
  packStaged(offsetBy(to, int64_t{direct} * panelBytes), panelBytes, b.at(0, done), rows,
             columns - done, format, scratch);
}

}  // namespace lazuli::kernels
