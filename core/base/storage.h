// A tensor's data, for which the heap is only a cache.
//
// JavaScript's finalizers do not run during a synchronous loop, but its objects are collected in
// one. So data leaves the heap for the host, where garbage dies, and live data comes back when it
// is next pinned. It leaves in one of three forms:
//
// - as a copy, once idle data passes a budget;
// - as nothing at all, if the host can cheaply compute it again;
// - as a patch over its successor, when an assignment overwrites a part of it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/base/block.h"

namespace lazuli {

// Ids are never reused, so the host cannot confuse new data with old.
using StorageId = int64_t;

// A patch is a list of these, each followed by the `count * runBytes` bytes that it stands for.
struct PatchPiece {
  uint32_t offset;
  uint32_t count;
  int32_t stride;  // modulo 2^32
  uint32_t runBytes;
};

class StorageHost {
 public:
  enum class Restored : uint8_t { No, FromCopy, FromPatches };
  using Bytes = std::span<const std::byte>;

  virtual ~StorageHost() = default;
  // These three return false if the host refuses, and the data then stays in the heap.
  virtual bool save(StorageId id, Bytes data) = 0;
  virtual bool drop(StorageId id) = 0;
  virtual bool overwritten(StorageId id, StorageId successor, Bytes patch) = 0;
  // After a No the call fails, and the host computes what it dropped before it calls again.
  virtual Restored restore(StorageId id, std::span<std::byte> data) = 0;
  // A `cache()` has received its result.
  virtual void filled(StorageId id) = 0;
  // The engine has no more use for this data. The host keeps it if it may.
  virtual void freed(StorageId id, Bytes data) = 0;
  // A block does not fit. The host frees what it can make again, and moves what it can lower.
  virtual void tidy() = 0;
};

class Storage : public std::enable_shared_from_this<Storage> {
 public:
  // Below this many bytes, a copy costs no more than a patch, or than keeping a run to repeat.
  static constexpr int64_t kSmallestPatched = 2048;

  // Without data, as for a cache that has not run.
  explicit Storage(size_t bytes);
  explicit Storage(Block block);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  // The storage that the host knows by this id. If that has died, it is a new one without data.
  static std::shared_ptr<Storage> withId(StorageId id, size_t bytes);
  // Returns false if the host knows of it already. It is told nothing of the others.
  bool introduce();

  StorageId id() const { return id_; }
  size_t bytes() const { return bytes_; }
  bool isResident() const { return static_cast<bool>(block_); }
  int pins() const { return pins_; }
  // Where its data is, until the next allocation.
  std::byte* data() const { return block_.data(); }
  void fill(Block block);

  // Says that it took little to compute, so that it may leave early to make room for the next.
  void markAsCheap();
  bool isCheap() const { return isCheap_; }

  // Whether a patch of this size would cost less than a copy, in time and in memory.
  bool isWorthPatching(int64_t patchBytes) const;
  // Gives its memory to a new storage, which may then be changed where `patch` says. It is
  // pinned, by the caller alone. The result is null if the host refuses.
  std::shared_ptr<Storage> yieldToSuccessor(const Block& patch, size_t patchBytes);

  // Whether it is a `DeviceTensor`'s, which may have no data but on the GPU.
  bool isKept = false;

  static void configure(StorageHost* host, int64_t heapLimit);
  static int64_t heapLimit();
  // Evicts until `bytes` more fit the budget, or nothing idle is left.
  static void makeRoom(int64_t bytes);
  static bool evictOldest();
  static void compactHeap();

 private:
  friend class Pin;
  friend struct IdleList;
  void adopt(Block block);
  void restore();
  void markIdle();
  void markBusy();
  static bool dropOldest();

  StorageId id_;
  Block block_;
  size_t bytes_ = 0;
  int pins_ = 0;
  bool isKnown_ = false;
  bool isCheap_ = false;
  // It was read after it had been overwritten, and so is likely to be again.
  bool wasRebuilt_ = false;
  // What the patches that lead here take.
  int64_t patchBytes_ = 0;
  std::shared_ptr<Storage> successor_;
  Storage* older_ = nullptr;
  Storage* newer_ = nullptr;
};

// For synchronous work that needs kept data. It fails even if that is in the heap, so that a
// program does the same with and without a GPU.
[[noreturn]] void refuseKeptData();

// Keeps a storage's data in the heap for as long as it lives.
class Pin {
 public:
  explicit Pin(std::shared_ptr<Storage> storage, bool mayBeKept = false);
  Pin(Pin&&) noexcept = default;
  Pin& operator=(Pin&&) = delete;
  ~Pin();

  const std::shared_ptr<Storage>& storage() const { return storage_; }
  const Block& block() const { return storage_->block_; }
  std::byte* data() const { return block().data(); }

 private:
  std::shared_ptr<Storage> storage_;
};

}  // namespace lazuli
