// Gradients of sorts, gathers and scatters.
#include <algorithm>

#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/transforms/gradient/rules.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

// Undoes a gather from a value of `shape`. The indices are in range, and have the shape of `g`.
Value sumGathered(const Value& g, Values indices, Addressing addressing, const Shape& shape) {
  Axes batch;
  Axes window;
  for (int axis = 0; axis < g.rank(); ++axis) {
    const int walked = addressing.walkedAxes[axis];
    const bool varies =
        g.shape()[axis] != 1 && std::ranges::any_of(indices, [&](const Value& index) {
          return layoutOf(index).strides[axis] != 0;
        });
    (walked == Addressing::kNone || varies ? batch : window).push_back(axis);
    if (walked == Addressing::kNone || !varies) continue;
    // A scatter's indices do not change within a window, so this axis gets an index of its own.
    indices.push_back(broadcast(positionsAlong(g.shape(), axis), g.shape()));
    addressing.indexedAxes.push_back(walked);
  }
  for (Value& index : indices) index = makeView(index, layoutOf(index).permuted(batch));
  Addressing scattered{Axes(batch.size(), Addressing::kNone), addressing.indexedAxes};
  for (const int axis : window) scattered.walkedAxes.push_back(addressing.walkedAxes[axis]);
  batch.append(window);
  const DType wide = lanesOf(g.dtype());
  return makeScatter(Opcode::Add, filled(shape, 0, wide),
                     asContiguous(convert(permuteAxes(g, batch), wide)), indices, scattered);
}

// The same elements, with size 1 along the axes that only repeat them.
Value withoutRepeats(const Value& x) {
  Layout layout = layoutOf(x);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] == 0) layout.shape[axis] = 1;
  }
  return makeView(x, layout);
}

// Reads and writes the elements on which a scatter's updates land.
class Landings {
 public:
  explicit Landings(const Value& scatter)
      : addressing_(scatter->as<prim::Scatter>().addressing), shape_(scatter.shape()) {
    const Shape& updates = scatter->inputs[1]->shape;
    for (int i = 2; i < scatter->inputs.size(); ++i) indices_.push_back(inputOf(scatter, i));
    const Dims strides = Layout::rowMajor(shape_).strides;
    Value inside = filled(updates, 1, DType::Bool);
    Value position = filled({}, 0, DType::I64);
    for (int axis = 0; axis < shape_.size(); ++axis) {
      Value at = filled({}, 0, DType::I64);
      if (const int component = addressing_.indexedAxes.indexOf(axis); component >= 0) {
        Value start = indices_[component];
        while (start.rank() < updates.size()) start = unsqueeze(start, -1);
        at = add(at, start);
      }
      if (const int walker = addressing_.walkedAxes.indexOf(axis); walker >= 0)
        at = add(at, positionsAlong(updates, walker));
      inside = binary(Opcode::And, inside,
                      binary(Opcode::And, binary(Opcode::LessEqual, 0.0, at),
                             binary(Opcode::Less, at, shape_[axis])));
      position = add(position, mul(at, strides[axis]));
    }
    positions_ = where(inside, position, sizeOf(shape_));
  }

  // The element of `x` beneath each update, or 0 for one that is dropped.
  Value read(const Value& x) const {
    return take(pad(reshape(x, {x.size()}), {0, 1}, 0.0, "constant"), positions_, 0);
  }

  Value write(Opcode opcode, double start, const Value& updates) const {
    return makeScatter(opcode, filled(shape_, start, updates.dtype()), asContiguous(updates),
                       indices_, addressing_);
  }

 private:
  Addressing addressing_;
  Shape shape_;
  Values indices_;
  Value positions_;
};

