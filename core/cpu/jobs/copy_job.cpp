// A copy from one strided layout to another, in two-dimensional tiles.
#include "core/cpu/job.h"
#include "core/kernels/layout/tile.h"
#include "core/kernels/layout/walk.h"

namespace lazuli::cpu {
namespace {

// Merges the axes that continue each other on both sides, and leaves at least two.
void simplify(Layout& from, Layout& to) {
  for (int axis = to.rank() - 1; axis >= 0; --axis) {
    const auto continues = [&](const Layout& layout) {
      return axis + 1 < to.rank() &&
             layout.strides[axis] == layout.strides[axis + 1] * layout.shape[axis + 1];
    };
    const bool merges = continues(from) && continues(to);
    if (!merges && to.shape[axis] != 1) continue;
    for (Layout* layout : {&from, &to}) {
      if (merges) layout->shape[axis + 1] = layout->shape[axis + 1] * layout->shape[axis];
      layout->shape.erase(axis);
      layout->strides.erase(axis);
    }
  }
  for (Layout* layout : {&from, &to}) {
    while (layout->rank() < 2) {
      layout->shape.insert(0, 1);
      layout->strides.insert(0, 0);
    }
  }
}

class CopyJob final : public Job {
 public:
  CopyJob(const Access& source, BufferId target, Layout to)
      : source_(source.buffer), target_(target), width_(bytesOf(source.dtype)) {
    Layout from = source.layout;
    simplify(from, to);
    // A tile's columns run along the target. Its rows run along the source, where that differs.
    const int columnAxis = to.rank() - 1;
    const int unitAxis = from.strides.indexOf(1);
    const bool transposes = unitAxis >= 0 && std::abs(from.strides[columnAxis].value()) > 1;
    const int rowAxis = transposes ? unitAxis : columnAxis - 1;
    const auto strides = [&](const Layout& layout) {
      return kernels::TileStrides{static_cast<Index>(layout.strides[rowAxis].value()),
                                  static_cast<Index>(layout.strides[columnAxis].value())};
    };
    fromStrides_ = strides(from);
    toStrides_ = strides(to);
    const int64_t rows = to.shape[rowAxis].value();
    const int64_t columns = to.shape[columnAxis].value();
    columns_ = {columns,
                std::min(columns, kUnitElements / (transposes ? std::min<int64_t>(rows, 256) : 1))};
    rows_ = {rows, kUnitElements / columns_.size};
    cost = static_cast<double>(countOf(to.shape));
    for (Layout* layout : {&from, &to}) layout->shape[rowAxis] = layout->shape[columnAxis] = 1;
    planes_ = {countOf(to.shape), ceilDiv(kUnitElements, rows * columns)};
    fromPlanes_ = kernels::Walk(from);
    toPlanes_ = kernels::Walk(to);
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return planes_.count() * rows_.count() * columns_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const int64_t column = unit % columns_.count();
    const int64_t row = unit / columns_.count() % rows_.count();
    const int64_t planes = unit / columns_.count() / rows_.count();
    for (int64_t plane = planes_.first(planes); plane < planes_.last(planes); ++plane) {
      const auto corner = [&](BufferId buffer, const kernels::Walk& walk,
                              kernels::TileStrides strides) {
        const int64_t offset = walk.locate(plane).offset + rows_.first(row) * strides.row +
                               columns_.first(column) * strides.column;
        return offsetBy(memory.buffers[buffer], offset * width_);
      };
      kernels::copyTile(corner(target_, toPlanes_, toStrides_), toStrides_,
                        corner(source_, fromPlanes_, fromStrides_), fromStrides_, rows_.length(row),
                        columns_.length(column), width_);
    }
  }

 private:
  BufferId source_;
  BufferId target_;
  int width_;
  kernels::Walk fromPlanes_;
  kernels::Walk toPlanes_;
  kernels::TileStrides fromStrides_{};
  kernels::TileStrides toStrides_{};
  Pieces planes_;
  Pieces rows_;
  Pieces columns_;
};

}  // namespace

std::unique_ptr<Job> makeCopyJob(const Access& from, BufferId to, const Layout& place) {
  return std::make_unique<CopyJob>(from, to, place);
}

}  // namespace lazuli::cpu
