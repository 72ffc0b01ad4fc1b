// A heap over plain memory, in which each allocation is filled with a byte of its own.
#include "core/base/heap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <random>

namespace lazuli::test {
namespace {

class HeapUse : public testing::Test {
 protected:
  static constexpr size_t kMiB = 1 << 20;
  static constexpr size_t kPage = 1 << 16;
  static constexpr size_t kLimit = 32 * kMiB;

  struct Allocation {
    size_t bytes;
    std::byte filling;
    bool isBlock;
  };

  HeapUse() {
    current = this;
    std::byte* const begin =
        memory_.data() + (-reinterpret_cast<uintptr_t>(memory_.data()) & (Heap::kGrain - 1));
    heap->open(begin, begin + 2 * kMiB, {grow, move});
    heap->setLimit(begin + kLimit);
  }

  std::byte* add(void* place, size_t bytes, bool isBlock) {
    if (place == nullptr) return nullptr;
    const auto filling = static_cast<std::byte>(random());
    std::memset(place, static_cast<int>(filling), bytes);
    const auto [entry, isNew] =
        live.emplace(static_cast<std::byte*>(place), Allocation{bytes, filling, isBlock});
    EXPECT_TRUE(isNew);
    EXPECT_LE(entry->first + bytes, heap->end());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(place) % Heap::kGrain, 0U);
    return entry->first;
  }
  std::byte* object(size_t bytes) { return add(heap->allocateObject(bytes), bytes, false); }
  std::byte* block(size_t bytes) {
    std::byte* place = heap->allocateBlock(bytes);
    if (place == nullptr) {
      heap->compact();
      place = heap->allocateBlock(bytes);
    }
    return add(place, bytes, true);
  }

  void drop(std::byte* place) {
    const Allocation allocation = live.extract(place).mapped();
    EXPECT_EQ(place[0], allocation.filling);
    EXPECT_EQ(std::memcmp(place, place + 1, allocation.bytes - 1), 0);
    heap->free(place);
  }
  void dropAll() {
    while (!live.empty()) drop(live.begin()->first);
  }

  // As many of each order of magnitude.
  size_t sizeUpTo(int exponent) { return 1 + random() % (size_t{2} << random() % exponent); }

  // What the live allocations must leave in one piece: all that is above the highest object, less
  // the blocks and a margin.
  size_t promisedRoom() const {
    const std::byte* highest = heap->limit() - kLimit + kMiB / 2;
    size_t taken = kMiB / 2;
    for (const auto& [place, allocation] : live) {
      if (allocation.isBlock) taken += allocation.bytes + 2 * Heap::kGrain;
      if (!allocation.isBlock)
        highest = std::max<const std::byte*>(highest, place + allocation.bytes);
    }
    return std::max<size_t>(heap->limit() - highest, taken) - taken;
  }

  std::unique_ptr<Heap> heap = std::make_unique<Heap>();
  std::map<std::byte*, Allocation> live;
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937 random{1};
  int moves = 0;

 private:
  static std::byte* grow(std::byte* end, size_t bytes) {
    return end + (bytes + kPage - 1) / kPage * kPage;
  }
  static void move(std::byte* from, std::byte* to) {
    auto entry = current->live.extract(from);
    ASSERT_TRUE(entry.mapped().isBlock);
    std::memmove(to, from, entry.mapped().bytes);
    entry.key() = to;
    current->live.insert(std::move(entry));
    ++current->moves;
  }

