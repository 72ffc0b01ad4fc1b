#include "core/cpu/linalg/linalg_program.h"

#include "core/base/error.h"
#include "core/cpu/job.h"

namespace lazuli::cpu {

const Region LinalgProgram::kNone;

Region Region::part(Index row, Index column, Index height, Index width) const {
  return {offset + row * rowStep + column * columnStep,
          height,
          width,
          rowStep,
          columnStep,
          outputIndex};
}

Region Region::from(Index row, Index column) const {
  return part(row, column, rows - row, columns - column);
}

Region Region::rowRange(Index first, Index count) const { return part(first, 0, count, columns); }
Region Region::columnRange(Index first, Index count) const { return part(0, first, rows, count); }
Region Region::transposed() const {
  return {offset, columns, rows, columnStep, rowStep, outputIndex};
}

Region LinalgProgram::allocate(Index rows, Index columns) {
  const int64_t offset = areaElements;
  // An odd number of cache lines apart, so that a row is spread over the cache's sets.
  const int64_t stride = rows < 64 ? rows : roundUp(rows, 8) | 8;
  areaElements += roundUp(stride * columns, 8);
  // This also keeps offsets within an Index, and the list of steps short.
  if (areaElements >= 1 << 29) {
    fail(ErrorCode::OutOfMemory, "linalg: a matrix needs {} bytes or more of work space",
         8 * areaElements);
  }
  return {static_cast<Index>(offset), rows, columns, 1, static_cast<Index>(stride)};
}

void LinalgProgram::addTiled(kernels::LinalgKernel kernel, Index tileRows, Index tileColumns,
                             int option, const Region& a, const Region& b, const Region& c) {
  if (a.rows > 0 && a.columns > 0)
    steps.push_back({kernel, a, b, c, option, tileRows, tileColumns});
}

void LinalgProgram::add(kernels::LinalgKernel kernel, Cut cut, int option, const Region& a,
                        const Region& b, const Region& c) {
  constexpr Index kElements = kUnitElements / 2;
  constexpr Index kSide = 128;
  if (a.rows <= 0 || a.columns <= 0) return;
  const Index rows =
      cut == Cut::Tiles ? std::min(a.rows, kElements / std::min(a.columns, kSide)) : a.rows;
  const Index columns = cut == Cut::Whole ? a.columns : std::max<Index>(1, kElements / rows);
  addTiled(kernel, rows, columns, option, a, b, c);
}

void LinalgProgram::multiply(const Region& a, kernels::ProductOption option, const Region& b,
                             const Region& c) {
  // Bounds the length of a unit.
  constexpr Index kDepth = 2048;
  const bool isThin = a.columns <= 2 || b.columns <= 2 ||
                      static_cast<double>(a.rows) * a.columns * b.columns <= 256;
  for (Index k = 0; k < b.columns; k += kDepth) {
    const Index depth = std::min(kDepth, b.columns - k);
    const int mode = k > 0 && option == kernels::kProductSet ? kernels::kProductAdd : option;
    const Region left = b.columnRange(k, depth);
    const Region right = c.rowRange(k, depth);
    if (isThin && (b.rowStep == 1 || c.rowStep == 1)) {
      addTiled(kernels::multiplyThin, depth <= 2 ? 4096 : 256, 64, mode, a, left, right);
    } else {
      needScratch(kernels::kLinalgProductScratchBytes);
      const Index width = (option >= kernels::kProductSubtract ? 1 : 2) * kernels::kProductTile;
      addTiled(kernels::multiplyMatrices, kernels::kProductTile, width, mode, a, left, right);
    }
  }
}

}  // namespace lazuli::cpu
