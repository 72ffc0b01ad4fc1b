#include "core/graph/view.h"

#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/graph/primitives.h"

namespace lazuli {
namespace {

// One attribute holds both the derivation's step and the number of its details.
constexpr int kStepCodes = 1 << (8 * sizeof(Derivation::Step));

int endOfStrides(const Node& view) { return 1 + view.shape.size(); }

int firstGuard(const Node& view) {
  const int at = endOfStrides(view);
  return at + 1 + static_cast<int>(view.attributes[at].value()) / kStepCodes;
}

// Over the base of `origin`. `more` are guards, beside those of the origin.
Value newView(const Value& origin, const Layout& layout, DType dtype, const Derivation& derivation,
              Node* panels = nullptr, const Dims& more = {}) {
  Dims attributes{layout.offset};
  attributes.append(layout.strides);
  attributes.push_back(static_cast<int>(derivation.step) + kStepCodes * derivation.details.size());
  if (!derivation.details.empty()) attributes.append(derivation.details);
  NodeList inputs{baseOf(*origin)};
  if (panels != nullptr) inputs.push_back(panels);
  if (origin->kind == Kind::View) {
    attributes.append(origin->attributes.slice(firstGuard(*origin), origin->attributes.size()));
    inputs.push_back(origin.get());
  }
  if (!more.empty()) attributes.append(more);
  return makeNode(Kind::View, dtype, layout.shape, std::move(inputs), std::move(attributes));
}

}  // namespace

void Guard::check(const Bindings& bindings) const {
  static constexpr const char* kFaults[] = {
      "a slice or index does not fit its axis",
      "a window is longer than its axis",
      "k is larger than its axis",
      "a reshape changes the element count",
      "an axis that must have elements is empty",
      "a squeezed axis does not have size 1",
      "a size does not fit the dtype beside it",
      "a size is negative",
      "the side that qr or svd took to be the longer is not",
  };
  if (!margin.substitute(bindings).isKnownBelow(0)) return;
  fail(ErrorCode::SlotMismatch, "with {}, {} (it needs {} >= 0)", bindings,
       kFaults[static_cast<int>(reason)], margin);
}

Layout layoutOf(const Node& node) {
  if (node.kind != Kind::View) return Layout::rowMajor(node.shape);
  return {node.shape, node.attributes.slice(1, endOfStrides(node)), node.attributes[0]};
}

std::vector<Guard> guardsOf(const Node& node) {
  std::vector<Guard> guards;
  if (node.kind != Kind::View) return guards;
  for (int at = firstGuard(node); at < node.attributes.size(); at += 2) {
    guards.push_back(
        {node.attributes[at], static_cast<Guard::Reason>(node.attributes[at + 1].value())});
  }
  return guards;
}

Node* panelsOf(const Node& node) {
  const bool hasMore = node.kind == Kind::View && node.inputs.size() > 1;
  return hasMore && node.inputs[1]->kind != Kind::View ? node.inputs[1] : nullptr;
}

Value makeView(const Value& source, const Layout& layout, DType dtype) {
  return newView(source, layout, dtype, {Derivation::Step::Unknown, {}});
}

Value withPanels(const Value& source, const Value& panels) {
  return newView(source, layoutOf(source), source.dtype(), {Derivation::Step::Reshape, {}},
                 panels.get());
}

Value guarded(const Value& source, Dim margin, Guard::Reason reason) {
  if (!margin.isSymbolic()) return source;
  for (const Guard& guard : guardsOf(*source)) {
    if (guard.margin == margin) return source;
  }
  return newView(source, layoutOf(source), source.dtype(), {Derivation::Step::Reshape, {}}, nullptr,
                 {margin, static_cast<int>(reason)});
}

Derivation derivationOf(const Node& view) {
  const int at = endOfStrides(view);
  return {static_cast<Derivation::Step>(view.attributes[at].value() % kStepCodes),
          view.attributes.slice(at + 1, firstGuard(view))};
}

Node* originOf(const Node& view) {
  return view.inputs.back()->kind == Kind::View ? view.inputs.back() : view.inputs[0];
}

Value deriveView(const Value& origin, const Layout& layout, const Derivation& derivation) {
  return newView(origin, layout, origin.dtype(), derivation);
}

Value alias(const Value& x, Derivation::Step step) {
  Value same = newView(x, layoutOf(x), x.dtype(), {step, {}}, panelsOf(*x));
  same->isNumber = x->isNumber;
  return same;
}

Value rebuildView(const Node& view, const NodeList& inputs, const Bindings& bindings) {
  Value origin(inputs[view.inputs.indexOf(originOf(view))]);
  Layout layout = layoutOf(view).substitute(bindings);
  if (view.dtype == inputs[0]->dtype) {
    layout.offset = layout.offset + offsetOf(*inputs[0]);
  } else if (originOf(view) == view.inputs[0] && origin->kind == Kind::View) {
    origin = makeCopy(origin);
  }
  Derivation derivation = derivationOf(view);
  derivation.details = bindings.apply(derivation.details);
  Value result = newView(origin, layout, view.dtype, derivation,
                         panelsOf(view) != nullptr ? inputs[1] : nullptr);
  for (const Guard& guard : guardsOf(view)) {
    result = guarded(result, guard.margin.substitute(bindings), guard.reason);
  }
  return result;
}

NodeList operandsOf(const Node& node) {
  if (node.kind == Kind::View)
    return derivationOf(node).step == Derivation::Step::Stop ? NodeList()
                                                             : NodeList{originOf(node)};
  const bool isProduct = node.kind == Kind::MatMul || node.kind == Kind::Convolution;
  return isProduct ? node.inputs.slice(0, 2) : node.inputs;
}

Value detached(const Value& tensor) {
  const Node& base = *baseOf(*tensor);
  Value data = makeInput(base.dtype, base.shape, base.storage);
  if (tensor->kind != Kind::View) return data;
  return newView(data, layoutOf(tensor), tensor.dtype(), {Derivation::Step::Unknown, {}},
                 panelsOf(*tensor));
}

}  // namespace lazuli
