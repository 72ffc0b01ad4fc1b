// What an assignment is about to overwrite, saved so that the old version can be rebuilt.
#pragma once

#include "core/base/storage.h"
#include "core/kernels/layout/walk.h"

namespace lazuli::cpu {

class Patch {
 public:
  // What adding `place`, which has `count` elements, takes.
  static int64_t bytesFor(const kernels::Walk& place, int64_t count, int width);

  // Nothing else may allocate while it is being written.
  Patch(int64_t capacity, int width) : block_(capacity), width_(width) {}

  void add(const std::byte* data, const kernels::Walk& place, int64_t count, int64_t offset = 0);
  void addRun(const std::byte* data, int64_t offset, int64_t count);

  // The storage that may now be written, or null if `storage` must stay as it is.
  std::shared_ptr<Storage> applyTo(Storage& storage) const {
    return storage.yieldToSuccessor(block_, used_);
  }

 private:
  // Returns where its bytes go.
  std::byte* addPiece(int64_t offset, int64_t runs, int64_t stride, int64_t runLength);

  Block block_;
  size_t used_ = 0;
  int width_;
};

}  // namespace lazuli::cpu
