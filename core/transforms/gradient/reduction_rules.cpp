// Gradients of reductions and scans. Those of products never divide, so zeros need no care.
#include <algorithm>
#include <limits>

#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/ops/ordering.h"
#include "core/ops/reduce.h"
#include "core/transforms/gradient/rules.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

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

// If `x` views a value that was padded with -Infinity, as for a pool: 1 at the padding, which is no
// element and so takes no share of a tie. Otherwise nothing.
Value lowestPadding(const Value& x, DType dtype) {
  const Node& padded = *baseOf(*x);
  if (padded.kind != Kind::Assemble) return {};
  const auto isPadding = [&](Node* part) {
    const Node& source = *baseOf(*part);
    return source.kind == Kind::Constant &&
           source.as<prim::Constant>().bits() == Scalar(-kInfinity).bitsAs(padded.dtype);
  };
  if (std::ranges::none_of(padded.inputs, isPadding)) return {};
  Values parts;
  NodeList inputs;
  for (Node* part : padded.inputs)
    inputs.push_back(parts.emplace_back(filled(part->shape, isPadding(part) ? 1 : 0, dtype)).get());
  return makeView(makeNode(padded.as<prim::Assemble>(), dtype, padded.shape, inputs), layoutOf(x));
}

}  // namespace

Value attains(const Value& x, const Value& y) {
  return binary(Opcode::Or, binary(Opcode::Equal, x, y), isNaN(x));
}

Value withReducedAxes(const Value& node, const Value& g) {
  Shape kept = node->inputs[0]->shape;
  for (const int axis : node->as<prim::Reduce>().axes) kept[axis] = 1;
  return reshape(g, kept);
}

Value reduceGradient(const Value& node, const Value& g) {
  const Value x = inputOf(node, 0);
  const auto& [combiner, axes, isScaled] = node->as<prim::Reduce>();
  Value spread = withReducedAxes(node, g);
  if (isScaled)
    spread = div(spread, sumUnit(sizeOf(permute(x.shape(), axes)), spread.shape(), x.dtype()));
  if (combiner == Opcode::Add || axes.empty()) return broadcast(spread, x.shape());
  if (combiner == Opcode::Mul) return mul(spread, productOfOthers(x, axes));
  // Ties share the gradient equally.
  Over over{Integers(), true};
  for (const int axis : axes) over.axes->push_back(axis);
  const DType wide = lanesOf(x.dtype());
  const Value extreme = withReducedAxes(node, node);
  const auto chosen = [&] { return attains(x, extreme); };
  Value ties = sum(convert(chosen(), wide), over);
  if (const Value padding = combiner == Opcode::Maximum ? lowestPadding(x, wide) : Value())
    ties = sub(ties, where(binary(Opcode::Equal, extreme, -kInfinity), sum(padding, over), 0.0));
  return where(chosen(), div(convert(spread, wide), ties), 0.0);
}

Value balancedAtPeak(const Value& shifted, const Value& g, int axis) {
  const Over along{Integers{axis}, true};
  const auto isPeak = [&] { return binary(Opcode::Equal, shifted, 0.0); };
  const Value isAlone = binary(Opcode::Equal, sum(convert(isPeak(), g.dtype()), along), 1.0);
  const Value others = sum(where(isPeak(), 0.0, g), along);
  return where(binary(Opcode::And, isPeak(), isAlone), sub(0.0, others), g);
}

Value scanGradient(const Value& node, const Value& g) {
  const Value x = inputOf(node, 0);
  const auto [combiner, axis] = node->as<prim::Scan>();
  if (combiner == Opcode::Add) return reversed(scan(Opcode::Add, reversed(g, axis), axis), axis);
  if (combiner == Opcode::Mul) return mul(weightedSuffixSums(x, g, axis), productBefore(x, axis));
  // Each result is a copy of the latest element that attained it.
  const Value sources = where(attains(x, node), positionsAlong(x.shape(), axis), 0.0);
  return sumAlong(g, scan(Opcode::Maximum, sources, axis), axis, x.shape());
}

}  // namespace lazuli::autodiff
