#include "core/base/heap.h"

#include <algorithm>
#include <bit>

namespace lazuli {
namespace {

// What is kept free for the objects that are made while blocks are held.
constexpr size_t kHeadroom = 128 << 10;
constexpr size_t kLargestSmallObject = 1024;
// A larger request cannot be met, and rounding it up would overflow.
constexpr size_t kLargestRequest = 0xffff0000;

class SpinLock {
 public:
  explicit SpinLock(std::atomic_flag& flag) : flag_(flag) {
    while (flag_.test_and_set(std::memory_order_acquire)) {
    }
  }
  SpinLock(const SpinLock&) = delete;
  SpinLock& operator=(const SpinLock&) = delete;
  ~SpinLock() { flag_.clear(std::memory_order_release); }

 private:
  std::atomic_flag& flag_;
};

size_t chunkSizeFor(size_t bytes) {
  return (std::min(bytes, kLargestRequest) + Heap::kGrain * 3 / 2 - 1) & -Heap::kGrain;
}

// A bin for each size below 256 bytes, and then two for each power of two.
int binOf(size_t size) {
  if (size < 256) return static_cast<int>(size / 16);
  const int exponent = static_cast<int>(std::bit_width(size)) - 1;
  return 2 * exponent + static_cast<int>(size >> (exponent - 1) & 1);
}

}  // namespace

struct Heap::Chunk {
  size_t sizeBelow;
  size_t sizeAndUse;
  // A chunk that is in use has its contents from here on.
  Chunk* nextInBin;
  Chunk** linkToThis;

  static Chunk* of(void* contents) {
    return reinterpret_cast<Chunk*>(static_cast<std::byte*>(contents) - kHeader);
  }
  std::byte* contents() { return reinterpret_cast<std::byte*>(this) + kHeader; }
  size_t size() const { return sizeAndUse & -kGrain; }
  Use use() const { return static_cast<Use>(sizeAndUse % kGrain); }
  Chunk* plus(size_t bytes) { return of(contents() + bytes); }
  Chunk* minus(size_t bytes) { return of(contents() - bytes); }
  Chunk* above() { return plus(size()); }
  Chunk* below() { return minus(sizeBelow); }

