// Graphs, plans and skeletons.
#include "core/base/counters.h"
#include "core/graph/node.h"
#include "core/graph/order.h"
#include "core/ops/indexing.h"
#include "core/ops/matmul.h"
#include "core/ops/ordering.h"
#include "core/ops/reduce.h"
#include "core/plan/planner.h"
#include "core/runtime/skeleton.h"
#include "tests/core/support.h"

namespace lazuli::test {
namespace {

Plan planOf(const Value& root) { return makePlan(Trace(std::span(&root, 1))); }

TEST(Graph, ADeepChainIsOrderedAndFreedWithoutRecursion) {
  constexpr int kDepth = 500'000;
  {
    Value chain = tensorOf({1}, {});
    for (int i = 0; i < kDepth; ++i) chain = makeMap(Opcode::Neg, DType::F64, {chain.get()});
    EXPECT_EQ(std::ssize(orderGraph(std::span(&chain, 1))), kDepth + 1);
  }
  EXPECT_EQ(counters.liveBytes, 0);
}

TEST(Plan, ALongChainRunsInBoundedGroups) {
  Value chain = tensorOf({0}, {1});
  for (int i = 0; i < 1000; ++i) chain = ops::add(chain, 1.0);
  EXPECT_GT(planOf(chain).steps.size(), 1U);
  EXPECT_EQ(numbersOf(chain), Numbers{1000});
}

TEST(Plan, FusesIntoReductionsAndOntoProducts) {
  const Value x = tensorOf(wholeNumbers(400, 3), {20, 20});
  EXPECT_EQ(planOf(ops::sum(ops::mul(x, ops::transpose(x, {})), {})).steps.size(), 1U);
  EXPECT_EQ(planOf(ops::relu(ops::add(ops::matmul(x, x, {}), x))).steps.size(), 1U);
  EXPECT_EQ(planOf(ops::softmax(x, -1)).steps.size(), 1U);
}

TEST(Plan, ReleasesEachTemporaryAfterItsLastRead) {
  const Value sorted = ops::sort(tensorOf({3, 1, 2}, {3}), 0, false);
  const Plan plan = planOf(ops::add(ops::scan(Opcode::Add, sorted, 0), sorted));
  ASSERT_EQ(plan.steps.size(), 3U);
  EXPECT_TRUE(plan.steps[1].releases.empty());
  EXPECT_EQ(plan.steps[2].releases.size(), 2);
}

TEST(Run, FillsACacheOnceThoughRunsOverlap) {
  const Value cache = makeCache(ops::add(tensorOf({1, 2}, {2}), 1.0));
  lazuli::Run early = lazuli::Run::of(std::span(&cache, 1));
  EXPECT_EQ(numbersOf(cache), (Numbers{2, 3}));
  EXPECT_EQ(numbersOf(early.finish()[0]), (Numbers{2, 3}));
}

TEST(Run, FreesItsScratchWhenItFails) {
  const Value x = tensorOf({1, 5}, {2});
  const int64_t before = counters.liveBytes;
  EXPECT_EQ(
      codeOf([&] { materialize(ops::take(ops::sort(x, 0, true), ops::cast(x, DType::I32), 0)); }),
      ErrorCode::IndexOutOfBounds);
  EXPECT_EQ(counters.liveBytes, before);
}

TEST(Skeleton, RunsAndComposesAtAnySize) {
  const Value slot = makeSlot(DType::F64, {Dim::symbol("n"), 2});
  const Skeleton skeleton({ops::sum(ops::matmul(slot, tensorOf({1, 2, 3, 4}, {2, 2}), {}), {})},
                          {slot});
  for (const int rows : {0, 1, 3, 40}) {
    const Value ones = tensorOf(Numbers(2 * rows, 1), {rows, 2});
    EXPECT_EQ(numbersOf(skeleton.start({ones}).finish()[0]), Numbers{10.0 * rows});
    EXPECT_EQ(numbersOf(skeleton.compose({ones})[0]), Numbers{10.0 * rows});
  }
}

}  // namespace
}  // namespace lazuli::test
