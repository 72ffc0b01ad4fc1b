#include "core/cpu/linalg/elimination.h"

namespace lazuli::cpu {
namespace {

constexpr int kLowerFactor = kernels::kUnitDiagonal | kernels::kNegated;

Index halfInLeaves(Index size, Index leaf) { return (size / 2 + leaf - 1) / leaf * leaf; }

void applyPivots(LinalgProgram& program, const Region& pivots, const Region& a) {
  program.add(kernels::swapRows, LinalgProgram::Cut::Columns, 0, a, pivots);
}

}  // namespace

void solveTriangle(LinalgProgram& program, const Region& triangle, int options, const Region& x) {
  const Index size = triangle.rows;
  if (size <= kernels::kTriangleLeaf)
    return program.addTiled(kernels::solveTriangleLeaf, size, 256, options, x, triangle);
  const Index half = halfInLeaves(size, kernels::kTriangleLeaf);
  const Index rest = size - half;
  const bool isUpper = (options & kernels::kUpper) != 0;
  const Index first = isUpper ? rest : 0;
  const Index second = isUpper ? 0 : half;
  const Region solved = x.rowRange(first, half);
  const Region others = x.rowRange(second, rest);
  solveTriangle(program, triangle.part(first, first, half, half), options, solved);
  const bool adds = (options & kernels::kNegated) != 0;
  program.multiply(others, adds ? kernels::kProductAdd : kernels::kProductSubtract,
                   triangle.part(second, first, rest, half), solved);
  solveTriangle(program, triangle.part(second, second, rest, rest), options, others);
}

void factorLu(LinalgProgram& program, const Region& a, const Region& notes, int option) {
  if (a.columns <= kernels::kLuLeaf)
    return program.add(kernels::factorLuLeaf, LinalgProgram::Cut::Whole, option, a, notes);
  const Index half = halfInLeaves(a.columns, kernels::kLuLeaf);
  const Region left = a.columnRange(0, half);
  const Region right = a.from(0, half);
  const Region firstPivots = notes.rowRange(0, half);
  const Region lastPivots = notes.from(half, 0);
  const Region above = right.rowRange(0, half);
  const Region below = left.from(half, 0);
  const Region corner = a.from(half, half);
  factorLu(program, left, firstPivots, option);
  applyPivots(program, firstPivots, right);
  solveTriangle(program, left.rowRange(0, half), kLowerFactor, above);
  program.multiply(corner, kernels::kProductAdd, below, above);
  factorLu(program, corner, lastPivots, option + 2 * static_cast<int>(half));
  applyPivots(program, lastPivots, below);
}

void solveWithLu(LinalgProgram& program, const Region& lu, const Region& pivots, const Region& x) {
  applyPivots(program, pivots, x);
  solveTriangle(program, lu, kLowerFactor, x);
  solveTriangle(program, lu, kernels::kUpper, x);
}

void factorCholesky(LinalgProgram& program, const Region& a, Index first) {
  if (a.rows <= kernels::kTriangleLeaf) {
    return program.add(kernels::factorCholeskyLeaf, LinalgProgram::Cut::Whole,
                       static_cast<int>(first), a);
  }
  const Index half = halfInLeaves(a.rows, kernels::kTriangleLeaf);
  const Region head = a.part(0, 0, half, half);
  const Region above = a.part(0, half, half, a.rows - half);
  const Region corner = a.from(half, half);
  factorCholesky(program, head, first);
  solveTriangle(program, head.transposed(), kernels::kLower, above);
  program.multiply(corner, kernels::kProductSubtractAbove, above.transposed(), above);
  factorCholesky(program, corner, first + half);
}

}  // namespace lazuli::cpu
