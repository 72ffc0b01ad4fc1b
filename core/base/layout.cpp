#include "core/base/layout.h"

#include <algorithm>

#include "core/base/error.h"

namespace lazuli {

Dim sizeOf(const Shape& shape) {
  Dim size = shape.empty() ? 1 : shape[0];
  for (int axis = 1; axis < shape.size(); ++axis) size = size * shape[axis];
  return size;
}

bool anySymbolic(const Dims& dims) {
  bool found = false;
  for (const Dim dim : dims) found |= dim.isSymbolic();
  return found;
}

void checkShape(const Shape& shape) {
  if (shape.size() > kMaxRank) {
    fail(ErrorCode::LimitExceeded, "rank {} is above the limit of {}", shape.size(), kMaxRank);
  }
  double count = 1;
  for (const Dim axis : shape) {
    if (axis.isSymbolic()) continue;
    if (axis.value() < 0) fail(ErrorCode::InvalidArgument, "shape {} has a negative size", shape);
    if (axis.value() > kMaxElements) {
      fail(ErrorCode::LimitExceeded, "shape {} has an axis of 2^31 or more", shape);
    }
    count *= static_cast<double>(std::max<int64_t>(axis.value(), 1));
  }
  if (count >= 0x1p53)
    fail(ErrorCode::LimitExceeded, "shape {} spans 2^53 or more elements", shape);
}

void checkStorable(const Shape& shape) {
  checkShape(shape);
  if (sizeOf(shape).value() > kMaxElements) {
    fail(ErrorCode::LimitExceeded, "cannot store shape {}: it has 2^31 or more elements", shape);
  }
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  Dim* aligned = result.end() - shorter.size();
  for (int axis = 0; axis < shorter.size(); ++axis) {
    if (aligned[axis] == 1) aligned[axis] = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != aligned[axis]) {
      fail(ErrorCode::CannotBroadcast, "shapes {} and {} do not broadcast", a, b);
    }
  }
  return result;
}

Dims permute(const Dims& dims, const Axes& order) {
  Dims result;
  for (const int axis : order) result.push_back(dims[axis]);
  return result;
}

Layout Layout::rowMajor(const Shape& shape) {
  Layout layout{shape, Dims(shape.size(), 1), 0};
  for (int axis = shape.size() - 1; axis > 0; --axis) {
    layout.strides[axis - 1] = layout.strides[axis] * shape[axis];
  }
  return layout;
}

bool Layout::isContiguous() const {
  if (shape.contains(0)) return true;
  Dim expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected = expected * shape[axis];
  }
  return true;
}

bool Layout::isTransposed() const {
  Layout reversed = *this;
  std::ranges::reverse(reversed.shape);
  std::ranges::reverse(reversed.strides);
  return reversed.isContiguous() && !isContiguous();
}

Layout Layout::permuted(const Axes& order) const {
  return {permute(shape, order), permute(strides, order), offset};
}

Layout Layout::broadcastTo(const Shape& target) const {
  Layout result{target, Dims(target.size(), 0), offset};
  const int added = target.size() - rank();
  for (int axis = 0; axis < rank(); ++axis) {
    if (added >= 0 && shape[axis] == target[added + axis]) {
      result.strides[added + axis] = strides[axis];
    } else if (added < 0 || shape[axis] != 1) {
      fail(ErrorCode::CannotBroadcast, "shape {} does not broadcast to {}", shape, target);
    }
  }
  return result;
}

std::optional<Layout> Layout::reshaped(const Shape& target) const {
  if (target == shape) return *this;
  Layout result = rowMajor(target);
  result.offset = offset;
  if (isContiguous()) return result;
  // From the last axis, take each run of axes with one uniform step, and cover it with new axes.
  int unassigned = target.size();
  for (int axis = rank() - 1; axis >= 0;) {
    if (shape[axis] == 1) {
      --axis;
      continue;
    }
    const Dim step = strides[axis];
    Dim run = 1;
    for (; axis >= 0 && (shape[axis] == 1 || strides[axis] == step * run); --axis) {
      run = run * shape[axis];
    }
    for (Dim covered = 1; covered != run; covered = covered * target[unassigned]) {
      if (--unassigned < 0) return std::nullopt;
      result.strides[unassigned] = step * covered;
    }
  }
  return result;
}

Layout Layout::axes(int first, int last) const {
  return {shape.slice(first, last), strides.slice(first, last), offset};
}

Layout Layout::substitute(const Bindings& bindings) const {
  return {bindings.apply(shape), bindings.apply(strides), offset.substitute(bindings)};
}

}  // namespace lazuli
