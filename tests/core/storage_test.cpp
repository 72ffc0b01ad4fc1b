#include "core/base/storage.h"

#include <map>

#include "core/base/counters.h"
#include "tests/core/support.h"

namespace lazuli::test {
namespace {

constexpr int64_t kHeapLimit = 1 << 20;
// Three of these fill the budget, which is three quarters of the heap.
constexpr int64_t kBytes = kHeapLimit / 4;

class Eviction : public testing::Test, private StorageHost {
 protected:
  Eviction() { Storage::configure(this, kHeapLimit); }
  ~Eviction() override { Storage::configure(nullptr, previousLimit_); }

  static std::shared_ptr<Storage> filledWith(int byte) {
    Block block(kBytes);
    std::memset(block.data(), byte, kBytes);
    return std::make_shared<Storage>(std::move(block));
  }
  static int lastByteOf(const std::shared_ptr<Storage>& storage) {
    return static_cast<int>(Pin(storage).data()[kBytes - 1]);
  }

  std::map<StorageId, std::vector<std::byte>> saved;
  bool isHostFull = false;

 private:
  bool save(StorageId id, std::span<const std::byte> data) override {
    if (!isHostFull) saved[id].assign(data.begin(), data.end());
    return !isHostFull;
  }
  void restore(StorageId id, std::span<std::byte> data) override {
    std::ranges::copy(saved.extract(id).mapped(), data.begin());
  }
  void filled(StorageId /*id*/) override {}
  void freed(StorageId id) override { EXPECT_FALSE(saved.contains(id)); }
  void tidy() override {}

  int64_t previousLimit_ = Storage::heapLimit();
};

TEST_F(Eviction, TakesTheLongestIdleAndBringsItBack) {
  const std::shared_ptr<Storage> storages[] = {filledWith(0), filledWith(1), filledWith(2)};
  EXPECT_EQ(lastByteOf(storages[0]), 0);
  const auto fourth = filledWith(3);
  EXPECT_EQ(saved.size(), 1U);
  EXPECT_TRUE(saved.contains(storages[1]->id()));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(lastByteOf(storages[i]), i);
  EXPECT_LE(counters.liveBytes, 3 * kBytes);
}

TEST_F(Eviction, LeavesPinnedData) {
  const auto storage = filledWith(7);
  const Pin pin(storage);
  EXPECT_EQ(lastByteOf(storage), 7);
  EXPECT_FALSE(Storage::evictOldest());
}

TEST_F(Eviction, LeavesDataThatTheHostCannotTake) {
  const auto storage = filledWith(7);
  isHostFull = true;
  EXPECT_FALSE(Storage::evictOldest());
  EXPECT_EQ(lastByteOf(storage), 7);
}

TEST_F(Eviction, ARunRestoresItsArguments) {
  const Value x = tensorOf({1, 2}, {2});
  EXPECT_TRUE(Storage::evictOldest());
  EXPECT_EQ(numbersOf(ops::add(x, x)), (Numbers{2, 4}));
}

TEST_F(Eviction, ABlockBeyondTheLimitFailsAndCountsForNothing) {
  EXPECT_EQ(codeOf([] { return Block(kHeapLimit); }), ErrorCode::OutOfMemory);
  EXPECT_EQ(counters.liveBytes, 0);
}

}  // namespace
}  // namespace lazuli::test
