#include "core/transforms/counterparts.h"

#include "core/graph/lineage.h"
#include "core/graph/order.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli {
namespace {

// `view`, taken of `source` in place of its own origin.
Value viewOfCounterpart(const Node& view, Value source) {
  using Form = Derivation::Form;
  const Node& origin = *originOf(view);
  if (view.dtype != origin.dtype) return ops::bitcast(source, view.dtype);
  Layout layout = layoutOf(view);
  layout.offset = layout.offset - offsetOf(origin) + offsetOf(*source);
  Derivation derivation = derivationOf(view);
  if (source.rank() > origin.shape.size()) {
    layout.shape.insert(0, source.shape()[0]);
    layout.strides.insert(0, layoutOf(source).strides[0]);
    for (int& axis : derivation.axes) ++axis;
    if (derivation.form == Form::Permute) derivation.axes.insert(0, 0);
    if (derivation.form == Form::Select) derivation.strides.insert(0, sizeOf(origin.shape));
    // Otherwise the gradient would line the batch up with another axis.
    while (derivation.form == Form::Broadcast && source.rank() < layout.rank())
      source = ops::unsqueeze(source, 1);
  } else if (derivation.form == Form::Peaked) {
    // A tangent has no peak at 0.
    derivation = {Form::Reshape};
  }
  Value result = deriveView(source, layout, derivation);
  for (const Guard& guard : guardsOf(view)) result = guarded(result, guard.margin, guard.reason);
  return result;
}

}  // namespace

Counterparts::Counterparts(const Values& roots, std::span<const Replacement> given) {
  NodeList leaves;
  for (const auto& [node, counterpart] : given) leaves.push_back(node);
  order_ = orderGraph(roots, nullptr, leaves);
  counterparts_.resize(order_.size());
  for (const auto& [node, counterpart] : given) {
    given_ = std::max<size_t>(given_, node->position + 1);
    set(*node, {counterpart});
  }
}

Value Counterparts::of(const Node& node) const {
  const Values& found = counterparts_[node.position];
  return found.empty() ? Value() : found[0];
}

Values Counterparts::ofAll(const Values& values) const {
  Values found;
  for (const Value& value : values) found.push_back(of(*value));
  return found;
}

Values Counterparts::ofInputs(const Node& node) const {
  Values found;
  for (const Node* input : node.inputs) found.push_back(of(*input));
  return found;
}

void Counterparts::set(const Node& node, const Values& counterparts) {
  for (const Value& value : counterparts)
    counterparts_[node.position].push_back(value ? ops::asContiguous(value) : value);
}

void Counterparts::follow(const Node& node) {
  const bool isView = node.kind == Kind::View;
  const Values& sources = counterparts_[(isView ? originOf(node) : node.inputs[0])->position];
  if (sources.empty()) return;
  const Value& source = sources[isView ? 0 : node.as<prim::Result>().index];
  if (source) counterparts_[node.position] = {isView ? viewOfCounterpart(node, source) : source};
}

void Counterparts::restoreOrder() const { renumber(order_); }

Value StandIns::add(const Value& value) {
  const Value& slot = slots.emplace_back(makeSlot(value.dtype(), value.shape()));
  replacements.push_back({slot.get(), value});
  return slot;
}

Values StandIns::addInputsOf(const Node& node) {
  Values added;
  for (Node* input : node.inputs) added.push_back(add(Value(input)));
  return added;
}

Values StandIns::fill(Values built) const {
  Values present;
  for (const Value& value : built) {
    if (value) present.push_back(value);
  }
  present = rewrite(present, replacements);
  for (size_t at = 0, next = 0; at < built.size(); ++at) {
    if (built[at]) built[at] = present[next++];
  }
  return built;
}

TracedStep reopen(const Node& loop) {
  const auto& form = loop.as<prim::Loop>();
  const LoopBody& body = *form.body.graph;
  TracedStep step{{}, makeSlot(DType::I32, {}), {}, {}};
  std::vector<Replacement> replacements;
  for (int input = 0; input < std::ssize(body.slots); ++input) {
    Value value = input == form.states ? step.index : Value(loop.inputs[input]);
    if (input < form.states)
      value = step.state.emplace_back(makeSlot(value.dtype(), value.shape()));
    replacements.push_back({body.slots[input].get(), value});
  }
  for (const Value& output : rewrite(body.outputs, replacements, form.bindings())) {
    if (std::ssize(step.next) < form.states) {
      step.next.push_back(output);
    } else if (std::ssize(step.recorded) < form.histories) {
      step.recorded.push_back(output);
    } else {
      step.stop = output;
    }
  }
  return step;
}

ops::Operand countOf(const Node& loop) {
  const auto& form = loop.as<prim::Loop>();
  if (form.count.steps == prim::Loop::Count::kUnknown) return Value(loop.inputs[form.states]);
  return form.count.steps;
}

}  // namespace lazuli
