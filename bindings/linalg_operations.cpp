// Linear algebra and Fourier transforms.
#include "bindings/operations.h"
#include "core/ops/fft.h"
#include "core/ops/linalg.h"

namespace lazuli::bindings {
namespace {

using namespace ops;

[[gnu::noinline]] Built transformed(Arguments a, bool isInverse, bool isReal) {
  return fourier(a[0].value(), isInverse, isReal, a[1].integer("the axis", -1),
                 a[2].tag() == Tag::Absent ? std::nullopt : std::optional(a[2].dim("n")));
}

[[gnu::noinline]] Built ofMatrices(Arguments a, LinalgRoutine routine) {
  const Value matrices = a[0].value("the matrix");
  if (routine >= LinalgRoutine::Qr) return decompose(routine, matrices);
  LinalgOptions options;
  if (routine == LinalgRoutine::LeastSquares && a[2].tag() != Tag::Absent) {
    options.rcond = a[2].number("rcond");
    if (!(options.rcond >= 0 && options.rcond <= 1)) a[2].reject("rcond", "from 0 to 1");
  } else if (routine <= LinalgRoutine::Inverse) {
    const Argument check = a[routine == LinalgRoutine::Solve ? 2 : 1];
    if (check.tag() == Tag::Absent || check.flag("check")) options.check = LinalgCheck::Condition;
  }
  if (routine == LinalgRoutine::Solve || routine == LinalgRoutine::LeastSquares)
    return solveBy(routine, matrices, a[1].value("the right side"), options);
  return squareFunction(routine, matrices, options);
}

// clang-format off
constexpr Operation kLinalgOperations[] = {
    OPERATION("solve", ofMatrices(a, LinalgRoutine::Solve)),
    OPERATION("inv", ofMatrices(a, LinalgRoutine::Inverse)),
    OPERATION("det", ofMatrices(a, LinalgRoutine::Determinant)),
    OPERATION("cholesky", ofMatrices(a, LinalgRoutine::Cholesky)),
    OPERATION("lstsq", ofMatrices(a, LinalgRoutine::LeastSquares)),
    OPERATION("qr", ofMatrices(a, LinalgRoutine::Qr)),
    OPERATION("eigh", ofMatrices(a, LinalgRoutine::Eigh)),
    OPERATION("svd", ofMatrices(a, LinalgRoutine::Svd)),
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
