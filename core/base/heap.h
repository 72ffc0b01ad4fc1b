// The allocator of a memory that can grow only at its end, as WebAssembly's does.
//
//   | lasting | objects: nodes, plans ... | blocks: tensor data and scratch ... | room to grow
//
// An object never moves, and one that outlived the blocks around it would cut free memory in two.
// So objects keep to the lowest addresses that are free, and blocks, which can move, lie above
// them. Blocks slide up when the objects need more room, and slide together when a new one fits no
// gap.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace lazuli {

class Heap {
 public:
  // Every allocation is aligned to this, and has half of it as a header.
  static constexpr size_t kGrain = 4 * sizeof(size_t);

  struct Hooks {
    // Extends the memory by at least `bytes`, and returns its new end, or `end` if it cannot.
    std::byte* (*grow)(std::byte* end, size_t bytes);
    // Copies a block and tells its owner. The two places may overlap. This must not allocate.
    void (*move)(std::byte* from, std::byte* to);
  };

  // No block moves while one of these lives.
  class Hold {
   public:
    explicit Hold(Heap& heap) : heap_(heap) { ++heap_.holds_; }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { --heap_.holds_; }

   private:
    Heap& heap_;
  };

  // The objects made while one of these lives may never be freed, and so go below all others.
  class Lasting {
   public:
    explicit Lasting(Heap& heap, bool applies = true) : heap_(heap), count_(applies ? 1 : 0) {
      heap_.lastings_ += count_;
    }
    Lasting(const Lasting&) = delete;
    Lasting& operator=(const Lasting&) = delete;
    ~Lasting() { heap_.lastings_ -= count_; }

   private:
    Heap& heap_;
    int count_;
  };

  // A result often outlives its graph. So beside a large graph it goes among the lasting objects,
  // for as long as that leaves them half of their room.
  Lasting forResult() {
    return Lasting(*this,
                   objectBytes_ > offsetOf(limit_) / 64 && freeAmongLasting_ > kLastingBytes / 2);
  }

  // The addresses are multiples of the grain, and at least 1 MiB apart.
  void open(std::byte* begin, std::byte* end, const Hooks& hooks);
  bool isOpen() const { return begin_ != nullptr; }
  // The memory will not grow past this.
  void setLimit(const std::byte* limit) { limit_ = limit; }
  const std::byte* limit() const { return limit_; }
  const std::byte* end() const { return reinterpret_cast<std::byte*>(end_) + kHeader; }

  // These give null if there is no room. Making an object may move blocks.
  void* allocateObject(size_t bytes);
  void* allocateObject(size_t bytes, size_t alignment);
  std::byte* allocateBlock(size_t bytes);
  void free(void* allocation);
  // At least what was asked for.
  static size_t capacityOf(void* allocation);
  // Joins all the free memory that lies above the highest object.
  void compact();
  // How many times a block has moved.
  uint64_t moves() const { return moves_; }
  // How far up there may be objects. It is nearly exact after `compact`.
  size_t objectSpan() const { return offsetOf(boundary_); }

  // Whether a new object may as well take this old one's place. It should not if much has been
  // freed further down.
  bool suitsNewObject(const void* place) const { return place < suitableBelow_ && lastings_ == 0; }

 private:
  struct Chunk;
  enum class Use : uint8_t { Free, Object, Block };

  static constexpr size_t kHeader = kGrain / 2;
  // Free chunks are listed by zone, and then by size. The zones are the lasting objects', bands of
  // the other objects' at addresses that double, and the blocks'.
  static constexpr size_t kLastingBytes = 512 << 10;
  static constexpr size_t kFirstBandBytes = 2 << 20;
  static constexpr int kLastingZone = 0;
  static constexpr int kBlockZone = 13;
  static constexpr int kBins = 64;

  size_t offsetOf(const void* address) const {
    return static_cast<const std::byte*>(address) - reinterpret_cast<std::byte*>(begin_);
  }
  int zoneOf(const Chunk* chunk) const;
  size_t& freeBytesIn(int zone);
  void list(Chunk* chunk);
  void unlist(Chunk* chunk);
  Chunk* findIn(int zone, size_t size) const;
  Chunk* findAmongObjects(size_t size) const;
  void claim(Chunk* chunk, size_t size, Use use);
  void release(Chunk* chunk);
  Chunk* takeObject(size_t size);

  size_t roomForBlocks() const { return freeAmongBlocks_ + (limit_ - end()); }
  bool extend(size_t bytes);
  Chunk* moveBlock(Chunk* from, Chunk* to);
  void setBoundary(Chunk* boundary);
  void lowerBoundary();
  void raiseBoundary(size_t bytes);
  void makeRoomForObjects(size_t bytes);

  Hooks hooks_{};
  Chunk* begin_ = nullptr;
  Chunk* boundary_ = nullptr;  // from here up there are no objects
  Chunk* end_ = nullptr;       // an empty chunk that is never free
  const std::byte* limit_ = nullptr;
  const void* suitableBelow_ = nullptr;
  size_t objectBytes_ = 0;
  size_t freeAmongLasting_ = 0;
  size_t freeAmongObjects_ = 0;
  size_t freeAmongBlocks_ = 0;
  uint64_t moves_ = 0;
  int holds_ = 0;
  int lastings_ = 0;
  std::atomic_flag isLocked_;
  uint64_t usedBins_[kBlockZone + 1]{};
  Chunk* bins_[kBlockZone + 1][kBins]{};
};

// In WebAssembly, all memory comes from this. A native build leaves it closed, so that sanitizers
// see each allocation.
inline constinit Heap engineHeap;

}  // namespace lazuli
