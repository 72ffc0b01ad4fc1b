// A concrete strided layout, simplified for iterating over it in row-major order.
#pragma once

#include <cstddef>

#include "core/base/arithmetic.h"
#include "core/base/layout.h"

namespace lazuli::kernels {

class Walk {
 public:
  struct Axis {
    int64_t size;
    Index stride;
  };

  Walk() = default;
  // Drops axes of size 1, and merges those that continue each other. At least one axis remains.
  explicit Walk(const Layout& layout);

  int rank() const { return axes_.size(); }
  // Counted from the innermost.
  const Axis& axis(int fromInside) const { return axes_[fromInside]; }
  const Axis& inner() const { return axes_[0]; }

  struct Position {
    Index offset;
    int64_t runLength;  // elements from here to the end of the innermost axis
  };

  Position locate(int64_t position) const {
    const Axis* axis = axes_.data();
    if (rank() == 1)
      return {offset_ + static_cast<Index>(position * axis->stride), axis->size - position};
    int64_t rest = position / axis->size;
    const int64_t along = position - rest * axis->size;
    int64_t offset = offset_ + along * axis->stride;
    for (int i = 1; i + 1 < rank(); rest /= axis[i++].size)
      offset += rest % axis[i].size * axis[i].stride;
    return {static_cast<Index>(offset + rest * axis[rank() - 1].stride), axis->size - along};
  }

  // Copies `count` elements, from `position` on, to contiguous memory.
  void read(std::byte* to, const std::byte* base, int64_t position, Index count, int width) const;
  // The other way.
  void write(std::byte* base, const std::byte* from, int64_t position, Index count,
             int width) const;
  // Writes those elements' offsets instead.
  void readOffsets(int32_t* to, int64_t position, Index count) const;

 private:
  SmallVector<Axis, 3> axes_;
  Index offset_ = 0;
};

}  // namespace lazuli::kernels
