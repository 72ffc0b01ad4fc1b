// Each decomposition and kind of transform, at sizes that reach its blocks, edges and phases.
#include "core/ops/linalg.h"

#include "core/ops/creation.h"
#include "core/ops/elementwise.h"
#include "core/ops/fft.h"
#include "core/ops/matmul.h"
#include "tests/core/support.h"

namespace lazuli::test {
namespace {

using Method = prim::Solver::Method;
using Factors = prim::Decomposition::Method;

class Linalg : public KernelTest {
 protected:
  static Value noise(const Shape& shape, DType dtype = DType::F64) {
    const Value whole = tensorOf(wholeNumbers(sizeOf(shape).value(), 1000), shape, dtype);
    return materialize(ops::sub(ops::div(whole, 500.0), 1.0));
  }
  static Value product(const Value& a, const Value& b) { return ops::matmul(a, b, std::nullopt); }
  static Value gram(const Value& a) { return product(ops::transposeMatrices(a), a); }
  static double distance(const Value& a, const Value& b) {
    return numbersOf(ops::maxAbs(ops::sub(a, b), {}))[0];
  }
};

TEST_F(Linalg, SolvesAndFactorsSquares) {
  for (const int n : {1, 3, 35, 131}) {
    SCOPED_TRACE(n);
    const Value a = noise({n, n});
    const Value b = noise({n, 3});
    EXPECT_LT(distance(product(a, ops::solveBy({Method::Solve}, a, b)), b), 1e-10);
    const Value positive = materialize(ops::add(gram(a), ops::eye(n, DType::F64)));
    const Value l = ops::squareFunction({Method::Cholesky}, positive);
    EXPECT_LT(distance(gram(ops::transposeMatrices(l)), positive), 1e-12);
    const Values eigen = ops::decompose(Factors::Eigh, positive);
    EXPECT_LT(distance(product(positive, eigen[1]), ops::mul(eigen[1], eigen[0])), 1e-10);
  }
}

TEST_F(Linalg, FactorsAndFitsEveryShape) {
  for (const auto& [m, n] : {std::pair{1, 4}, {4, 1}, {51, 51}, {70, 35}, {35, 70}}) {
    SCOPED_TRACE(formatText("{} by {}", m, n));
    const Value a = noise({2, m, n});
    const Values qr = ops::decompose(Factors::Qr, a);
    EXPECT_LT(distance(product(qr[0], qr[1]), a), 1e-12);
    const Values svd = ops::decompose(Factors::Svd, a);
    EXPECT_LT(distance(product(ops::mul(svd[0], ops::unsqueeze(svd[1], 1)), svd[2]), a), 1e-12);
    const Value b = product(a, noise({n, 9}));
    EXPECT_LT(distance(product(a, ops::solveBy({Method::LeastSquares}, a, b)), b), 1e-11);
  }
}

TEST_F(Linalg, ReportsASingularMatrix) {
  const Value a = tensorOf({1, 2, 2, 4}, {2, 2});
  EXPECT_EQ(numbersOf(ops::squareFunction({Method::Determinant}, a)), Numbers{0});
  EXPECT_EQ(codeOf([&] { materialize(ops::squareFunction({Method::Inverse}, a)); }),
            ErrorCode::SingularMatrix);
}

TEST_F(Linalg, TransformsComeBack) {
  for (const DType dtype : {DType::F32, DType::F64}) {
    for (const bool isReal : {false, true}) {
      for (const int n : {1, 2, 15, 56, 67, 134, isReal ? 70'000 : 3}) {
        SCOPED_TRACE(formatText("{} {}", dtype, n));
        const int rows = n > 1000 ? 1 : 3;
        const Value parts = noise({rows, isReal ? n : 2 * n}, dtype);
        const Value x = isReal ? parts : ops::bitcast(parts, complexDType(dtype));
        const Value spectrum = ops::fourier(x, {false, isReal, 0, 0, 0}, -1, std::nullopt);
        const Value back = ops::fourier(spectrum, {true, isReal, 2, 0, 0}, -1, Dim(n));
        EXPECT_LT(distance(ops::bitcast(back, dtype), parts), dtype == DType::F32 ? 1e-5 : 1e-14);
      }
    }
  }
}

}  // namespace
}  // namespace lazuli::test
