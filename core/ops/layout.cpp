#include "core/ops/layout.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/derived_views.h"

namespace lazuli::ops {
namespace {

using Form = Derivation::Form;

// The size that the -1 in `target` stands for, if the two shapes determine one.
std::optional<Dim> inferSize(Shape source, Shape target) {
  target.erase(target.indexOf(-1));
  if (target.contains(0) || target.contains(-1)) return std::nullopt;
  // Cancelling common axes first spares a division by sums such as n + 1.
  for (int axis = target.size() - 1; axis >= 0; --axis) {
    const int match = source.indexOf(target[axis]);
    if (match < 0) continue;
    source.erase(match);
    target.erase(axis);
  }
  const Dim known = sizeOf(target);
  return known.isSymbolic() ? sizeOf(source).dividedBy(known)
                            : sizeOf(source).floorDiv(known.value());
}

Shape resolveShape(const Shape& source, const Shape& requested) {
  Shape target = requested;
  const int unknown = target.indexOf(-1);
  if (unknown >= 0) target[unknown] = 1;
  const bool hasNegative =
      std::ranges::any_of(target, [](Dim size) { return size.isKnownBelow(0); });
  if (hasNegative) {
    fail(ErrorCode::InvalidViewShape, "shape {} may have one -1, and no other negative size",
         requested);
  }
  if (unknown >= 0) target[unknown] = inferSize(source, requested).value_or(-1);
  const Dim excess = sizeOf(target) - sizeOf(source);
  if (target.contains(-1) || (!excess.isSymbolic() && excess != 0)) {
    fail(ErrorCode::InvalidViewShape, "cannot fit the {} elements of shape {} to shape {}",
         sizeOf(source), source, requested);
  }
  return target;
}

Value guardEqual(const Value& x, Dim difference, Guard::Reason reason) {
  return guarded(guarded(x, difference, reason), -difference, reason);
}

}  // namespace

Value view(const Value& x, const Shape& shape) {
  const Shape target = resolveShape(x.shape(), shape);
  const Layout layout = layoutOf(x);
  if (!layout.isContiguous()) {
    fail(ErrorCode::NonContiguousView,
         "shape {} with strides {} is not contiguous; use reshape, which copies if it must",
         layout.shape, layout.strides);
  }
  return reshape(x, target);
}

Value reshape(const Value& x, const Shape& shape) {
  const Shape target = resolveShape(x.shape(), shape);
  checkShape(target);
  const Dim excess = sizeOf(target) - x.size();
  const bool staysView = excess == 0 && layoutOf(x).reshaped(target).has_value();
  const Value source = staysView ? x : asContiguous(x);
  return guardEqual(deriveView(source, *layoutOf(source).reshaped(target), {Form::Reshape}), excess,
                    Guard::Reason::Reshape);
}

Value asContiguous(const Value& x) { return layoutOf(x).isContiguous() ? x : makeCopy(x); }

Value transpose(const Value& x, const AxisChoice& order) {
  if (order && order->size() != x.rank()) {
    fail(ErrorCode::NotEnoughAxes, "axes {} are not a permutation of the {} axes of shape {}",
         *order, x.rank(), x.shape());
  }
  Axes axes = resolveAxes(order, x.shape());
  if (!order) std::ranges::reverse(axes);
  return permuteAxes(x, axes);
}

Value permuteAxes(const Value& x, const Axes& order) {
  return deriveView(x, layoutOf(x).permuted(order), {Form::Permute, order});
}

Value swapAxes(const Value& x, int first, int second) {
  if (first == second) return x;
  Axes order = firstAxes(x.rank());
  std::swap(order[first], order[second]);
  return permuteAxes(x, order);
}

Value broadcast(const Value& x, const Shape& shape) {
  checkShape(shape);
  return deriveView(x, layoutOf(x).broadcastTo(shape), {Form::Broadcast});
}

Value flip(const Value& x, const AxisChoice& axes) {
  Layout layout = layoutOf(x);
  const Axes chosen = resolveAxes(axes, x.shape());
  for (const int axis : chosen) {
    if (layout.shape[axis] == 0) continue;
    layout.offset = layout.offset + (layout.shape[axis] - 1) * layout.strides[axis];
    layout.strides[axis] = -layout.strides[axis];
  }
  return deriveView(x, layout, {Form::Flip, chosen});
}

Value squeeze(const Value& x, const AxisChoice& axes) {
  const Axes chosen = resolveAxes(axes, x.shape());
  Value checked = x;
  Axes kept;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim size = x.shape()[axis];
    if (!chosen.contains(axis) || (!axes && size != 1)) {
      kept.push_back(axis);
    } else if (size.isSymbolic()) {
      checked = guardEqual(checked, size - 1, Guard::Reason::Squeeze);
    } else if (size != 1) {
      fail(ErrorCode::InvalidArgument, "axis {} of shape {} does not have size 1", axis, x.shape());
    }
  }
  return deriveView(checked, layoutOf(x).permuted(kept), {Form::Reshape});
}

Value unsqueeze(const Value& x, int64_t axis) {
  const int at = resolveNewAxis(axis, x.shape());
  Layout layout = layoutOf(x);
  layout.strides.insert(at, at < x.rank() ? layout.strides[at] * layout.shape[at] : 1);
  layout.shape.insert(at, 1);
  return deriveView(x, layout, {Form::Reshape});
}

Value slidingWindow(const Value& x, Dim size, int64_t axis, int64_t step) {
  const int at = resolveAxis(axis, x.shape());
  const Dim room = x.shape()[at] - size;
  if (size.isKnownBelow(0) || room.isKnownBelow(0)) {
    fail(ErrorCode::InvalidArgument, "a window of {} does not fit axis {} of shape {}", size, axis,
         x.shape());
  }
  if (step < 1) fail(ErrorCode::InvalidArgument, "step must be at least 1, got {}", step);
  return guarded(windowsAlong(x, at, room.floorDiv(step) + 1, size, step), room,
                 Guard::Reason::Window);
}

Value windowsAlong(const Value& x, int axis, Dim count, Dim size, int64_t step) {
  Layout layout = layoutOf(x);
  layout.shape.push_back(size);
  layout.strides.push_back(layout.strides[axis]);
  layout.shape[axis] = count;
  if (count != 1) layout.strides[axis] = layout.strides[axis] * step;
  return deriveView(x, layout, {Form::Window, {axis}, step});
}

Value selectElements(const Value& x, const Layout& layout, const Layout& place, bool offsetVaries) {
  // A selection of everything has nowhere to move, and must stay free to fuse.
  const Offset offset{place.offset, offsetVaries && sizeOf(place.shape) != x.size()};
  return deriveView(x, layout, {Form::Select, {}, 0, offset, place.strides});
}

Value selectRun(const Value& x, int axis, Dim start, Dim length, int64_t step) {
  const auto narrow = [&](Layout layout) {
    layout.offset = layout.offset + start * layout.strides[axis];
    layout.shape[axis] = length;
    layout.strides[axis] = layout.strides[axis] * step;
    return layout;
  };
  return selectElements(x, narrow(layoutOf(x)), narrow(Layout::rowMajor(x.shape())));
}

Value diagonal(const Value& x, int first, int second) {
  const auto merge = [&](Layout layout) {
    layout.strides[first] = layout.strides[first] + layout.strides[second];
    layout.shape.erase(second);
    layout.strides.erase(second);
    return layout;
  };
  return selectElements(x, merge(layoutOf(x)), merge(Layout::rowMajor(x.shape())));
}

Value stopGradient(const Value& x) { return alias(x, Form::Stop); }

}  // namespace lazuli::ops
