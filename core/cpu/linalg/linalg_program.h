// A decomposition as a list of steps, written down once for its sizes and then run on each matrix.
#pragma once

#include <vector>

#include "core/kernels/linalg/stages.h"

namespace lazuli::cpu {

// A matrix whose address is not yet known. Sizes and strides are in elements.
struct Region {
  Index offset = 0;
  Index rows = 0;
  Index columns = 0;
  Index rowStep = 1;
  Index columnStep = 0;
  // Which of the routine's outputs it is in, if it is not in the work area.
  int outputIndex = kWorkArea;

  static constexpr int kWorkArea = -1;
  static Region output(int index, Index rows, Index columns) {
    return {0, rows, columns, 1, rows, index};
  }

  Region part(Index row, Index column, Index height, Index width) const;
  // From there to the far corner.
  Region from(Index row, Index column) const;
  Region rowRange(Index first, Index count) const;
  Region columnRange(Index first, Index count) const;
  Region transposed() const;
};

// A kernel on each tile of `a`.
struct LinalgStage {
  kernels::LinalgKernel kernel;
  Region a;
  Region b;
  Region c;
  int option;
  Index tileRows;
  Index tileColumns;

  Index tilesDown() const { return (a.rows + tileRows - 1) / tileRows; }
  Index tiles() const { return tilesDown() * ((a.columns + tileColumns - 1) / tileColumns); }
};

class LinalgProgram {
 public:
  // How a step is cut up.
  enum class Cut : uint8_t { Whole, Columns, Tiles };

  // A column-major matrix in the work area.
  Region allocate(Index rows, Index columns);
  void needScratch(int64_t bytes) { scratchBytes = std::max(scratchBytes, bytes); }

  // These two do nothing if `a` is empty.
  void addTiled(kernels::LinalgKernel kernel, Index tileRows, Index tileColumns, int option,
                const Region& a, const Region& b = kNone, const Region& c = kNone);
  void add(kernels::LinalgKernel kernel, Cut cut, int option, const Region& a,
           const Region& b = kNone, const Region& c = kNone);

  void load(const Region& a, int option) { add(kernels::loadInput, Cut::Tiles, option, a); }
  void copy(const Region& to, const Region& from) {
    add(kernels::copyMatrix, Cut::Tiles, 0, to, from);
  }
  void fill(const Region& a, kernels::FillOption option) {
    add(kernels::fillMatrix, Cut::Tiles, option, a);
  }
  void multiply(const Region& a, kernels::ProductOption option, const Region& b, const Region& c);

  static const Region kNone;

  std::vector<LinalgStage> steps;
  int64_t areaElements = 0;
  int64_t scratchBytes = kernels::Matrix::kScratchBytes;
};

}  // namespace lazuli::cpu
