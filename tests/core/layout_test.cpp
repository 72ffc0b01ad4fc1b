#include "core/base/layout.h"

#include "tests/core/support.h"

namespace lazuli::test {
namespace {

std::vector<int64_t> positionsOf(const Layout& layout) {
  std::vector<int64_t> positions{layout.offset.value()};
  for (int axis = 0; axis < layout.rank(); ++axis) {
    std::vector<int64_t> next;
    for (const int64_t position : positions) {
      for (int64_t i = 0; i < layout.shape[axis].value(); ++i)
        next.push_back(position + i * layout.strides[axis].value());
    }
    positions = next;
  }
  return positions;
}

TEST(Layout, ReshapingKeepsEveryElementInPlace) {
  const Shape shapes[] = {{24}, {4, 6}, {6, 4}, {2, 3, 4}, {2, 1, 12}, {2, 2, 3, 2, 1}};
  const Layout sources[] = {Layout::rowMajor({2, 3, 4}),
                            {{2, 3, 4}, {30, 10, 1}, 5},
                            {{4, 6}, {1, 4}, 0},
                            {{2, 3, 4}, {0, 0, -1}, 3}};
  int expressible = 0;
  for (const Layout& source : sources) {
    for (const Shape& shape : shapes) {
      const std::optional<Layout> reshaped = source.reshaped(shape);
      if (!reshaped) continue;
      ++expressible;
      EXPECT_EQ(positionsOf(*reshaped), positionsOf(source));
    }
  }
  // All six of the first source, two of the second and fourth, and two of the third.
  EXPECT_EQ(expressible, 12);
}

TEST(Layout, AnAxisOfOneHasNoSayInContiguity) {
  EXPECT_TRUE((Layout{{3, 1}, {1, 99}, 0}.isContiguous()));
  EXPECT_FALSE((Layout{{3, 1}, {1, 3}, 0}.isTransposed()));
  EXPECT_TRUE(Layout::rowMajor({2, 3}).permuted({1, 0}).isTransposed());
}

TEST(Layout, ASymbolNeverBroadcasts) {
  const Dim n = Dim::symbol("n");
  EXPECT_EQ(broadcastShapes({n, 1}, {3}), (Shape{n, 3}));
  EXPECT_EQ(codeOf([&] { broadcastShapes({n}, {3}); }), ErrorCode::CannotBroadcast);
}

}  // namespace
}  // namespace lazuli::test
