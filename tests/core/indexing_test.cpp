// Gathers and scatters, with windows that reach past each end of the data.
#include "core/ops/indexing.h"

#include "tests/core/support.h"

namespace lazuli::test {
namespace {

using Indexing = KernelTest;

constexpr int kLength = 101;
constexpr int kCount = 517;

TEST_F(Indexing, GatherClampsAndScatterDrops) {
  const ops::WindowSpec spec{{1}, {}, {0}, 1};
  Numbers starts = wholeNumbers(kCount, kLength + 60);
  for (double& start : starts) start -= 40;
  starts[0] = 0x1p63;
  starts[1] = -0x1p63;
  const Value indices = tensorOf(starts, {kCount}, DType::I64);
  for (const int width : {1, 3, 37}) {
    const Numbers data = wholeNumbers(kLength, 100);
    const Numbers updates = wholeNumbers(kCount * width, 100);
    Numbers gathered, replaced = data, peaks = data;
    for (int at = 0; at < kCount * width; ++at) {
      const double start = starts[at / width];
      gathered.push_back(
          data[static_cast<int>(std::clamp<double>(start, 0, kLength - width)) + at % width]);
      if (start + at % width < 0 || start + at % width >= kLength) continue;
      const int target = static_cast<int>(start) + at % width;
      replaced[target] = updates[at];
      peaks[target] = std::max(peaks[target], updates[at]);
    }
    for (const DType dtype : kNumberDTypes) {
      SCOPED_TRACE(formatText("windows of {} {}", width, dtype));
      const Value x = tensorOf(data, {kLength}, dtype);
      const Value windows = tensorOf(updates, {kCount, width}, dtype);
      EXPECT_EQ(numbersOf(ops::gather(x, indices, spec, {width})), gathered);
      EXPECT_EQ(numbersOf(ops::scatter(x, indices, windows, spec, "set")), replaced);
      EXPECT_EQ(numbersOf(ops::scatter(x, indices, columnMajor(windows), spec, "max")), peaks);
    }
  }
}

TEST_F(Indexing, TakeReadsNothingOutside) {
  const Value x = tensorOf({1, 2, 3}, {3});
  EXPECT_EQ(numbersOf(ops::take(x, tensorOf({-3, 2}, {2}, DType::I8), 0)), (Numbers{1, 3}));
  for (const double index : {3.0, -4.0, 0x1p32, 0x1p63, -0x1p63}) {
    EXPECT_EQ(codeOf([&] { materialize(ops::take(x, tensorOf({index}, {1}, DType::I64), 0)); }),
              ErrorCode::IndexOutOfBounds);
  }
}

}  // namespace
}  // namespace lazuli::test
