#include "core/base/block.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "core/base/counters.h"
#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/base/storage.h"

namespace lazuli {
namespace {

// A movable allocation starts with its owner's address.
constexpr size_t kOwnerBytes = Heap::kGrain;

// About the most that stacks and tables take. Objects no higher than this are not to blame.
constexpr int64_t kEngineBytes = 8 << 20;

Block*& ownerAt(std::byte* start) { return *reinterpret_cast<Block**>(start); }

[[noreturn]] void refuse(int64_t bytes, int64_t objectSpan) {
  const std::string graphs =
      objectSpan < std::max(Storage::heapLimit() / 16, kEngineBytes)
          ? ""
          : formatText(
                "; values that are still alive are spread over its first {} MiB, so "
                "dispose those that were made beside a large graph",
                objectSpan >> 20);
  fail(ErrorCode::OutOfMemory,
       "cannot allocate {} bytes ({} MiB): {} MiB are in use, and the heap may grow to {} MiB{}",
       bytes, bytes >> 20, counters.liveBytes >> 20, Storage::heapLimit() >> 20, graphs);
}

}  // namespace

Block::Block(int64_t bytes) : bytes_(static_cast<size_t>(bytes)) {
  if (bytes + kAlignment + kSlack >= Storage::heapLimit()) refuse(bytes, 0);
  Storage::makeRoom(bytes);
  while (!tryToAllocate()) {
    if (Storage::evictOldest()) continue;
    Storage::compactHeap();
    if (!tryToAllocate()) refuse(bytes, static_cast<int64_t>(engineHeap.objectSpan()));
    break;
  }
  counters.liveBytes += bytes;
  counters.peakBytes = std::max(counters.peakBytes, counters.liveBytes);
}

Block& Block::operator=(Block&& other) noexcept {
  std::swap(allocation_, other.allocation_);
  std::swap(bytes_, other.bytes_);
  if (isMovable()) recordOwner();
  if (other.isMovable()) other.recordOwner();
  return *this;
}

Block::~Block() {
  if (allocation_ == nullptr) return;
  counters.liveBytes -= static_cast<int64_t>(bytes_);
  if (isMovable()) {
    engineHeap.free(allocation_ - kOwnerBytes);
  } else {
    ::operator delete(allocation_, paddedSize(bytes_));
  }
}

bool Block::isMovable() const { return !isSmall(bytes_) && engineHeap.isOpen(); }

void Block::recordOwner() { ownerAt(allocation_ - kOwnerBytes) = this; }

bool Block::tryToAllocate() {
  if (!isMovable()) {
    const Heap::Lasting low = engineHeap.forResult();
    allocation_ = static_cast<std::byte*>(::operator new(paddedSize(bytes_), std::nothrow));
  } else if (std::byte* const start = engineHeap.allocateBlock(kOwnerBytes + paddedSize(bytes_))) {
    allocation_ = start + kOwnerBytes;
    recordOwner();
  }
  return allocation_ != nullptr;
}

void Block::move(std::byte* from, std::byte* to) {
  Block& block = *ownerAt(from);
  const std::byte* const old = block.data();
  block.allocation_ = to + kOwnerBytes;
  std::memmove(block.data(), old, block.bytes_);
  block.recordOwner();
}

}  // namespace lazuli
