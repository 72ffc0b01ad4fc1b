// The units write plain memory, so under TSan these also check that the pool orders their writes.
#include "core/cpu/executor/thread_pool.h"

#include <gtest/gtest.h>

#include <chrono>

namespace lazuli::cpu {
namespace {

constexpr int kThreads = 4;

struct Tally final : Work {
  explicit Tally(int units) : visits(units) {}

  void run(int64_t unit, int thread) const override {
    ++visits[unit];
    ++byThread.at(thread);
  }

  mutable std::vector<int> visits;
  mutable std::vector<int> byThread = std::vector<int>(kThreads);
};

TEST(ThreadPool, RunsEachUnitOnce) {
  ThreadPool pool;
  for (int round = 0; round < 400; ++round) {
    pool.grow(1 + round / 100);
    const int units = round % 67;
    const Tally tally(units);
    ASSERT_EQ(pool.run(tally, 0, units), units);
    ASSERT_EQ(tally.visits, std::vector<int>(units, 1));
  }
}

TEST(ThreadPool, ResumesWhereADeadlineStoppedIt) {
  constexpr int kUnits = 2000;
  ThreadPool pool;
  pool.grow(kThreads);
  const Tally tally(kUnits);
  for (int64_t next = 0; next < kUnits;) {
    const int64_t reached = pool.run(tally, next, kUnits, now() - 1);
    ASSERT_GT(reached, next);
    next = reached;
  }
  EXPECT_EQ(tally.visits, std::vector<int>(kUnits, 1));
}

// No unit ends until every thread has one, so this hangs unless all the workers wake.
struct Meeting final : Work {
  void run(int64_t /*unit*/, int /*thread*/) const override {
    for (++arrived; arrived < kThreads;) std::this_thread::yield();
  }

  mutable std::atomic<int> arrived = 0;
};

TEST(ThreadPool, WakesWorkersThatHaveGoneToSleep) {
  ThreadPool pool;
  pool.grow(kThreads);
  for (int round = 0; round < 5; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const Meeting meeting;
    EXPECT_EQ(pool.run(meeting, 0, kThreads), kThreads);
  }
}

}  // namespace
}  // namespace lazuli::cpu
