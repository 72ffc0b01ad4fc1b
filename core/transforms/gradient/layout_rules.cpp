// Gradients of views, and of values assembled from layers.
#include <algorithm>

#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/ops/reduce.h"
#include "core/transforms/gradient/long_sum.h"
#include "core/transforms/gradient/rules.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

// Whether copies of `place` are sure not to overlap, if each starts at least `gap` after the one
// before and the last `spread` after the first. They must fit between two steps of one of its axes.
bool interleave(const Layout& place, Dim gap, Dim spread) {
  const auto isAtLeast = [](Dim a, Dim b) { return (b - a).isKnownBelow(1); };
  Dim span = 1;
  bool fitted = false;
  for (int axis = place.rank() - 1; axis >= 0; --axis) {
    if (place.shape[axis] == 1) continue;
    const Dim stride = place.strides[axis];
    if (!fitted && isAtLeast(gap, span) && isAtLeast(stride, span + spread)) {
      fitted = true;
      span = span + spread;
    }
    if (!isAtLeast(stride, span)) return false;
    span = span + (place.shape[axis] - 1) * stride;
  }
  return fitted || isAtLeast(gap, span);
}

Value windowGradient(const Value& g, const Shape& shape, int axis, int64_t step) {
  const Dim size = g.shape().back();
  if (size.isKnownBelow(step + 1)) {
    Layout place = Layout::rowMajor(shape);
    place.shape = g.shape();
    place.strides.push_back(place.strides[axis]);
    place.strides[axis] = place.strides[axis] * step;
    // With the window's own axis beside the one it slides along, the copy moves long runs.
    Axes order = firstAxes(shape.size());
    order.insert(axis + 1, shape.size());
    return sumOfParts(shape, {{permuteAxes(g, order), place.permuted(order)}});
  }
  Axes order = firstAxes(shape.size());
  order[axis] = shape.size();
  order.insert(0, axis);
  Axes walked = firstAxes(shape.size());
  walked.insert(0, Addressing::kNone);
  const DType wide = lanesOf(g.dtype());
  const Value starts = mul(convert(makeIota(g.shape()[axis]), DType::I64), Dim(step));
  return makeScatter(Opcode::Add, filled(shape, 0, wide),
                     asContiguous(convert(permuteAxes(g, order), wide)), {starts},
                     {walked, {axis}});
}

}  // namespace

Value filled(const Shape& shape, double value, DType dtype) {
  return broadcast(Operand(value).as(dtype), shape);
}

Value sumToShape(const Value& g, const Shape& shape) {
  if (g.shape() == shape) return g;
  const int added = g.rank() - shape.size();
  Integers axes;
  for (int axis = 0; axis < g.rank(); ++axis) {
    if (g.shape()[axis] != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return reshape(axes.empty() ? g : sum(g, {axes}), shape);
}

Value sumOfParts(const Shape& shape, std::vector<Part> parts) {
  LongSum sum;
  for (size_t first = 0, last = 0; first < parts.size(); first = last) {
    // A loop over an axis makes slices of one form in order, and those can share one result.
    const Layout start = parts[first].place;
    Dim gap = Dim::kLargest / 2;
    int64_t direction = 0;
    for (last = first + 1; last < parts.size(); ++last) {
      const Layout& next = parts[last].place;
      const Dim move = next.offset - parts[last - 1].place.offset;
      if (next.shape != start.shape || next.strides != start.strides || move.isSymbolic()) break;
      if (direction == 0) direction = move.value() < 0 ? -1 : 1;
      gap = std::min(gap.value(), move.value() * direction);
      if (!interleave(start, gap, (next.offset - start.offset) * direction)) break;
    }
    // The parts of an Assemble all have one rank.
    Shape whole = shape;
    while (whole.size() < start.rank()) whole.insert(0, 1);
    std::vector<Part> layers{
        {filled(whole, 0, parts[first].value.dtype()), Layout::rowMajor(whole)}};
    for (size_t index = first; index < last; ++index) {
      auto& [part, place, offsetVaries] = layers.emplace_back(parts[index]);
      for (; part.rank() < whole.size(); part = unsqueeze(part, 0)) {
        place.shape.insert(0, 1);
        place.strides.insert(0, 0);
      }
    }
    sum.add(reshape(makeAssemble(whole, layers), shape));
  }
  return sum.total();
}

Value viewGradient(const Value& node, const Value& g) {
  const Derivation& derivation = derivationOf(*node);
  const Axes& axes = derivation.axes;
  const Shape& shape = originOf(*node)->shape;
  switch (derivation.form) {
    case Derivation::Form::Permute: {
      Axes inverse(g.rank(), 0);
      for (int axis = 0; axis < g.rank(); ++axis) inverse[axes[axis]] = axis;
      return permuteAxes(g, inverse);
    }
    case Derivation::Form::Flip: {
      Integers flipped;
      for (const int axis : axes) flipped.push_back(axis);
      return flip(g, flipped);
    }
    case Derivation::Form::Broadcast:
      return sumToShape(g, shape);
    case Derivation::Form::Window:
      return windowGradient(g, shape, axes[0], derivation.windowStep);
    case Derivation::Form::Reshape:
    case Derivation::Form::Peaked:
    case Derivation::Form::Pooled:
    // The pass itself deals with these.
    case Derivation::Form::Select:
    case Derivation::Form::Stop:
    case Derivation::Form::Unknown:
      break;
  }
  return g.shape() == shape ? g : reshape(g, shape);
}

Value assembleGradient(const Value& node, const Value& g, int input) {
  const auto [value, place, offsetVaries] = partOf(*node, input);
  // Parts overlap only when the first is the whole, and the others are written over it.
  if (input == 0 && place == Layout::rowMajor(node.shape())) {
    std::vector<Part> parts{{g, place}};
    for (int later = 1; later < node->inputs.size(); ++later) {
      Part& covered = parts.emplace_back(partOf(*node, later));
      covered.value = filled(covered.place.shape, 0, g.dtype());
    }
    return makeAssemble(node.shape(), parts);
  }
  Layout layout = place;
  layout.offset = layout.offset + offsetOf(*g);
  return selectElements(g, layout, place, offsetVaries);
}

}  // namespace lazuli::autodiff
