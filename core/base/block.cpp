#include "core/base/block.h"

#include <algorithm>
#include <new>

#include "core/base/counters.h"
#include "core/base/error.h"
#include "core/base/storage.h"

namespace lazuli {

Block::Block(int64_t bytes) {
  if (bytes + kAlignment + kSlack < Storage::heapLimit()) {
    Storage::makeRoom(bytes);
    do {
      allocation_ = static_cast<std::byte*>(::operator new(paddedSize(bytes), std::nothrow));
    } while (allocation_ == nullptr && Storage::evictOldest());
  }
  if (allocation_ == nullptr) {
    fail(ErrorCode::OutOfMemory,
         "cannot allocate {} bytes ({} MiB): {} MiB are in use, and the heap may grow to {} MiB",
         bytes, bytes >> 20, counters.liveBytes >> 20, Storage::heapLimit() >> 20);
  }
  bytes_ = static_cast<size_t>(bytes);
  counters.liveBytes += bytes;
  counters.peakBytes = std::max(counters.peakBytes, counters.liveBytes);
}

Block::~Block() {
  if (allocation_ == nullptr) return;
  counters.liveBytes -= static_cast<int64_t>(bytes_);
  ::operator delete(allocation_, paddedSize(bytes_));
}

}  // namespace lazuli
