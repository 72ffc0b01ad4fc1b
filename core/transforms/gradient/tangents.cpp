// A linear primitive applies to its inputs' tangents. The others take their slopes from the
// gradient rules, so the two modes agree at ties and kinks.
#include "core/transforms/gradient/tangents.h"

#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/ops/complex.h"
#include "core/ops/convolution.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/layout.h"
#include "core/ops/matmul.h"
#include "core/transforms/attention.h"
#include "core/transforms/counterparts.h"
#include "core/transforms/gradient/gradient.h"
#include "core/transforms/gradient/rules.h"
#include "core/transforms/gradient/singularities.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

Value orZeros(const Value& tangent, const Node& node) {
  return tangent ? tangent : filled(node.shape, 0, node.dtype);
}

void addTerm(Value& sum, const Value& term) {
  if (term) sum = sum ? add(sum, term) : term;
}

// For a node that is linear in its first `count` inputs together.
Value linearTangent(const Value& node, const Values& tangents, int count) {
  Values held;
  NodeList inputs = node->inputs;
  for (int input = 0; input < count; ++input) {
    Value& tangent = held.emplace_back(orZeros(tangents[input], *inputs[input]));
    if (node->kind == Kind::Scatter && input == 1) tangent = asContiguous(tangent);
    inputs[input] = tangent.get();
  }
  return remakeNode(*node, inputs);
}

Value mapTangent(const Value& y, const Values& tangents) {
  const Opcode opcode = y->as<prim::Map>().opcode;
  if (opcode == Opcode::Cast || opcode == Opcode::Complex || opcode == Opcode::Real ||
      opcode == Opcode::Imaginary)
    return linearTangent(y, tangents, y->inputs.size());
  Value sum;
  for (int input = 0; input < y->inputs.size(); ++input) {
    if (!tangents[input]) continue;
    const Value term = mapGradient(y, tangents[input], input);
    // An element that does not move has no use for its slope. Where the value itself is lost, the
    // zero may be an underflow.
    const bool guards = term && hasUnboundedSlope(*y) && opcode != Opcode::Mul;
    addTerm(sum, guards ? where(isFinite(y), zeroWins(tangents[input], term), term) : term);
  }
  return sum && sum.shape() != y.shape() ? broadcast(sum, y.shape()) : sum;
}

Value reduceTangent(const Value& node, const Value& tangent) {
  prim::Reduce sum = node->as<prim::Reduce>();
  if (sum.combiner == Opcode::Add) return makeReduce(sum, tangent);
  sum.combiner = Opcode::Add;
  const Value slopes = reduceGradient(node, filled(node.shape(), 1, node.dtype()));
  const Value terms = zeroWins(slopes, mul(slopes, tangent));
  return convert(makeReduce(sum, convert(terms, lanesOf(node.dtype()))), node.dtype());
}

Value productTangent(const Value& node, const Values& tangents) {
  Value sum;
  for (int input = 0; input < 2; ++input) {
    if (!tangents[input]) continue;
    const Value a = input == 0 ? tangents[0] : inputOf(node, 0);
    const Value b = input == 1 ? tangents[1] : inputOf(node, 1);
    addTerm(sum, node->kind == Kind::MatMul ? matmul(a, b, node.dtype())
                                            : convolve(a, b, node->as<prim::Convolution>(),
                                                       node.shape()[1], node.shape()[2]));
  }
  return sum;
}

// A gradient rule is linear in its seed, and its own gradient in that seed is the tangent. It works
// on a copy of the node over slots, so that it walks none of the graph beneath.
Values transposedRule(const Value& node, const Values& tangents) {
  StandIns standIns;
  NodeList inputs;
  for (const Value& slot : standIns.addInputsOf(*node)) inputs.push_back(slot.get());
  const Value copy = remakeNode(*node, inputs);
  standIns.replacements.push_back({copy.get(), node});
  const Values results = resultTypesOf(*copy).empty() ? Values{copy} : resultsOf(copy);
  Values moved;
  for (size_t at = 0; at < results.size(); ++at) {
    // One result at a time, so that one without a derivative does not fail the others.
    Values seeds(results.size());
    seeds[at] = standIns.add(filled(results[at].shape(), 1, results[at].dtype()));
    Value loss = filled({}, 0, DType::F64);
    for (int input = 0; input < inputs.size(); ++input) {
      if (!tangents[input]) continue;
      const Value g = results[0].get() == copy.get() ? inputGradient(copy, seeds[0], input)
                                                     : inputGradient(copy, seeds, input);
      if (g) loss = add(loss, innerProduct(g, standIns.add(tangents[input])));
    }
    moved.push_back(gradientsWhereAny(loss, {seeds[at]})[0]);
  }
  return standIns.fill(moved);
}

Values attentionTangent(const Node& node, const Values& tangents) {
  StandIns standIns;
  const Values inputs = standIns.addInputsOf(node);
  std::vector<Replacement> seeds;
  for (size_t at = 0; at < inputs.size(); ++at) {
    if (tangents[at]) seeds.push_back({inputs[at].get(), standIns.add(tangents[at])});
  }
  return standIns.fill(
      tangentsWhereAny({attentionInBands(node.as<prim::Attention>(), inputs)}, seeds));
}

