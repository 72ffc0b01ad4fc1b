// Sorts and top-k, on each side of the lengths where the method changes.
#include "core/ops/ordering.h"
#include "tests/core/support.h"

namespace lazuli::test {
namespace {

using Sort = KernelTest;

void expectOrdered(int length, int distinct, std::initializer_list<DType> dtypes) {
  const Numbers numbers = wholeNumbers(length, distinct);
  // Negated, so that the ascending order of pairs is the stable descending one.
  std::vector<std::pair<double, int>> pairs;
  for (int i = 0; i < length; ++i) pairs.emplace_back(-numbers[i], i);
  std::sort(pairs.begin(), pairs.end());
  Numbers order, sorted;
  for (const auto& [negated, index] : pairs) {
    order.push_back(index);
    sorted.push_back(-negated);
  }
  for (const DType dtype : dtypes) {
    SCOPED_TRACE(formatText("{} of {}, below {}", length, dtype, distinct));
    const Value x = tensorOf(numbers, {length}, dtype);
    EXPECT_EQ(numbersOf(ops::argsort(x, 0, true)), order);
    EXPECT_EQ(numbersOf(ops::sort(x, 0, false)), Numbers(sorted.rbegin(), sorted.rend()));
    for (const int k : {1, (length + 9) / 10})
      EXPECT_EQ(numbersOf(ops::argtopk(x, k, 0)), Numbers(order.begin(), order.begin() + k));
  }
}

TEST_F(Sort, ShortAxesMatchAStableSort) {
  for (const int length : {1, 3, 17, 21, 33, 65, 257, 4099, 8192, 8193}) {
    for (const int distinct : {1, 5, 1 << 24})
      expectOrdered(length, distinct, {DType::F32, DType::F64, DType::I32, DType::U64});
  }
}

TEST_F(Sort, LongAxesMatchAStableSort) {
  expectOrdered((1 << 18) + 3, 1 << 24, {DType::F32});
  expectOrdered((1 << 18) + 3, 5, {DType::I64});
}

}  // namespace
}  // namespace lazuli::test
