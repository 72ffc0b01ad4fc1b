// Solvers and decompositions of the last two axes. Their inputs share one batch shape, and their
// results are f64 whatever the inputs are.
#pragma once

#include "core/graph/primitives/fields.h"
#include "core/graph/primitives/results.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// Inputs: the matrices and, for Solve, LeastSquares and the triangles, the right sides. Determinant
// alone also takes contiguous c128 matrices, and then gives c128.
struct Solver {
  enum class Method : uint8_t {
    Solve,
    Inverse,
    Determinant,
    // The determinant as a row of two, which cannot overflow: a fraction, and an exponent of 2.
    SplitDeterminant,
    Cofactors,
    Cholesky,
    Exponential,
    // These two read only one triangle.
    SolveLower,
    SolveUpper,
    LeastSquares,
  };

  // What Solve, Inverse and LeastSquares refuse.
  enum class Refusal : uint8_t {
    // A pivot that is exactly zero.
    Pivots,
    // Also a matrix that is singular to the precision of its dtype.
    Condition,
    // Like Pivots, in the words of a gradient. For LeastSquares, a cutoff that drops values which
    // are not negligible.
    Gradient,
  };

  Method method;
  Refusal refusal = Refusal::Pivots;
  // The cutoff of LeastSquares, or negative for the default.
  double rcond = -1;
  LAZULI_FIELDS(method, refusal, rcond)
};

// Its results are matrices, each stored transposed, with values as a single row.
struct Decomposition {
  enum class Method : uint8_t {
    Qr,    // Q and R
    Eigh,  // values and vectors
    Svd,   // U, values and V, of a matrix that is not wide
    EighValues,
    SvdValues,
    // These two give c128.
    Eig,  // values and vectors
    EigValues,
    Complement,  // the columns that make the Q of a tall matrix square
  };

  Method method;
  std::vector<ResultType> results;
  LAZULI_FIELDS(method, results)
};

}  // namespace prim

Value makeSolver(const prim::Solver& solver, const Value& a, const Value& b = {});
Value makeDecomposition(prim::Decomposition::Method method, const Value& a);

inline Dim rowsOf(const Shape& shape) { return shape[shape.size() - 2]; }
// A Dim has no minimum. Where symbols hide which side is longer, a lone symbol is taken to be the
// longer, and otherwise the rows. The caller guards that.
bool isWide(const Shape& shape);

}  // namespace lazuli