// For each update, the product of the others that land with it.
Value productOfOtherUpdates(const Landings& landings, const Value& updates) {
  const Value isZero = binary(Opcode::Equal, updates, 0.0);
  const auto sumOfOthers = [&](const Value& x) {
    return sub(landings.read(landings.write(Opcode::Add, 0, x)), x);
  };
  const Value zeros = sumOfOthers(convert(isZero, DType::I32));
  const Value nonzero = where(isZero, 1.0, updates);
  // A lone zero stays in the product as itself, since it has a derivative.
  const Value lone =
      where(binary(Opcode::Equal, zeros, 1.0), sumOfOthers(where(isZero, updates, 0.0)), 0.0);
  return mul(div(landings.read(landings.write(Opcode::Mul, 1, nonzero)), nonzero),
             where(binary(Opcode::Equal, zeros, 0.0), 1.0, lone));
}

}  // namespace

Value positionsAlong(const Shape& shape, int axis) {
  Shape along(shape.size() - axis, 1);
  along[0] = shape[axis];
  return reshape(makeIota(shape[axis]), along);
}

Value sumAlong(const Value& g, const Value& positions, int axis, const Shape& shape) {
  Axes walked = firstAxes(g.rank());
  walked[axis] = Addressing::kNone;
  return sumGathered(g, {positions}, {walked, {axis}}, shape);
}

Value sumAtPositions(const Value& g, const Layout& layout, const Shape& shape) {
  const Dim size = sizeOf(shape);
  const Addressing flat{Axes(g.rank(), Addressing::kNone), {0}};
  return reshape(sumGathered(g, {makeView(makeIota(size), layout)}, flat, {size}), shape);
}

Value sortGradient(const Value& node, const Value& g) {
  const Value x = inputOf(node, 0);
  const bool descending = node->as<prim::Sort>().descending;
  return sumAlong(g, makeSort({descending, true}, x, node.shape().back()), x.rank() - 1, x.shape());
}

Value gatherGradient(const Value& node, const Value& g) {
  const Addressing& addressing = node->as<prim::Gather>().addressing;
  const Shape& shape = node->inputs[0]->shape;
  Values indices;
  for (const int axis : addressing.indexedAxes) {
    const Value index = withoutRepeats(inputOf(node, 1 + static_cast<int>(indices.size())));
    const int walker = addressing.walkedAxes.indexOf(axis);
    const Dim lastStart = shape[axis] - (walker < 0 ? 1 : g.shape()[walker]);
    // Taking from the positions resolves negative indices, and refuses those out of range.
    const Value resolved =
        addressing.checked ? take(makeIota(shape[axis]), index, 0) : clamp(index, 0.0, lastStart);
    indices.push_back(broadcast(resolved, g.shape()));
  }
  return sumGathered(g, indices, addressing, shape);
}

Value scatterGradient(const Value& node, const Value& g, int input) {
  const Value x = inputOf(node, 0);
  const Value updates = inputOf(node, 1);
  const Landings landings(node);
  const Opcode combiner = node->as<prim::Scatter>().combiner;
  if (combiner == Opcode::Add) return input == 0 ? g : landings.read(g);
  if (combiner == Opcode::Copy) {
    // Only the last update to land on an element counts.
    const Value numbers = add(reshape(makeIota(updates.size()), updates.shape()), 1.0);
    const Value last = landings.write(Opcode::Copy, 0, numbers);
    if (input == 0) return where(last, 0.0, g);
    return where(binary(Opcode::Equal, landings.read(last), numbers), landings.read(g), 0.0);
  }
  if (combiner == Opcode::Mul) {
    if (input == 0) return mul(g, landings.write(Opcode::Mul, 1, updates));
    return mul(landings.read(g), mul(landings.read(x), productOfOtherUpdates(landings, updates)));
  }
  // Ties for a minimum or maximum share the gradient equally.
  const Value stays = attains(x, node);
  const Value wins = attains(updates, landings.read(node));
  const Value share = div(g, add(landings.write(Opcode::Add, 0, convert(wins, g.dtype())), stays));
  return input == 0 ? where(stays, share, 0.0) : where(wins, landings.read(share), 0.0);
}

}  // namespace lazuli::autodiff
