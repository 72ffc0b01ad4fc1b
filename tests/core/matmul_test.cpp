// The tiny, vector and blocked products, with partial tiles in every direction.
#include "core/ops/matmul.h"

#include "tests/core/support.h"

namespace lazuli::test {
namespace {

using MatMul = KernelTest;

TEST_F(MatMul, MatchesPlainLoops) {
  const std::array<int, 3> sizes[] = {{1, 1, 1},    {3, 3, 3},    {2, 0, 3},    {1, 67, 35},
                                      {35, 67, 1},  {1, 2051, 5}, {5, 2051, 1}, {13, 17, 19},
                                      {5, 1031, 9}, {261, 5, 9},  {3, 9, 531}};
  const std::pair<DType, DType> dtypes[] = {{DType::F32, DType::F32},   {DType::F64, DType::F64},
                                            {DType::I32, DType::I32},   {DType::U64, DType::U64},
                                            {DType::U128, DType::U128}, {DType::I8, DType::I32},
                                            {DType::U8, DType::I32},    {DType::F16, DType::F32}};
  for (const auto& [m, k, n] : sizes) {
    const Numbers a = wholeNumbers(m * k, 9);
    const Numbers b = wholeNumbers(k * n, 9);
    Numbers expected(m * n, 1);
    for (int at = 0; at < m * n; ++at) {
      for (int p = 0; p < k; ++p) expected[at] += a[at / n * k + p] * b[p * n + at % n];
    }
    for (const auto& [dtype, result] : dtypes) {
      SCOPED_TRACE(formatText("{} [{}, {}, {}]", dtype, m, k, n));
      const Value x = tensorOf(a, {m, k}, dtype);
      const Value y = tensorOf(b, {k, n}, dtype);
      for (const auto& [left, right] :
           {std::pair{x, y}, {columnMajor(x), columnMajor(y)}, {x, packed(y)}}) {
        EXPECT_EQ(numbersOf(ops::add(ops::matmul(left, right, result), 1.0)), expected);
      }
    }
  }
}

}  // namespace
}  // namespace lazuli::test