  Chunk* set(size_t size, Use use) {
    sizeAndUse = size | static_cast<size_t>(use);
    plus(size)->sizeBelow = size;
    return this;
  }
};

void Heap::open(std::byte* begin, std::byte* end, const Hooks& hooks) {
  hooks_ = hooks;
  limit_ = end;
  // Nothing merges across the two chunks that fence in the lasting objects.
  begin_ = Chunk::of(begin + kGrain)->set(kGrain, Use::Object);
  Chunk* const fence = begin_->plus(kLastingBytes)->set(kGrain, Use::Object);
  boundary_ = fence->above();
  end_ = Chunk::of(end);
  end_->set(0, Use::Object);
  list(begin_->above()->set(kLastingBytes - kGrain, Use::Free));
  list(boundary_->set(offsetOf(end_) - offsetOf(boundary_), Use::Free));
  raiseBoundary(std::min(2 * kFirstBandBytes, freeAmongBlocks_ / 2));
}

[[gnu::always_inline]] inline int Heap::zoneOf(const Chunk* chunk) const {
  if (chunk >= boundary_) return kBlockZone;
  const size_t offset = offsetOf(chunk);
  if (offset < kLastingBytes) return kLastingZone;
  return 1 + static_cast<int>(std::bit_width(offset / kFirstBandBytes));
}

[[gnu::always_inline]] inline size_t& Heap::freeBytesIn(int zone) {
  if (zone == kLastingZone) return freeAmongLasting_;
  return zone == kBlockZone ? freeAmongBlocks_ : freeAmongObjects_;
}

void Heap::list(Chunk* chunk) {
  const int zone = zoneOf(chunk);
  const int bin = binOf(chunk->size());
  Chunk*& first = bins_[zone][bin];
  chunk->nextInBin = first;
  chunk->linkToThis = &first;
  if (first != nullptr) first->linkToThis = &chunk->nextInBin;
  first = chunk;
  usedBins_[zone] |= uint64_t{1} << bin;
  freeBytesIn(zone) += chunk->size();
  if (chunk->size() >= kHeadroom && zone != kLastingZone && chunk < suitableBelow_)
    suitableBelow_ = std::min<const void*>(suitableBelow_, chunk->plus(kHeadroom));
}

void Heap::unlist(Chunk* chunk) {
  const int zone = zoneOf(chunk);
  const int bin = binOf(chunk->size());
  *chunk->linkToThis = chunk->nextInBin;
  if (chunk->nextInBin != nullptr) chunk->nextInBin->linkToThis = chunk->linkToThis;
  if (bins_[zone][bin] == nullptr) usedBins_[zone] &= ~(uint64_t{1} << bin);
  freeBytesIn(zone) -= chunk->size();
}

Heap::Chunk* Heap::findIn(int zone, size_t size) const {
  // Only the request's own bin can hold chunks that are too small, and it may hold very many.
  constexpr int kTries = 8;
  const int bin = binOf(size);
  Chunk* chunk = bins_[zone][bin];
  for (int tries = 0; chunk != nullptr && tries < kTries; ++tries, chunk = chunk->nextInBin) {
    if (chunk->size() >= size) return chunk;
  }
  const uint64_t larger = usedBins_[zone] >> bin >> 1;
  return larger == 0 ? nullptr : bins_[zone][bin + 1 + std::countr_zero(larger)];
}

Heap::Chunk* Heap::findAmongObjects(size_t size) const {
  const int bin = binOf(size);
  for (int zone = lastings_ > 0 ? kLastingZone : kLastingZone + 1; zone < kBlockZone; ++zone) {
    if (usedBins_[zone] >> bin == 0) continue;
    if (Chunk* const chunk = findIn(zone, size)) return chunk;
  }
  return nullptr;
}

// Takes the lowest `size` bytes of a free chunk.
void Heap::claim(Chunk* chunk, size_t size, Use use) {
  unlist(chunk);
  const size_t rest = chunk->size() - size;
  chunk->set(size, use);
  if (rest > 0) list(chunk->above()->set(rest, Use::Free));
}

// Lists a chunk as free, joined with its free neighbours on the same side of the boundary.
void Heap::release(Chunk* chunk) {
  size_t size = chunk->size();
  if (Chunk* const above = chunk->above(); above->use() == Use::Free && above != boundary_) {
    unlist(above);
    size += above->size();
  }
  if (Chunk* const below = chunk->below(); below->use() == Use::Free && chunk != boundary_) {
    unlist(below);
    size += below->size();
    chunk = below;
  }
  list(chunk->set(size, Use::Free));
}

Heap::Chunk* Heap::takeObject(size_t size) {
  if (freeAmongObjects_ < kHeadroom && holds_ == 0 && roomForBlocks() > 4 * kHeadroom)
    makeRoomForObjects(size);
  Chunk* chunk = findAmongObjects(size);
  if (chunk == nullptr) {
    makeRoomForObjects(size);
    chunk = findAmongObjects(size);
    if (chunk == nullptr) return nullptr;
  }
  claim(chunk, size, Use::Object);
  objectBytes_ += size;
  // A large object may have passed over much room.
  if (size <= kLargestSmallObject)
    suitableBelow_ = std::max<const void*>(suitableBelow_, chunk->above());
  return chunk;
}

void* Heap::allocateObject(size_t bytes) {
  const SpinLock lock(isLocked_);
  Chunk* const chunk = takeObject(chunkSizeFor(bytes));
  return chunk == nullptr ? nullptr : chunk->contents();
}

void* Heap::allocateObject(size_t bytes, size_t alignment) {
  if (alignment > kLargestRequest - std::min(bytes, kLargestRequest)) return nullptr;
  const SpinLock lock(isLocked_);
  Chunk* const chunk = takeObject(chunkSizeFor(bytes + alignment));
  if (chunk == nullptr) return nullptr;
  const size_t skipped = -reinterpret_cast<uintptr_t>(chunk->contents()) & (alignment - 1);
  Chunk* const aligned = chunk->plus(skipped)->set(chunk->size() - skipped, Use::Object);
  objectBytes_ -= skipped;
  if (skipped > 0) release(chunk->set(skipped, Use::Object));
  return aligned->contents();
}

std::byte* Heap::allocateBlock(size_t bytes) {
  const SpinLock lock(isLocked_);
  const size_t size = chunkSizeFor(bytes);
  Chunk* chunk = findIn(kBlockZone, size);
  if (chunk == nullptr) {
    const bool topIsFree = boundary_ != end_ && end_->below()->use() == Use::Free;
    const size_t atTop = topIsFree ? end_->sizeBelow : 0;
    if (atTop >= size || extend(size - atTop)) chunk = end_->below();
  }
  if (chunk != nullptr) {
    claim(chunk, size, Use::Block);
    return chunk->contents();
  }
  // As a last resort it takes a gap among the objects, from the top so that they stay low.
  chunk = findAmongObjects(size);
  if (chunk == nullptr) return nullptr;
  unlist(chunk);
  const size_t rest = chunk->size() - size;
  if (rest > 0) list(chunk->set(rest, Use::Free));
  return chunk->plus(rest)->set(size, Use::Block)->contents();
}

void Heap::free(void* allocation) {
  if (allocation == nullptr) return;
  const SpinLock lock(isLocked_);
  Chunk* const chunk = Chunk::of(allocation);
  if (chunk->use() == Use::Object) objectBytes_ -= chunk->size();
  release(chunk);
}

size_t Heap::capacityOf(void* allocation) { return Chunk::of(allocation)->size() - kHeader; }

void Heap::compact() {
  const SpinLock lock(isLocked_);
  if (holds_ > 0) return;
  lowerBoundary();
  Chunk* packedEnd = boundary_;
  for (Chunk* next = boundary_; next != end_;) {
    Chunk* const chunk = next;
    next = chunk->above();
    if (chunk->use() == Use::Free) {
      unlist(chunk);
    } else {
      packedEnd = chunk == packedEnd ? next : moveBlock(chunk, packedEnd)->above();
    }
  }
  if (packedEnd != end_) list(packedEnd->set(offsetOf(end_) - offsetOf(packedEnd), Use::Free));
  // Or else the next object would move the block that all this is for.
  raiseBoundary(2 * kHeadroom);
}

bool Heap::extend(size_t bytes) {
  if (bytes > static_cast<size_t>(limit_ - end())) return false;
  Chunk* const added = end_;
  end_ = Chunk::of(hooks_.grow(added->contents(), bytes));
  if (end_ == added) return false;
  end_->set(0, Use::Object);
  release(added->set(offsetOf(end_) - offsetOf(added), Use::Object));
  return true;
}

Heap::Chunk* Heap::moveBlock(Chunk* from, Chunk* to) {
  ++moves_;
  const size_t size = from->size();
  hooks_.move(from->contents(), to->contents());
  return to->set(size, Use::Block);
}

// Gives the chunks between the old boundary and the new to the other side. Nothing moves.
void Heap::setBoundary(Chunk* boundary) {
  Chunk* const last = std::max(boundary, boundary_);
  Chunk* unlisted = nullptr;
  for (Chunk* chunk = std::min(boundary, boundary_); chunk != last; chunk = chunk->above()) {
    if (chunk->use() != Use::Free) continue;
    unlist(chunk);
    chunk->set(chunk->size(), Use::Object)->nextInBin = unlisted;
    unlisted = chunk;
  }
  boundary_ = boundary;
  while (Chunk* const chunk = unlisted) {
    unlisted = chunk->nextInBin;
    release(chunk);
  }
}

void Heap::lowerBoundary() {
  Chunk* boundary = boundary_;
  while (boundary->below()->use() != Use::Object) boundary = boundary->below();
  setBoundary(boundary);
}

// Gives the objects `bytes` more, or as many as there are, by sliding up the blocks in the way.
void Heap::raiseBoundary(size_t bytes) {
  bytes = std::min(bytes, roomForBlocks()) & -kGrain;
  if (bytes > freeAmongBlocks_ && !extend(bytes - freeAmongBlocks_)) bytes = freeAmongBlocks_;
  if (bytes == 0) return;
  Chunk* top = boundary_;
  for (size_t wanted = bytes; wanted > 0; top = top->above()) {
    if (top->use() != Use::Free) continue;
    claim(top, std::min(top->size(), wanted), Use::Object);
    wanted -= top->size();
  }
  Chunk* const gained = boundary_;
  boundary_ = top;
  for (Chunk* next = top->below(); next >= gained;) {
    Chunk* const chunk = next;
    next = chunk->below();
    if (chunk->use() == Use::Block) boundary_ = moveBlock(chunk, boundary_->minus(chunk->size()));
  }
  release(gained->set(bytes, Use::Object));
}

void Heap::makeRoomForObjects(size_t bytes) {
  if (holds_ > 0) {
    setBoundary(end_);
  } else {
    lowerBoundary();
  }
  // Their room doubles, so that blocks seldom move.
  const size_t ample = std::min(offsetOf(boundary_), roomForBlocks() / 2);
  raiseBoundary(std::max(ample, std::min(bytes, kLargestRequest - 2 * kHeadroom) + 2 * kHeadroom));
}

}  // namespace lazuli
