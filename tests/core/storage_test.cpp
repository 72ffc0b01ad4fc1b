#include "core/base/storage.h"

#include <map>
#include <set>

#include "core/base/counters.h"
#include "core/ops/slice.h"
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
    auto storage = std::make_shared<Storage>(std::move(block));
    storage->introduce();
    return storage;
  }
  static int lastByteOf(const std::shared_ptr<Storage>& storage) {
    return static_cast<int>(Pin(storage).data()[kBytes - 1]);
  }

  std::map<StorageId, std::vector<std::byte>> saved;
  std::set<StorageId> dropped;
  size_t patchBytes = 0;
  bool isHostFull = false;

 private:
  bool save(StorageId id, Bytes data) override {
    if (!isHostFull) saved[id].assign(data.begin(), data.end());
    return !isHostFull;
  }
  bool drop(StorageId id) override { return dropped.insert(id).second; }
  bool overwritten(StorageId /*id*/, StorageId /*successor*/, Bytes patch) override {
    patchBytes += patch.size();
    return true;
  }
  Restored restore(StorageId id, std::span<std::byte> data) override {
    if (dropped.contains(id)) return Restored::No;
    std::ranges::copy(saved.extract(id).mapped(), data.begin());
    return Restored::FromCopy;
  }
  void filled(StorageId /*id*/) override {}
  void freed(StorageId id, Bytes /*data*/) override { EXPECT_FALSE(saved.contains(id)); }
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
  x->storage->introduce();
  EXPECT_TRUE(Storage::evictOldest());
  EXPECT_EQ(numbersOf(ops::add(x, x)), (Numbers{2, 4}));
}

TEST_F(Eviction, DropsWhatIsCheapWithoutACopy) {
  const auto storage = filledWith(7);
  storage->markAsCheap();
  EXPECT_TRUE(Storage::evictOldest());
  EXPECT_TRUE(saved.empty());
  EXPECT_EQ(codeOf([&] { return Pin(storage); }), ErrorCode::OutOfMemory);
}

TEST_F(Eviction, AnAssignmentSavesOnlyWhatItOverwrites) {
  Value x = tensorOf(Numbers(1000), {1000});
  x->storage->introduce();
  Numbers expected(1000);
  // The first has a plan, and the others a tape.
  for (int at = 1; at <= 3; ++at) {
    const ops::Range range = ops::Range::single(at);
    x = materialize(ops::withSlice(x, {&range, 1}, static_cast<double>(at)));
    expected[at] = at;
  }
  EXPECT_EQ(numbersOf(x), expected);
  EXPECT_EQ(patchBytes, 3 * (sizeof(PatchPiece) + sizeof(double)));
}

TEST_F(Eviction, ABlockBeyondTheLimitFailsAndCountsForNothing) {
  EXPECT_EQ(codeOf([] { return Block(kHeapLimit); }), ErrorCode::OutOfMemory);
  EXPECT_EQ(counters.liveBytes, 0);
}

}  // namespace
}  // namespace lazuli::test