// The tangents are more states and histories of a second loop.
Values loopTangents(const Node& node, const Values& tangents) {
  const auto& loop = node.as<prim::Loop>();
  const TracedStep plain = reopen(node);
  TracedStep step = plain;
  Values initial;
  for (int state = 0; state < loop.states; ++state) initial.emplace_back(node.inputs[state]);
  std::vector<Replacement> seeds;
  for (int input = 0; input < std::ssize(loop.body.graph->slots); ++input) {
    Node& given = *node.inputs[input];
    if (input > loop.states) seeds.push_back({&given, tangents[input]});
    if (input >= loop.states || !isInexact(given.dtype)) continue;
    initial.push_back(orZeros(tangents[input], given));
    step.state.push_back(makeSlot(given.dtype, given.shape));
    seeds.push_back({plain.state[input].get(), step.state.back()});
  }
  const Values outputs = plain.outputs();
  const Values moved = tangentsWhereAny(outputs, seeds);
  const int count = loop.states + loop.histories;
  step.recorded.clear();
  for (int at = 0; at < count; ++at) {
    if (!isInexact(outputs[at].dtype())) continue;
    (at < loop.states ? step.next : step.recorded).push_back(orZeros(moved[at], *outputs[at]));
  }
  const Values results =
      makeLoop(step, initial, countOf(node), Value(loop.hasTest ? node.inputs.back() : nullptr));
  Values found(count + 1);
  for (int at = 0, next = loop.states; at < count; ++at) {
    if (isInexact(outputs[at].dtype())) found[at] = results[next++];
  }
  return found;
}

Values tangentsOf(const Value& node, const Values& tangents) {
  switch (node->kind) {
    case Kind::Map:
      return {mapTangent(node, tangents)};
    case Kind::Relu:
    case Kind::After:
    case Kind::WindowGradient:
      return {inputGradient(node, tangents[0], 0)};
    case Kind::Reduce:
      return {reduceTangent(node, tangents[0])};
    case Kind::Fft:
    case Kind::Gather:
      return {linearTangent(node, tangents, 1)};
    case Kind::Assemble:
      return {linearTangent(node, tangents, node->inputs.size())};
    case Kind::BinCount:
      return {makeBinCount(inputOf(node, 0), tangents[1], node.shape()[0])};
    case Kind::Scan:
      if (node->as<prim::Scan>().combiner != Opcode::Add) return transposedRule(node, tangents);
      return {linearTangent(node, tangents, 1)};
    case Kind::Scatter: {
      const Opcode combiner = node->as<prim::Scatter>().combiner;
      if (combiner != Opcode::Add && combiner != Opcode::Copy)
        return transposedRule(node, tangents);
      return {linearTangent(node, tangents, 2)};
    }
    case Kind::Sort: {
      const prim::Sort order{node->as<prim::Sort>().descending, true};
      return {takeAlong(tangents[0], makeSort(order, inputOf(node, 0), node.shape().back()), -1)};
    }
    case Kind::MatMul:
    case Kind::Convolution:
      return {productTangent(node, tangents)};
    case Kind::Solver:
    case Kind::Decomposition:
      return transposedRule(node, tangents);
    case Kind::Attention:
      return attentionTangent(*node, tangents);
    case Kind::Loop:
      return loopTangents(*node, tangents);
    // These have no float result or no float input, or no path leads to them.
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
  fail(ErrorCode::InvalidArgument, "{} has no gradient", nameOf(node->kind));
}

}  // namespace

Values tangentsWhereAny(const Values& roots, std::span<const Replacement> seeds) {
  Counterparts tangents(roots, seeds);
  enum Mark : uint8_t { kOnPath = 1, kDepends = 2 };
  std::vector<int> marks(tangents.size());
  const auto markPath = [&](const Node& node) {
    if (isInexact(node.dtype)) marks[node.position] |= kOnPath;
  };
  for (const auto& [node, seed] : seeds) marks[node->position] |= seed ? kDepends : 0;
  for (const Value& root : roots) markPath(*root);
  for (size_t at = tangents.remaining().size(); at-- > 0;) {
    const Node& node = *tangents.remaining()[at];
    if ((marks[node.position] & kOnPath) == 0) continue;
    for (const Node* operand : operandsOf(node)) markPath(*operand);
  }
  for (Node* node : tangents.remaining()) {
    int& mark = marks[node->position];
    for (const Node* operand : operandsOf(*node)) mark |= marks[operand->position] & kDepends;
    if (mark != (kOnPath | kDepends)) continue;
    if (isBitcast(*node)) fail(ErrorCode::InvalidArgument, "bitcast has no gradient");
    if (node->kind == Kind::View || node->kind == Kind::Result) {
      tangents.follow(*node);
      continue;
    }
    const Values inputs = tangents.ofInputs(*node);
    if (std::ranges::none_of(inputs, &Value::get)) continue;
    const Values moved = tangentsOf(Value(node), inputs);
    if (node->kind == Kind::Loop) tangents.restoreOrder();
    tangents.set(*node, moved);
  }
  return tangents.ofAll(roots);
}

}  // namespace lazuli::autodiff
