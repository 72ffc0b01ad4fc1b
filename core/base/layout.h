// Shapes, and the strides that place a shape's elements in a flat buffer.
#pragma once

#include <optional>

#include "core/base/dim.h"

namespace lazuli {

using Shape = Dims;
using Axes = SmallVector<int, 4>;
using Integers = SmallVector<int64_t, 4>;

inline constexpr int kMaxRank = 16;
// Bounds each axis, and the element count of anything that is stored.
inline constexpr int64_t kMaxElements = (int64_t{1} << 31) - 1;

Dim sizeOf(const Shape& shape);
bool anySymbolic(const Dims& dims);
// Fails unless the shape may be iterated over. Symbolic axes pass.
void checkShape(const Shape& shape);
// Fails unless a concrete shape may also be stored.
void checkStorable(const Shape& shape);

// NumPy's rule, except that a symbol never counts as 1.
Shape broadcastShapes(const Shape& a, const Shape& b);

Dims permute(const Dims& dims, const Axes& order);

struct Layout {
  Shape shape;
  Dims strides;  // in elements
  Dim offset;

  static Layout rowMajor(const Shape& shape);

  int rank() const { return shape.size(); }
  bool isContiguous() const;
  // Column-major, and not also contiguous.
  bool isTransposed() const;

  Layout permuted(const Axes& order) const;
  Layout broadcastTo(const Shape& target) const;
  // The same elements in the same order under another shape, if strides can express that.
  std::optional<Layout> reshaped(const Shape& target) const;
  // The axes from `first` up to `last`, with the others at position 0.
  Layout axes(int first, int last) const;
  Layout substitute(const Bindings& bindings) const;

  bool operator==(const Layout&) const = default;
};

}  // namespace lazuli
