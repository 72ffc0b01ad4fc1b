#include "core/base/storage.h"

#include <algorithm>

#include "core/base/counters.h"
#include "core/base/heap.h"

namespace lazuli {
namespace {

constexpr int64_t kIdleAllowance = int64_t{256} << 20;

struct Residency {
  StorageHost* host = nullptr;
  int64_t heapLimit = int64_t{4} << 30;
  StorageId nextId = 1;
  // Resident and unpinned, in order of last use.
  Storage* oldest = nullptr;
  Storage* newest = nullptr;
  int64_t idleBytes = 0;
  // The most that was ever needed at once, and what was evicted only to be needed again. Both
  // measure the program's working set, which the budget must hold for hot data to stay put.
  int64_t largestDemand = 0;
  int64_t returnedBytes = 0;
};

constinit Residency residency;

}  // namespace

Storage::Storage() : id_(residency.nextId++) {}

Storage::Storage(Block block) : Storage() { adopt(std::move(block)); }

Storage::~Storage() {
  if (!block_) return;
  markBusy();
  if (residency.host != nullptr) residency.host->freed(id_);
}

void Storage::fill(Block block) {
  adopt(std::move(block));
  if (residency.host != nullptr) residency.host->filled(id_);
}

void Storage::adopt(Block block) {
  bytes_ = block.bytes();
  block_ = std::move(block);
  markIdle();
}

void Storage::markIdle() {
  older_ = residency.newest;
  newer_ = nullptr;
  (older_ != nullptr ? older_->newer_ : residency.oldest) = this;
  residency.newest = this;
  residency.idleBytes += static_cast<int64_t>(bytes_);
}

void Storage::markBusy() {
  (older_ != nullptr ? older_->newer_ : residency.oldest) = newer_;
  (newer_ != nullptr ? newer_->older_ : residency.newest) = older_;
  residency.idleBytes -= static_cast<int64_t>(bytes_);
}

void Storage::configure(StorageHost* host, int64_t heapLimit) {
  residency.host = host;
  residency.heapLimit = heapLimit;
  residency.largestDemand = residency.returnedBytes = 0;
}

int64_t Storage::heapLimit() { return residency.heapLimit; }

void Storage::makeRoom(int64_t bytes) {
  const int64_t demand = counters.liveBytes - residency.idleBytes + bytes;
  residency.largestDemand = std::max(residency.largestDemand, demand);
  const int64_t budget =
      std::min(kIdleAllowance + residency.largestDemand + residency.returnedBytes,
               residency.heapLimit / 4 * 3);
  while (counters.liveBytes + bytes > budget && evictOldest()) {
  }
}

bool Storage::evictOldest() {
  if (residency.host == nullptr) return false;
  for (Storage* storage = residency.oldest; storage != nullptr; storage = storage->newer_) {
    if (!residency.host->save(storage->id_, {storage->block_.data(), storage->bytes_})) continue;
    storage->markBusy();
    storage->block_ = Block();
    return true;
  }
  return false;
}

void Storage::compactHeap() {
  if (residency.host != nullptr) residency.host->tidy();
  if (engineHeap.isOpen()) engineHeap.compact();
}

Pin::Pin(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {
  Storage& pinned = *storage_;
  if (!pinned.block_) {
    residency.returnedBytes += static_cast<int64_t>(pinned.bytes_);
    pinned.block_ = Block(static_cast<int64_t>(pinned.bytes_));
    residency.host->restore(pinned.id_, {pinned.block_.data(), pinned.bytes_});
  } else if (pinned.pins_ == 0) {
    pinned.markBusy();
  }
  ++pinned.pins_;
}

Pin::~Pin() {
  if (storage_ != nullptr && --storage_->pins_ == 0) storage_->markIdle();
}

}  // namespace lazuli
