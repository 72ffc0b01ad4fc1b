// Linear algebra and Fourier transforms.
#include "bindings/operations.h"
#include "core/ops/checked.h"
#include "core/ops/fft.h"
#include "core/ops/linalg.h"

namespace lazuli::bindings {
namespace {

using namespace ops;

[[gnu::noinline]] Built transformed(Arguments a, bool isInverse, bool isReal) {
  const auto rootDivisions = static_cast<int>(a[3].integer(""));
  return fourier(a[0].value(), {isInverse, isReal, rootDivisions, 0, 0},
                 a[1].integer("the axis", -1),
                 a[2].tag() == Tag::Absent ? std::nullopt : std::optional(a[2].dim("n")));
}

using Method = prim::Solver::Method;
using Factors = prim::Decomposition::Method;

[[gnu::noinline]] Built bySolver(Arguments a, Method method) {
  const Value matrices = a[0].value("the matrix");
  prim::Solver solver{method};
  if (method == Method::LeastSquares && a[2].tag() != Tag::Absent) {
    solver.rcond = a[2].number("rcond");
    if (!(solver.rcond >= 0 && solver.rcond <= 1)) a[2].reject("rcond", "from 0 to 1");
  } else if (method == Method::Solve || method == Method::Inverse) {
    const Argument check = a[method == Method::Solve ? 2 : 1];
    if (check.tag() == Tag::Absent || check.flag("check"))
      solver.refusal = prim::Solver::Refusal::Condition;
  }
  if (method == Method::Solve || method == Method::LeastSquares || method == Method::SolveLower ||
      method == Method::SolveUpper)
    return solveBy(solver, matrices, a[1].value("the right side"));
  return squareFunction(solver, matrices);
}

[[gnu::noinline]] Built factored(Arguments a, Factors method) {
  return decompose(method, a[0].value("the matrix"));
}

// clang-format off
constexpr Operation kLinalgOperations[] = {
    OPERATION("solve", bySolver(a, Method::Solve)),
    OPERATION("inv", bySolver(a, Method::Inverse)),
    OPERATION("det", bySolver(a, Method::Determinant)),
    OPERATION("cholesky", bySolver(a, Method::Cholesky)),
    OPERATION("lstsq", bySolver(a, Method::LeastSquares)),
    OPERATION("qr", factored(a, Factors::Qr)),
    OPERATION("eigh", factored(a, Factors::Eigh)),
    OPERATION("svd", factored(a, Factors::Svd)),
    OPERATION("splitDeterminant", bySolver(a, Method::SplitDeterminant)),
    OPERATION("expm", bySolver(a, Method::Exponential)),
    OPERATION("solveTriangular", bySolver(a, a[2].flag("lower") ? Method::SolveLower : Method::SolveUpper)),
    OPERATION("eig", factored(a, Factors::Eig)),
    OPERATION("eigvals", factored(a, Factors::EigValues)),
    OPERATION("eigvalsh", factored(a, Factors::EighValues)),
    OPERATION("svdvals", factored(a, Factors::SvdValues)),
    OPERATION("complement", factored(a, Factors::Complement)),
    OPERATION("requiringRank", requiring(a[0].value(), Requirement::HasRank, a[1].value())),
    OPERATION("norm", norm(a[0].value(), {a[1].axes(), a[2].flag("keepDims")})),

    OPERATION("fft", transformed(a, false, false)),
    OPERATION("ifft", transformed(a, true, false)),
    OPERATION("rfft", transformed(a, false, true)),
    OPERATION("irfft", transformed(a, true, true)),
};
// clang-format on

}  // namespace

Operations linalgOperations() { return kLinalgOperations; }

}  // namespace lazuli::bindings
