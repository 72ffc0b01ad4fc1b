#include "core/base/dim.h"

#include "tests/core/support.h"

namespace lazuli::test {
namespace {

TEST(Dim, EqualPolynomialsAreEqual) {
  const Dim n = Dim::symbol("n");
  const Dim m = Dim::symbol("m");
  EXPECT_EQ((n + m) * (n - m), n * n - m * m);
  EXPECT_EQ((n * 4 + 2).floorDiv(2), n * 2 + 1);
  EXPECT_EQ((n * m * 6).dividedBy(m * 2), n * 3);
  EXPECT_FALSE((n + 1).dividedBy(n));
  EXPECT_FALSE((n - n).isSymbolic());
}

TEST(Dim, DivisionRoundsAsIntegersDo) {
  const Dim n = Dim::symbol("n");
  for (int value = 0; value < 20; ++value) {
    Bindings bindings;
    bindings.bind(n, value);
    for (const int divisor : {1, 2, 3, 7}) {
      const Dim size = n * 3 - 11;
      const double quotient = (value * 3.0 - 11) / divisor;
      EXPECT_EQ(size.floorDiv(divisor).substitute(bindings).value(), std::floor(quotient));
      EXPECT_EQ(size.ceilDiv(divisor).substitute(bindings).value(), std::ceil(quotient));
      EXPECT_EQ(size.mod(divisor).substitute(bindings).value(), (value * 3 - 11 + 42) % divisor);
    }
  }
}

TEST(Dim, OverflowIsAnError) {
  const Dim large = int64_t{1} << 40;
  EXPECT_EQ(codeOf([&] { return large * large; }), ErrorCode::LimitExceeded);
  EXPECT_EQ(codeOf([&] { return Dim::symbol("n") * large * large; }), ErrorCode::LimitExceeded);
}

}  // namespace
}  // namespace lazuli::test
