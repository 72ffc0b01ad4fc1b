#include "core/autodiff/singularities.h"

#include "core/autodiff/rules.h"
#include "core/graph/view.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/ops/reduce.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

bool isMap(const Node& node, Opcode opcode) {
  return node.kind == Kind::Map && node.opcode == opcode;
}

bool isScalar(const Node* node) { return node->kind == Kind::Constant || node->kind == Kind::Size; }

// Whether the node's rule only moves and adds up elements, and drops some.
bool selects(const Node& node) {
  const bool picks = node.opcode == Opcode::Maximum || node.opcode == Opcode::Minimum;
  if (node.kind == Kind::Map) return picks || node.opcode == Opcode::Where;
  if (node.kind == Kind::Scatter) return node.opcode != Opcode::Mul;
  return picks || node.kind == Kind::Sort || node.kind == Kind::Gather ||
         node.kind == Kind::Assemble;
}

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
  if (node.kind != Kind::Map) return node.opcode == Opcode::Mul;
  if (node.opcode == Opcode::Mul) return !isScalar(node.inputs[0]) && !isScalar(node.inputs[1]);
  if (node.opcode == Opcode::Div) return !isScalar(node.inputs[1]);
  return infoOf(node.opcode).signature == Signature::Float || node.opcode == Opcode::Abs ||
         node.opcode == Opcode::Pow || node.opcode == Opcode::Mod;
}

Value inputReach(const Value& node, const Value& reach, int input, bool isMasked) {
  const auto explicitly = [&] { return reach ? reach : filled(node.shape(), 1, node.dtype()); };
  if (isMasked) return where(inputOf(node, 1 - input), explicitly(), 0.0);
  if (selects(*node)) return inputGradient(node, explicitly(), input);
  if (!reach || node->kind == Kind::Map) return reach;
  const Node& operand = *node->inputs[input];
  if (isReduction(node->kind)) return broadcast(withReducedAxes(node, reach), operand.shape);
  if (node->kind == Kind::MatMul) return reachAcross(reach, {input == 0 ? -1 : -2}, operand);
  if (node->kind == Kind::Convolution && input == 0) return reachAcross(reach, {1, 2, 3}, operand);
  if (node->kind == Kind::Search) return inputGradient(node, reach, input);
  if (node->kind != Kind::Scan && node->kind != Kind::Scatter) return {};
  // A product takes in the same elements as a sum.
  return inputGradient(
      makeNode(node->kind, node.dtype(), node.shape(), node->inputs, node->attributes, Opcode::Add),
      reach, input);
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
