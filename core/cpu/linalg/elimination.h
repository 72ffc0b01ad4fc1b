// LU, Cholesky and triangular solves. Each halves its matrix down to a small leaf, which leaves
// nearly all of the arithmetic in large products.
#pragma once

#include "core/cpu/linalg/linalg_program.h"

namespace lazuli::cpu {

// x = inverse(triangle) x. The options are kernels::TriangleOption.
void solveTriangle(LinalgProgram& program, const Region& triangle, int options, const Region& x);
// In place, with partial pivoting. The option is that of kernels::factorLuLeaf.
void factorLu(LinalgProgram& program, const Region& a, const Region& notes, int option);
void solveWithLu(LinalgProgram& program, const Region& lu, const Region& pivots, const Region& x);
// The upper triangle of `a` becomes U, where U'U = a. `first` is its first row in the whole matrix.
void factorCholesky(LinalgProgram& program, const Region& a, Index first = 0);

}  // namespace lazuli::cpu