  static inline HeapUse* current = nullptr;
  std::vector<std::byte> memory_ = std::vector<std::byte>(kLimit + Heap::kGrain);
};

TEST_F(HeapUse, GrowsByWhatItsFreeEndLacks) {
  drop(block(14 * kMiB));
  EXPECT_NE(heap->allocateBlock(20 * kMiB), nullptr);
}

TEST_F(HeapUse, ObjectsMadeBesideABlockDoNotSplitItsRoom) {
  block(14 * kMiB);
  for (int i = 0; i < 3000; ++i) object(1000);
  EXPECT_GT(moves, 0);
  drop(live.rbegin()->first);
  EXPECT_NE(block(27 * kMiB), nullptr);
  dropAll();
}

TEST_F(HeapUse, WhatLastsLiesBelowACrowdOfObjects) {
  for (int i = 0; i < 20'000; ++i) object(1000);
  {
    const Heap::Lasting lasting(*heap);
    ASSERT_NE(heap->allocateObject(100), nullptr);
  }
  dropAll();
  EXPECT_NE(block(30 * kMiB), nullptr);
}

TEST_F(HeapUse, ResultsLeaveRoomForWhatLasts) {
  for (int i = 0; i < 20'000; ++i) {
    const Heap::Lasting low = heap->forResult();
    object(1000);
  }
  {
    const Heap::Lasting lasting(*heap);
    ASSERT_NE(heap->allocateObject(200'000), nullptr);
  }
  dropAll();
  EXPECT_NE(block(30 * kMiB), nullptr);
}

TEST_F(HeapUse, AHighPlaceSuitsOnlyWhileTheLowOnesAreTaken) {
  std::byte* const low = object(4 * kMiB);
  std::byte* high = nullptr;
  for (int i = 0; i < 5000; ++i) high = object(1000);
  EXPECT_TRUE(heap->suitsNewObject(high));
  drop(low);
  EXPECT_FALSE(heap->suitsNewObject(high));
}

TEST_F(HeapUse, MovesNothingWhileItIsHeld) {
  block(4 * kMiB);
  const Heap::Hold hold(*heap);
  for (int i = 0; i < 10; ++i) ASSERT_NE(object(kMiB), nullptr);
  heap->compact();
  EXPECT_EQ(moves, 0);
  dropAll();
}

TEST_F(HeapUse, RefusesWhatCannotFit) {
  for (const size_t bytes : {kLimit, SIZE_MAX / 2, SIZE_MAX - 8, SIZE_MAX}) {
    EXPECT_EQ(heap->allocateObject(bytes), nullptr);
    EXPECT_EQ(heap->allocateObject(bytes, 64), nullptr);
    EXPECT_EQ(heap->allocateBlock(bytes), nullptr);
  }
  EXPECT_NE(block(30 * kMiB), nullptr);
}

TEST_F(HeapUse, KeepsItsContentsAndItsRoomThroughRandomUse) {
  for (int round = 0; round < 60; ++round) {
    const size_t blocksInTen = random() % 11;
    const size_t dropsInTen = 2 + random() % 6;
    for (int step = 0; step < 500; ++step) {
      if (!live.empty() && random() % 10 < dropsInTen) {
        const auto above = live.lower_bound(live.begin()->first + random() % kMiB * (random() % 8));
        drop((above == live.end() || random() % 4 == 0 ? std::prev(live.end()) : above)->first);
      } else if (random() % 10 < blocksInTen) {
        block(sizeUpTo(21));
      } else if (random() % 10 == 0) {
        const size_t alignment = size_t{8} << random() % 8;
        std::byte* const place = add(heap->allocateObject(100, alignment), 100, false);
        ASSERT_EQ(reinterpret_cast<uintptr_t>(place) % alignment, 0U);
      } else {
        std::optional<Heap::Hold> hold;
        if (random() % 20 == 0) hold.emplace(*heap);
        object(sizeUpTo(18));
      }
    }
    if (const size_t room = promisedRoom(); room > 0) {
      std::byte* const whole = block(room);
      ASSERT_NE(whole, nullptr) << "in round " << round;
      drop(whole);
    }
    if (round % 6 == 5) dropAll();
  }
  EXPECT_GT(moves, 100);
  EXPECT_NE(block(kLimit - kMiB), nullptr);
}

}  // namespace
}  // namespace lazuli::test
