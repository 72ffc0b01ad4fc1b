// Gradients of reductions and scans. Those of products never divide, so zeros need no care.
#include "core/autodiff/rules.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/ops/ordering.h"
#include "core/ops/reduce.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

Value reversed(const Value& x, int axis) { return flip(x, Integers{axis}); }

// The product of the elements before each one.
Value productBefore(const Value& x, int axis) {
  Dims widths(2 * x.rank(), 0);
  widths[2 * axis] = 1;
  const Value padded = pad(scan(Opcode::Mul, x, axis), widths, 1.0, "constant");
  return selectRun(padded, axis, 0, x.shape()[axis]);
}

Value productOfOthers(const Value& x, const Axes& axes) {
  Value others;
  Value rest = x;
  for (const int axis : axes) {
    const Value along =
        mul(productBefore(rest, axis), reversed(productBefore(reversed(rest, axis), axis), axis));
    others = others ? mul(others, along) : along;
    rest = prod(rest, {Integers{axis}, true});
  }
  return others;
}

// Each element's neighbour `distance` further along the axis, or 0 past the end.
Value ahead(const Value& x, int axis, int64_t distance) {
  const Dim size = x.shape()[axis];
  const auto moved = [&](const Value& positions) {
    return add(convert(positions, DType::I64), static_cast<double>(distance));
  };
  return where(binary(Opcode::Less, moved(positionsAlong(x.shape(), axis)), size),
               take(x, binary(Opcode::Minimum, moved(makeIota(size)), size - 1), axis), 0.0);
}

// Solves s[i] = g[i] + x[i + 1] s[i + 1], doubling at each round the span that is summed.
Value weightedSuffixSums(const Value& x, const Value& g, int axis) {
  const Dim size = x.shape()[axis];
  Value sums = g;
  Value weights = ahead(x, axis, 1);
  for (int64_t span = 1; span < (size.isSymbolic() ? kMaxElements : size.value()); span *= 2) {
    const Value further = ahead(sums, axis, span);
    sums = add(sums, zeroWins(further, mul(weights, further)));
    const Value next = ahead(weights, axis, span);
    weights = zeroWins(weights, zeroWins(next, mul(weights, next)));
  }
  return sums;
}

}  // namespace

Value attains(const Value& x, const Value& y) {
  return binary(Opcode::Or, binary(Opcode::Equal, x, y), isNaN(x));
}

Value reduceGradient(const Value& node, const Value& g) {
  const Value x = inputOf(node, 0);
  const Axes axes = decodeAxes(node->attributes);
  Shape kept = x.shape();
  Over over{Integers(), true};
  for (const int axis : axes) {
    kept[axis] = 1;
    over.axes->push_back(axis);
  }
  const Value spread = reshape(g, kept);
  if (node->opcode == Opcode::Add || axes.empty()) return broadcast(spread, x.shape());
  if (node->opcode == Opcode::Mul) return zeroWins(spread, mul(spread, productOfOthers(x, axes)));
  // Ties share the gradient equally.
  const DType wide = lanesOf(x.dtype());
  const auto chosen = [&] { return attains(x, reshape(node, kept)); };
  return where(chosen(), div(convert(spread, wide), sum(convert(chosen(), wide), over)), 0.0);
}

Value scanGradient(const Value& node, const Value& g) {
  const Value x = inputOf(node, 0);
  const auto axis = static_cast<int>(node->attributes[0].value());
  if (node->opcode == Opcode::Add)
    return reversed(scan(Opcode::Add, reversed(g, axis), axis), axis);
  if (node->opcode == Opcode::Mul) {
    const Value sums = weightedSuffixSums(x, g, axis);
    return zeroWins(sums, mul(sums, productBefore(x, axis)));
  }
  // Each result is a copy of the latest element that attained it.
  const Value sources = where(attains(x, node), positionsAlong(x.shape(), axis), 0.0);
  return sumAlong(g, scan(Opcode::Maximum, sources, axis), axis, x.shape());
}

}  // namespace lazuli::autodiff
