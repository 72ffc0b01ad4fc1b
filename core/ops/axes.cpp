#include "core/ops/axes.h"

#include "core/base/error.h"

namespace lazuli::ops {
namespace {

int resolveAmong(int64_t axis, int count, const Shape& shape) {
  if (axis < -count || axis >= count) {
    fail(ErrorCode::AxesOutOfBounds, "axis {} is out of range for shape {}", axis, shape);
  }
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

}  // namespace

int resolveAxis(int64_t axis, const Shape& shape) {
  return resolveAmong(axis, shape.size(), shape);
}

int resolveNewAxis(int64_t axis, const Shape& shape) {
  return resolveAmong(axis, shape.size() + 1, shape);
}

Axes resolveAxes(const AxisChoice& axes, const Shape& shape) {
  if (!axes) return firstAxes(shape.size());
  Axes resolved;
  for (const int64_t axis : *axes) {
    const int position = resolveAxis(axis, shape);
    if (resolved.contains(position)) {
      fail(ErrorCode::AxesOutOfBounds, "axes {} repeat an axis of shape {}", *axes, shape);
    }
    resolved.push_back(position);
  }
  return resolved;
}

Axes firstAxes(int count) {
  Axes axes;
  for (int axis = 0; axis < count; ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace lazuli::ops
