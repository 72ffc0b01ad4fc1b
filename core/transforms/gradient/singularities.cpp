#include "core/transforms/gradient/singularities.h"

#include "core/graph/view.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/ops/reduce.h"
#include "core/transforms/gradient/rules.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

bool isScalar(const Node* node) { return node->kind == Kind::Constant || node->kind == Kind::Size; }

bool picks(Opcode opcode) { return opcode == Opcode::Maximum || opcode == Opcode::Minimum; }

// Every element of the input counts for all the results along these axes.
Value reachAcross(const Value& reach, const Integers& axes, const Node& input) {
  return broadcast(sum(reach, {axes, true}), input.shape);
}

Value isAllZero(const Value& x, int64_t axis) {
  return all(binary(Opcode::Equal, x, 0.0), {Integers{axis}, true});
}

const Node* beneathCopies(Node* node) {
  node = baseOf(*node);
  while (isMap(*node, Opcode::Copy) || isMap(*node, Opcode::Cast)) node = baseOf(*node->inputs[0]);
  return node;
}

}  // namespace

bool hasUnboundedSlope(const Node& node) {
  if (node.kind == Kind::Reduce) return node.as<prim::Reduce>().combiner == Opcode::Mul;
  if (node.kind == Kind::Scan) return node.as<prim::Scan>().combiner == Opcode::Mul;
  if (node.kind == Kind::Scatter) return node.as<prim::Scatter>().combiner == Opcode::Mul;
  if (node.kind != Kind::Map) return false;
  const Opcode opcode = node.as<prim::Map>().opcode;
  if (opcode == Opcode::Mul) return !isScalar(node.inputs[0]) && !isScalar(node.inputs[1]);
  if (opcode == Opcode::Div) return !isScalar(node.inputs[1]);
  return infoOf(opcode).signature == Signature::Float || opcode == Opcode::Abs ||
         opcode == Opcode::Pow || opcode == Opcode::Mod;
}

Value inputReach(const Value& node, const Value& reach, int input, bool isMasked) {
  const auto explicitly = [&] { return reach ? reach : filled(node.shape(), 1, node.dtype()); };
  if (isMasked) return where(inputOf(node, 1 - input), explicitly(), 0.0);
  // The rule of a selection only moves and adds up elements, and drops some.
  const auto selected = [&] { return inputGradient(node, explicitly(), input); };
  // A product takes in the same elements as a sum.
  const auto asSum = [&](auto primitive) {
    primitive.combiner = Opcode::Add;
    return inputGradient(makeNode(primitive, node.dtype(), node.shape(), node->inputs), reach,
                         input);
  };
  const Node& operand = *node->inputs[input];
  switch (node->kind) {
    case Kind::Map:
      if (reach && isMap(*node, Opcode::Complex)) return makeRealPart(reach);
      return picks(node->as<prim::Map>().opcode) || isMap(*node, Opcode::Where) ? selected()
                                                                                : reach;
    case Kind::After:
    case Kind::WindowGradient:
      return reach;
    case Kind::Relu:
    case Kind::Sort:
    case Kind::Gather:
    case Kind::Assemble:
      return selected();
    case Kind::Reduce:
      if (picks(node->as<prim::Reduce>().combiner)) return selected();
      return reach ? broadcast(withReducedAxes(node, reach), operand.shape) : reach;
    case Kind::Scan:
      if (picks(node->as<prim::Scan>().combiner)) return selected();
      return reach ? asSum(node->as<prim::Scan>()) : reach;
    case Kind::Scatter:
      if (!hasUnboundedSlope(*node)) return selected();
      return reach ? asSum(node->as<prim::Scatter>()) : reach;
    case Kind::MatMul:
      return reach ? reachAcross(reach, {input == 0 ? -1 : -2}, operand) : reach;
    case Kind::Convolution:
      return reach && input == 0 ? reachAcross(reach, {1, 2, 3}, operand) : Value();
    case Kind::BinCount:
      return reach ? selected() : reach;
    // Every element of the input counts.
    case Kind::Solver:
    case Kind::Decomposition:
    case Kind::Fft:
    case Kind::Attention:
    case Kind::Loop:
    // No gradient comes by these rules.
    case Kind::ArgReduce:
    case Kind::SortedSearch:
    case Kind::TruePositions:
    case Kind::Check:
    case Kind::Random:
    case Kind::Cache:
    case Kind::Pack:
      LAZULI_READINGS(LAZULI_KIND_CASE)
      LAZULI_ARGUMENTS(LAZULI_KIND_CASE) break;
  }
  return {};
}

bool mayBeRoot(const Node& node) { return isMap(node, Opcode::Sqrt) || isMap(node, Opcode::Pow); }

Value withoutZeroNorms(const Value& node, const Value& g) {
  if (node->kind != Kind::MatMul ||
      beneathCopies(node->inputs[0]) != beneathCopies(node->inputs[1]))
    return g;
  const Value areZero =
      binary(Opcode::And, isAllZero(inputOf(node, 0), -1), isAllZero(inputOf(node, 1), -2));
  return where(isFinite(g), g, where(areZero, 0.0, g));
}

Value withoutZeroSquares(const Value& node, const Value& term) {
  if (isMap(*node, Opcode::Pow)) {
    const Value base = inputOf(node, 0);
    return zeroWins(where(binary(Opcode::Less, 1.0, inputOf(node, 1)), base, 1.0), term);
  }
  if (!isMap(*node, Opcode::Mul) || !hasUnboundedSlope(*node)) return term;
  const Value a = inputOf(node, 0);
  const Value b = inputOf(node, 1);
  return zeroWins(a.get() == b.get() ? a : where(a, a, b), term);
}

}  // namespace lazuli::autodiff
