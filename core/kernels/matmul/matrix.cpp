#include "core/kernels/matmul/matrix.h"

#include <algorithm>

namespace lazuli::kernels {

Conversion::Conversion(DType from, DType to) : fromWidth_(bytesOf(from)), toWidth_(bytesOf(to)) {
  if (from == to) return;
  if (isNarrow(from)) loops_.push_back(widenLoop(from));
  loops_.append(castLoops(from, lanesOf(to)));
  if (isNarrow(to)) loops_.push_back(narrowLoop(to));
}

void Conversion::run(std::byte* to, const std::byte* from, Index count, std::byte* scratch) const {
  for (int i = 0; i < loops_.size(); ++i) {
    std::byte* next = i + 1 == loops_.size() ? to : scratch + i % 2 * kBatchBytes;
    loops_[i](next, from, nullptr, nullptr, count);
    from = next;
  }
}

void Matrix::read(std::byte* to, Index toStride, Index rows, Index columns,
                  std::byte* scratch) const {
  const int width = conversion->toWidth();
  if (!conversion->isNeeded())
    return copyTile(to, {toStride, 1}, data, strides, rows, columns, width);
  const int storedWidth = conversion->fromWidth();
  // A batch is as many rows as fit, so that a transposed source is read a few vectors deep.
  const Index batchColumns = std::min(columns, strides.column == 1 ? Conversion::kBatch : 64);
  const Index batchRows = strides.column == 1 ? 1 : Conversion::kBatch / batchColumns;
  for (Index row = 0; row < rows; row += batchRows) {
    for (Index column = 0; column < columns; column += batchColumns) {
      const Index height = std::min(batchRows, rows - row);
      const Index count = std::min(batchColumns, columns - column);
      const std::byte* source = at(row, column).data;
      if (strides.column != 1) {
        copyTile(scratch, {count, 1}, source, strides, height, count, storedWidth);
        source = scratch;
      }
      for (Index i = 0; i < height; ++i) {
        conversion->run(to + ((row + i) * toStride + column) * width,
                        source + i * count * storedWidth, count, scratch + Conversion::kBatchBytes);
      }
    }
  }
}

}  // namespace lazuli::kernels
