// A tensor's data, for which the heap is only a cache.
//
// JavaScript's finalizers do not run during a synchronous loop, but its ArrayBuffers are collected
// in one. So, past a budget, the longest-idle data moves out to the host. Garbage dies there, and
// live data comes back when it is next pinned.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/base/block.h"

namespace lazuli {

// Ids are never reused, so the host cannot confuse new data with old.
using StorageId = int64_t;

class StorageHost {
 public:
  virtual ~StorageHost() = default;
  // Returns false if the host cannot take the data, which then stays in the heap.
  virtual bool save(StorageId id, std::span<const std::byte> data) = 0;
  virtual void restore(StorageId id, std::span<std::byte> data) = 0;
  // A `cache()` has received its result.
  virtual void filled(StorageId id) = 0;
  // Data that was in the heap is gone for good.
  virtual void freed(StorageId id) = 0;
  // A block does not fit. The host frees what it can make again, and moves what it can lower.
  virtual void tidy() = 0;
};

class Storage {
 public:
  // Without data, as for a cache that has not run.
  Storage();
  explicit Storage(Block block);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  StorageId id() const { return id_; }
  size_t bytes() const { return bytes_; }
  bool isResident() const { return static_cast<bool>(block_); }
  void fill(Block block);

  // How many runs could have used it on a GPU.
  int64_t gpuRequests = 0;

  static void configure(StorageHost* host, int64_t heapLimit);
  static int64_t heapLimit();
  // Evicts until `bytes` more fit the budget, or nothing idle is left.
  static void makeRoom(int64_t bytes);
  static bool evictOldest();
  static void compactHeap();

 private:
  friend class Pin;
  void adopt(Block block);
  void markIdle();
  void markBusy();

  StorageId id_;
  Block block_;
  size_t bytes_ = 0;
  int pins_ = 0;
  Storage* older_ = nullptr;
  Storage* newer_ = nullptr;
};

// Keeps a storage's data in the heap for as long as it lives.
class Pin {
 public:
  explicit Pin(std::shared_ptr<Storage> storage);
  Pin(Pin&&) noexcept = default;
  Pin& operator=(Pin&&) = delete;
  ~Pin();

  const Block& block() const { return storage_->block_; }
  std::byte* data() const { return block().data(); }

 private:
  std::shared_ptr<Storage> storage_;
};

}  // namespace lazuli
