#include "core/base/storage.h"

#include <algorithm>

#include "core/base/counters.h"
#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/base/registry.h"

namespace lazuli {

// Resident and unpinned storages, in order of last use.
struct IdleList {
  Storage* oldest = nullptr;
  Storage* newest = nullptr;
  int64_t bytes = 0;
  int64_t count = 0;

  void add(Storage& storage) {
    storage.older_ = newest;
    storage.newer_ = nullptr;
    (newest != nullptr ? newest->newer_ : oldest) = &storage;
    newest = &storage;
    bytes += static_cast<int64_t>(storage.bytes_);
    ++count;
  }

  void remove(Storage& storage) {
    (storage.older_ != nullptr ? storage.older_->newer_ : oldest) = storage.newer_;
    (storage.newer_ != nullptr ? storage.newer_->older_ : newest) = storage.older_;
    bytes -= static_cast<int64_t>(storage.bytes_);
    --count;
  }
};

namespace {

constexpr int64_t kIdleAllowance = int64_t{256} << 20;
// So few that a loop's next result gets memory that is still in the processor's cache.
constexpr int64_t kCheapBytesKept = 512 << 10;
constexpr int64_t kFewestCheapKept = 1;
constexpr int64_t kMostCheapKept = 4096;
// What a patch takes beside its contents, in the engine and the host.
constexpr int64_t kPatchOverhead = 256;

struct Residency {
  StorageHost* host = nullptr;
  int64_t heapLimit = int64_t{4} << 30;
  StorageId nextId = 1;
  IdleList idle;
  IdleList cheap;
  // The most that was ever needed at once, and what was evicted only to be needed again. Both
  // measure the program's working set, which the budget must hold for hot data to stay put.
  int64_t largestDemand = 0;
  int64_t returnedBytes = 0;
  // It doubles when a dropped result is needed after all, and halves after many that were not.
  int64_t cheapKept = kFewestCheapKept;
  int64_t dropsSinceChange = 0;
};

constinit Residency residency;
Registry<Storage> knownStorages;

}  // namespace

Storage::Storage(size_t bytes) : id_(residency.nextId++), bytes_(bytes) {}

Storage::Storage(Block block) : Storage(block.bytes()) { adopt(std::move(block)); }

Storage::~Storage() {
  // A line of successors can be far longer than the stack.
  while (successor_.use_count() == 1) successor_ = std::move(successor_->successor_);
  if (block_) markBusy();
  if (!isKnown_) return;
  knownStorages.remove(id_);
  if ((block_ || isKept) && residency.host != nullptr)
    residency.host->freed(id_, {data(), block_.bytes()});
}

std::shared_ptr<Storage> Storage::withId(StorageId id, size_t bytes) {
  if (Storage* const alive = knownStorages.find(id)) return alive->shared_from_this();
  auto storage = std::make_shared<Storage>(bytes);
  storage->id_ = id;
  storage->introduce();
  return storage;
}

bool Storage::introduce() {
  if (isKnown_) return false;
  knownStorages.add(id_, this);
  return isKnown_ = true;
}

void Storage::fill(Block block) {
  adopt(std::move(block));
  if (isKnown_ && residency.host != nullptr) residency.host->filled(id_);
}

void Storage::adopt(Block block) {
  block_ = std::move(block);
  markIdle();
}

void Storage::markIdle() { (isCheap_ ? residency.cheap : residency.idle).add(*this); }
void Storage::markBusy() { (isCheap_ ? residency.cheap : residency.idle).remove(*this); }

void Storage::markAsCheap() {
  if (static_cast<int64_t>(bytes_) < kSmallestPatched || residency.host == nullptr) return;
  markBusy();
  isCheap_ = true;
  markIdle();
}

bool Storage::isWorthPatching(int64_t patchBytes) const {
  const auto bytes = static_cast<int64_t>(bytes_);
  // Once the patches add up to a copy, it is time for one: an old version pins all that follow it.
  return isKnown_ && !wasRebuilt_ && bytes >= kSmallestPatched && patchBytes <= bytes / 4 &&
         patchBytes_ + patchBytes + kPatchOverhead <= bytes;
}

std::shared_ptr<Storage> Storage::yieldToSuccessor(const Block& patch, size_t patchBytes) {
  auto successor = std::make_shared<Storage>(bytes_);
  successor->introduce();
  successor->patchBytes_ = patchBytes_ + static_cast<int64_t>(patchBytes) + kPatchOverhead;
  if (!residency.host->overwritten(id_, successor->id_, {patch.data(), patchBytes})) return {};
  successor->adopt(std::move(block_));
  isCheap_ = false;
  return successor_ = std::move(successor);
}

void Storage::configure(StorageHost* host, int64_t heapLimit) {
  residency.host = host;
  residency.heapLimit = heapLimit;
  residency.largestDemand = residency.returnedBytes = 0;
}

int64_t Storage::heapLimit() { return residency.heapLimit; }

void Storage::makeRoom(int64_t bytes) {
  while (residency.cheap.count > residency.cheapKept && residency.cheap.bytes > kCheapBytesKept)
    dropOldest();
  const int64_t demand = counters.liveBytes - residency.idle.bytes - residency.cheap.bytes + bytes;
  residency.largestDemand = std::max(residency.largestDemand, demand);
  const int64_t budget =
      std::min(kIdleAllowance + residency.largestDemand + residency.returnedBytes,
               residency.heapLimit / 4 * 3);
  while (counters.liveBytes + bytes > budget && evictOldest()) {
  }
}

bool Storage::dropOldest() {
  Storage& storage = *residency.cheap.oldest;
  storage.markBusy();
  storage.isCheap_ = false;
  if (!storage.isKnown_ || !residency.host->drop(storage.id_)) {
    storage.markIdle();
    return false;
  }
  storage.block_ = Block();
  if (++residency.dropsSinceChange > 1024 + 2 * residency.cheapKept) {
    residency.cheapKept = std::max(residency.cheapKept / 2, kFewestCheapKept);
    residency.dropsSinceChange = 0;
  }
  return true;
}

bool Storage::evictOldest() {
  if (residency.host == nullptr) return false;
  // The newest cheap results are likely to be a loop's state, and older data to be garbage.
  const bool dropsFirst = residency.cheap.bytes > residency.idle.bytes;
  while (dropsFirst && residency.cheap.count > 0) {
    if (dropOldest()) return true;
  }
  for (;;) {
    for (Storage* storage = residency.idle.oldest; storage != nullptr; storage = storage->newer_) {
      if (!storage->isKnown_) continue;
      if (!residency.host->save(storage->id_, {storage->data(), storage->bytes_})) continue;
      storage->markBusy();
      storage->block_ = Block();
      return true;
    }
    if (residency.cheap.count == 0) return false;
    if (dropOldest()) return true;
  }
}

void Storage::compactHeap() {
  try {
    knownStorages.settle();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it stays where it is
  }
  if (residency.host != nullptr) residency.host->tidy();
  if (engineHeap.isOpen()) engineHeap.compact();
}

void Storage::restore() {
  Block block(static_cast<int64_t>(bytes_));
  const StorageHost::Restored how = residency.host->restore(id_, {block.data(), bytes_});
  if (how == StorageHost::Restored::No) {
    residency.cheapKept = std::min(2 * residency.cheapKept + 2, kMostCheapKept);
    residency.dropsSinceChange = 0;
    fail(ErrorCode::OutOfMemory, "the runtime had no room to keep a tensor of {} bytes", bytes_);
  }
  wasRebuilt_ |= how == StorageHost::Restored::FromPatches;
  if (how == StorageHost::Restored::FromCopy)
    residency.returnedBytes += static_cast<int64_t>(bytes_);
  block_ = std::move(block);
  successor_ = nullptr;
}

void refuseKeptData() {
  fail(ErrorCode::InvalidArgument,
       "this needs a DeviceTensor, which only asynchronous calls can use; await its read() or "
       "materializeAsync()");
}

Pin::Pin(std::shared_ptr<Storage> storage, bool mayBeKept) : storage_(std::move(storage)) {
  Storage& pinned = *storage_;
  if (pinned.isKept && !mayBeKept) refuseKeptData();
  if (!pinned.block_) {
    pinned.restore();
  } else if (pinned.pins_ == 0) {
    pinned.markBusy();
  }
  ++pinned.pins_;
}

Pin::~Pin() {
  if (storage_ != nullptr && --storage_->pins_ == 0 && storage_->block_) storage_->markIdle();
}

}  // namespace lazuli
