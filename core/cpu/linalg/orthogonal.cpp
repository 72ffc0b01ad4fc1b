#include "core/cpu/linalg/orthogonal.h"

#include "core/cpu/job.h"
#include "core/cpu/linalg/elimination.h"

namespace lazuli::cpu {
namespace {

using Cut = LinalgProgram::Cut;

// Reflectors are applied in blocks, and those within a block in smaller ones.
constexpr Index kReflectorBlock = 32;
constexpr Index kInnerReflectorBlock = 8;
constexpr Index kLoggedSweeps = 32;
constexpr Index kSymmetricTiles = 16;

Region bandElements(const Region& band, Index first, Index count) {
  return band.rowRange(kernels::kIterationState + first, count);
}

}  // namespace

OrthogonalSteps::OrthogonalSteps(LinalgProgram& program, Index columns)
    : program_(program),
      overlaps_(program.allocate(kReflectorBlock, kReflectorBlock)),
      weights_(program.allocate(kReflectorBlock, columns)) {}

// The product of a block's reflectors is I - V inverse(T) V', where T is the upper triangle of V'V
// with ones on its diagonal. `inOrder` applies the first reflector first, which is the transpose.
void OrthogonalSteps::reflect(const Region& reflectors, const Region& x, bool inOrder) {
  const Index count = reflectors.columns;
  if (count < kInnerReflectorBlock || x.columns < kInnerReflectorBlock || x.rows < 48) {
    for (Index i = 0; i < count; ++i) {
      const Index at = inOrder ? i : count - 1 - i;
      program_.add(kernels::applyReflector, Cut::Columns, 0, x.from(at, 0),
                   reflectors.from(at, at));
    }
    return;
  }
  const Region overlaps = overlaps_.part(0, 0, count, count);
  const Region weights = weights_.part(0, 0, count, x.columns);
  const Region transposed = reflectors.transposed();
  program_.multiply(overlaps, kernels::kProductSet, transposed, reflectors);
  program_.multiply(weights, kernels::kProductSet, transposed, x);
  solveTriangle(program_, overlaps,
                kernels::kUnitDiagonal | (inOrder ? kernels::kLower : kernels::kUpper), weights);
  program_.multiply(x, kernels::kProductSubtract, reflectors, weights);
}

void OrthogonalSteps::factorPanel(const Region& a, const Region& r, Index first, Index last,
                                  Index width) {
  for (Index j = first; j < last; j += width) {
    const Index end = std::min(j + width, last);
    if (width == 1) {
      program_.add(kernels::makeReflector, Cut::Whole, 0, a.columnRange(j, 1),
                   r.part(0, j, j + 1, 1));
    } else {
      factorPanel(a, r, j, end, width == kReflectorBlock ? kInnerReflectorBlock : 1);
    }
    const Index reach = width == kReflectorBlock ? a.columns : last;
    reflect(a.part(j, j, a.rows - j, end - j), a.part(j, end, a.rows - j, reach - end), true);
  }
}

void OrthogonalSteps::factorQr(const Region& a, const Region& r) {
  program_.fill(r, kernels::kFillZero);
  factorPanel(a, r, 0, r.rows, kReflectorBlock);
  program_.copy(r.from(0, r.rows), a.from(0, r.rows));
}

void OrthogonalSteps::applyQ(const Region& reflectors, const Region& x, bool isIdentity) {
  for (Index end = reflectors.columns; end > 0;) {
    const Index j = (end - 1) / kReflectorBlock * kReflectorBlock;
    reflect(reflectors.part(j, j, x.rows - j, end - j), x.from(j, isIdentity ? j : 0), false);
    end = j;
  }
}

void OrthogonalSteps::applyTransposedQ(const Region& reflectors, const Region& x) {
  for (Index j = 0; j < reflectors.columns; j += kReflectorBlock) {
    const Index count = std::min(kReflectorBlock, reflectors.columns - j);
    reflect(reflectors.part(j, j, x.rows - j, count), x.from(j, 0), true);
  }
}

void OrthogonalSteps::formQ(const Region& reflectors, const Region& q) {
  program_.fill(q, kernels::kFillIdentity);
  applyQ(reflectors, q, true);
}

void OrthogonalSteps::formBorderedQ(const Region& reflectors, const Region& q) {
  program_.fill(q, kernels::kFillIdentity);
  applyQ(reflectors.part(1, 0, q.rows - 1, q.rows - 2), q.from(1, 1), true);
}

Region OrthogonalSteps::allocateBand(Index size) {
  const Region band = program_.allocate(
      kernels::kIterationState + 2 * size + kLoggedSweeps * kernels::sweepLength(size), 1);
  program_.fill(band.rowRange(0, kernels::kIterationState), kernels::kFillZero);
  return band;
}

// Phases are fixed before the data is seen. So there are rounds for over twice the usual number of
// rotations, which cost little once they have nothing to do, and then one step for any remainder.
void OrthogonalSteps::diagonalize(const Region& band, const Region& u, const Region& v,
                                  int option) {
  const Index size = u.rows;
  constexpr Index kRows = 2 * kernels::kStripRows;
  program_.needScratch(kernels::kStripRows * int64_t{size} * int64_t{sizeof(double)});
  for (Index round = 0; size >= 48 && round < size / (option == 0 ? 24 : 12); ++round) {
    program_.add(kernels::iterateBand, Cut::Whole, option, u, v, band);
    if (skipsVectors_) continue;
    program_.addTiled(kernels::applyRotations, kRows, size, 0, u, v, band);
    program_.addTiled(kernels::applyRotations, kRows, size, kernels::kRightVectors, v, v, band);
  }
  program_.add(kernels::finishIteration, Cut::Whole,
               option | (skipsVectors_ ? kernels::kValuesOnly : 0), u, v, band);
}

Region OrthogonalSteps::decomposeSymmetric(const Region& a, const Region& vectors) {
  const Index size = a.rows;
  const Region band = allocateBand(size);
  const Region work = program_.allocate(size, kernels::kTridiagonalVectors + kSymmetricTiles);
  program_.fill(work.columnRange(0, kernels::kTridiagonalVectors), kernels::kFillZero);
  int tiles = 0;
  for (Index k = 0; k < size; ++k) {
    program_.add(kernels::reduceSymmetricColumn, Cut::Whole, tiles, a.from(k, k), work.from(k, 0),
                 bandElements(band, 2 * k, 2));
    const Index rest = size - k - 1;
    if (rest == 0) break;
    const Index width = std::max<Index>(kUnitElements / 2 / rest, rest / kSymmetricTiles + 1);
    tiles = static_cast<int>((rest + width - 1) / width);
    program_.addTiled(kernels::updateSymmetric, rest, width, static_cast<int>(width),
                      a.from(k + 1, k + 1), work.from(k + 1, 0));
  }
  if (!skipsVectors_) formBorderedQ(a, vectors);
  diagonalize(band, vectors, LinalgProgram::kNone, 0);
  return band;
}

void OrthogonalSteps::reduceToHessenberg(const Region& h, const Region& q, const Region& work) {
  const Index size = h.rows;
  program_.fill(work, kernels::kFillZero);
  for (Index k = 0; k < size - 2; ++k) {
    const Region column = h.part(k + 1, k, size - k - 1, 1);
    const Region reflector = work.part(k + 1, k, column.rows, 1);
    const Region product = work.columnRange(size - 1, 1);
    const Region right = h.from(0, k + 1);
    program_.copy(reflector, column);
    program_.fill(column, kernels::kFillZero);
    program_.add(kernels::makeReflector, Cut::Whole, 0, reflector, column.rowRange(0, 1));
    reflect(reflector, right.from(k + 1, 0), true);
    program_.multiply(product, kernels::kProductSet, right, reflector);
    program_.multiply(right, kernels::kProductSubtract, product, reflector.transposed());
  }
  if (q.rows > 0) formBorderedQ(work, q);
}

Region OrthogonalSteps::decomposeSingular(const Region& a, const Region& u, const Region& v) {
  const Index size = a.rows;
  const Region band = allocateBand(size);
  // Until U is formed, it holds the reflectors of the rows.
  program_.fill(u, kernels::kFillZero);
  for (Index k = 0; k < size; ++k) {
    const Index rest = size - k - 1;
    const Region column = a.part(k, k, rest + 1, 1);
    program_.add(kernels::makeReflector, Cut::Whole, 0, column, bandElements(band, 2 * k, 1));
    reflect(column, a.from(k, k + 1), true);
    const Region row = u.part(k + 1, k, rest, 1);
    const Region trailing = a.from(k + 1, k + 1);
    const Region product = v.part(0, 0, rest, 1);
    program_.copy(row, a.from(k, k + 1).transposed());
    program_.add(kernels::makeReflector, Cut::Whole, 0, row, bandElements(band, 2 * k + 1, 1));
    program_.multiply(product, kernels::kProductSet, trailing, row);
    program_.multiply(trailing, kernels::kProductSubtract, product, row.transposed());
  }
  if (!skipsVectors_) {
    program_.fill(a, kernels::kFillZeroAbove);
    formBorderedQ(u, v);
    formQ(a, u);
  }
  diagonalize(band, u, v, kernels::kBidiagonal);
  return band;
}

}  // namespace lazuli::cpu
