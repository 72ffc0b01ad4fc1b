// Reductions, row groups and scans over the middle one of three axes.
#include "core/ops/reduce.h"

#include "core/ops/ordering.h"
#include "tests/core/support.h"

namespace lazuli::test {
namespace {

using Reduce = KernelTest;

TEST_F(Reduce, MatchesPlainLoops) {
  const std::array<int, 3> shapes[] = {{1, 1, 1},    {1, 70'001, 1}, {301, 5, 1},  {9, 257, 1},
                                       {1, 7001, 3}, {1, 37, 259},   {1, 2, 9001}, {5, 33, 17}};
  const ops::Over middle{ops::Integers{1}, true};
  for (const auto& [outer, length, inner] : shapes) {
    const Numbers numbers = wholeNumbers(outer * length * inner, 100);
    Numbers sums(outer * inner), peaks(sums.size(), -1), places(sums.size()), running, centred;
    const auto laneOf = [&, length = length, inner = inner](int at) {
      return at / (length * inner) * inner + at % inner;
    };
    for (int at = 0; at < std::ssize(numbers); ++at) {
      const int lane = laneOf(at);
      running.push_back(sums[lane] += numbers[at]);
      if (numbers[at] <= peaks[lane]) continue;
      peaks[lane] = numbers[at];
      places[lane] = at / inner % length;
    }
    for (int at = 0; at < std::ssize(numbers); ++at)
      centred.push_back(peaks[laneOf(at)] - numbers[at]);
    for (const DType dtype : {DType::F32, DType::F64, DType::I8, DType::U32, DType::I64}) {
      SCOPED_TRACE(formatText("{} [{}, {}, {}]", dtype, outer, length, inner));
      const Value x = tensorOf(numbers, {outer, length, inner}, dtype);
      EXPECT_EQ(numbersOf(ops::sum(x, middle)), sums);
      EXPECT_EQ(numbersOf(ops::max(columnMajor(x), middle)), peaks);
      EXPECT_EQ(numbersOf(ops::argmax(x, middle)), places);
      EXPECT_EQ(numbersOf(ops::sub(ops::max(x, middle), x)), centred);
      EXPECT_EQ(numbersOf(ops::scan(Opcode::Add, x, 1)), running);
    }
  }
}

}  // namespace
}  // namespace lazuli::test
