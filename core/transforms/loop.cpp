#include "core/transforms/loop.h"

#include "core/graph/ancestry.h"
#include "core/graph/lineage.h"
#include "core/graph/order.h"
#include "core/ops/layout.h"
#include "core/transforms/rewrite.h"

namespace lazuli {
namespace {

// The highest nodes that are the same at every step. They are computed once, outside the loop.
Values findCaptured(const Values& outputs, const Values& slots) {
  const std::vector<Node*> order =
      orderGraph(outputs, [](const Node& node) { return !node.symbolic; });
  enum State : uint8_t { kFixed, kVaries, kCaptured };
  std::vector<int> states(order.size(), kFixed);
  for (const Value& slot : slots) {
    if (isInOrder(*slot, order)) states[slot->position] = kVaries;
  }
  Values captured;
  const auto capture = [&](Node* node) {
    if (states[node->position] != kFixed) return;
    states[node->position] = kCaptured;
    captured.emplace_back(node);
  };
  for (const Node* node : order) {
    const auto varies = [&](const Node* input) { return states[input->position] == kVaries; };
    if (!node->symbolic || !std::ranges::any_of(node->inputs, varies)) continue;
    states[node->position] = kVaries;
    for (Node* input : node->inputs) capture(input);
  }
  for (const Value& output : outputs) capture(output.get());
  return captured;
}

bool isWholeBuffer(const Value& x) {
  const Node& base = *baseOf(*x);
  return x->kind != Kind::View ||
         (layoutOf(x).isContiguous() && offsetOf(*x) == 0 && x.dtype() == base.dtype &&
          x.size() == sizeOf(base.shape) && !x->as<prim::View>().offset.varies);
}

void giveOutputsBuffers(LoopBody& body, size_t states) {
  // A step owns only its state and what it computes.
  NodeList borrowed;
  for (size_t at = states; at < body.slots.size(); ++at) borrowed.push_back(body.slots[at].get());
  for (size_t at = 0; at < body.outputs.size(); ++at) {
    Value& output = body.outputs[at];
    if (!isWholeBuffer(output) || (at < states && borrowed.contains(baseOf(*output))))
      output = makeCopy(output);
  }
}

void findSymbols(LoopBody& body) {
  for (Node* node : orderGraph(body.outputs)) {
    for (const Dim size : symbolicSizesOf(*node)) {
      for (const Dim symbol : size.symbols()) {
        if (!body.symbols.contains(symbol)) body.symbols.push_back(symbol);
      }
    }
  }
}

}  // namespace

Values TracedStep::outputs() const {
  Values all = next;
  for (const Value& value : recorded) all.push_back(value);
  if (stop) all.push_back(stop);
  return all;
}

Values makeLoop(const TracedStep& step, const Values& initial, const ops::Operand& count,
                const Value& stopsAtOnce) {
  Values sources = step.state;
  sources.push_back(step.index);
  const Values outputs = step.outputs();
  Values inputs = initial;
  inputs.push_back(count.as(DType::I32));
  std::vector<Replacement> replacements;
  for (const Value& captured : findCaptured(outputs, sources)) {
    // It has no elements to pass in.
    if (captured->kind == Kind::Iota) {
      replacements.push_back({captured.get(), remakeNode(*captured, {})});
      continue;
    }
    sources.push_back(captured);
    inputs.push_back(captured);
  }

  auto body = std::make_shared<LoopBody>();
  // A gradient cannot reach the broadcasts that move into the body.
  auto bypassed = std::make_shared<Ancestry>();
  for (size_t at = 0; at < sources.size(); ++at) {
    const Shape& shape = sources[at].shape();
    Value& input = inputs[at];
    while (at > initial.size() && input->kind == Kind::View &&
           derivationOf(*input).form == Derivation::Form::Broadcast) {
      bypassed->inherit(Ancestry::only(*input).get());
      input = Value(originOf(*input));
    }
    input = ops::asContiguous(input);
    const Value& slot = body->slots.emplace_back(makeSlot(input.dtype(), input.shape()));
    replacements.push_back(
        {sources[at].get(), slot.shape() == shape ? slot : ops::broadcast(slot, shape)});
  }
  body->outputs = rewrite(outputs, replacements);
  giveOutputsBuffers(*body, initial.size());
  findSymbols(*body);
  if (step.stop) inputs.push_back(ops::asContiguous(stopsAtOnce));

  Dim steps = prim::Loop::Count::kUnknown;
  if (count.tensor() == nullptr)
    steps = count.symbol() != nullptr ? *count.symbol()
                                      : static_cast<int64_t>(count.scalar()->number());
  prim::Loop loop{{body},
                  static_cast<int>(initial.size()),
                  static_cast<int>(step.recorded.size()),
                  static_cast<bool>(step.stop),
                  {steps},
                  body->symbols,
                  {}};
  for (const Value& state : initial) loop.results.push_back({state.dtype(), state.shape()});
  for (const Value& recorded : step.recorded) {
    Shape shape = recorded.shape();
    shape.insert(0, steps);
    loop.results.push_back({recorded.dtype(), shape});
  }
  loop.results.push_back({DType::I32, {}});
  NodeList nodes;
  for (const Value& input : inputs) nodes.push_back(input.get());
  // As a float, so that gradients follow it to its inputs.
  const Value node = makeNode(std::move(loop), DType::F64, {}, nodes);
  node->ancestry = bypassed;
  return resultsOf(node);
}

}  // namespace lazuli
