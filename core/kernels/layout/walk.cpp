#include "core/kernels/layout/walk.h"

#include <algorithm>

#include "core/kernels/layout/tile.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {
namespace {

// Cuts a range of positions into tiles of whole rows, with single partial rows at its ends.
template <typename Visit>
LAZULI_INLINE void forEachTile(const Walk& walk, int64_t position, Index count, Visit visit) {
  const int64_t rowLength = walk.inner().size;
  for (Index done = 0; done < count;) {
    const auto [offset, runLength] = walk.locate(position + done);
    const auto columns = static_cast<Index>(std::min<int64_t>(runLength, count - done));
    Index rows = 1;
    TileStrides strides{0, walk.inner().stride};
    if (columns == rowLength && walk.rank() > 1) {
      const Walk::Axis& next = walk.axis(1);
      const int64_t rowsLeft = next.size - (position + done) / rowLength % next.size;
      rows = static_cast<Index>(std::min<int64_t>(rowsLeft, (count - done) / columns));
      strides.row = next.stride;
    }
    visit(done, offset, strides, rows, columns);
    done += rows * columns;
  }
}

}  // namespace

Walk::Walk(const Layout& layout) : offset_(static_cast<Index>(layout.offset.value())) {
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    const int64_t size = layout.shape[axis].value();
    const int64_t stride = layout.strides[axis].value();
    if (size <= 1) continue;
    if (!axes_.empty() && stride == axes_.back().size * axes_.back().stride) {
      axes_.back().size *= size;
    } else {
      axes_.push_back({size, static_cast<Index>(stride)});
    }
  }
  if (axes_.empty()) axes_.push_back({1, 0});
}

void Walk::read(std::byte* to, const std::byte* base, int64_t position, Index count,
                int width) const {
  forEachTile(*this, position, count,
              [&](Index done, Index offset, TileStrides strides, Index rows, Index columns) {
                copyTile(offsetBy(to, int64_t{done} * width), {columns, 1},
                         offsetBy(base, int64_t{offset} * width), strides, rows, columns, width);
              });
}

void Walk::write(std::byte* base, const std::byte* from, int64_t position, Index count,
                 int width) const {
  forEachTile(*this, position, count,
              [&](Index done, Index offset, TileStrides strides, Index rows, Index columns) {
                copyTile(offsetBy(base, int64_t{offset} * width), strides,
                         offsetBy(from, int64_t{done} * width), {columns, 1}, rows, columns, width);
              });
}

void Walk::readOffsets(int32_t* to, int64_t position, Index count) const {
  forEachTile(*this, position, count,
              [&](Index done, Index offset, TileStrides strides, Index rows, Index columns) {
                int32_t* next = to + done;
                for (Index row = 0; row < rows; ++row) {
                  const auto stride = static_cast<uint32_t>(strides.column);
                  auto offsets = simd::laneNumbers<simd::U32>() * stride +
                                 static_cast<uint32_t>(offset + row * strides.row);
                  storeVectors(next, columns, [&](Index) LAZULI_INLINED {
                    return std::exchange(offsets, offsets + 4 * stride);
                  });
                  next += columns;
                }
              });
}

}  // namespace lazuli::kernels
