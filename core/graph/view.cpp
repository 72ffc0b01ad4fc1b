#include "core/graph/view.h"

#include "core/base/error.h"
#include "core/graph/box.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"

namespace lazuli {
namespace {

prim::View::Reach reachOf(Node& origin, const Layout& layout, Derivation::Form form) {
  using Form = Derivation::Form;
  using Reach = prim::View::Reach;
  const Node& base = *baseOf(origin);
  if (familyOf(base.kind) == Family::Argument || base.kind == Kind::Cache) return Reach::Anywhere;
  Axes along;
  if (origin.kind == Kind::View) {
    const auto& view = origin.as<prim::View>();
    // A slice of a flattened value is a box at some offsets only, and one plan should serve all.
    if (view.offset.varies ? view.reach == Reach::Anywhere
                           : !isBox(layoutOf(origin), base.shape, true, along))
      return Reach::Anywhere;
    if (form != Form::Select && form != Form::Flip && form != Form::Unknown) return Reach::AsOrigin;
  }
  if (!isBox(layout, base.shape, true, along)) return Reach::Anywhere;
  return base.kind == Kind::Sort && layout.offset.value() % base.shape.back().value() == 0
             ? Reach::RowStarts
             : Reach::Box;
}

// Over the base of `origin`, whose guards carry over.
Value newView(const Value& origin, const Layout& layout, DType dtype, const Derivation& derivation,
              Node* panels = nullptr, const Guard* guard = nullptr) {
  prim::View view{{layout.offset, derivation.offset.varies}, layout.strides, {}, derivation};
  NodeList inputs{baseOf(*origin)};
  if (panels != nullptr) inputs.push_back(panels);
  if (origin->kind == Kind::View) {
    view.offset.varies |= origin->as<prim::View>().offset.varies;
    for (const Guard& inherited : guardsOf(*origin)) view.guards.push_back(inherited);
    inputs.push_back(origin.get());
  }
  if (view.offset.varies && dtype == inputs[0]->dtype)
    view.reach = reachOf(*origin, layout, derivation.form);
  if (guard != nullptr) view.guards.push_back(*guard);
  return makeNode(std::move(view), dtype, layout.shape, inputs);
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
      "a model's graph, which depends on its sizes, was built for others",
  };
  if (!margin.substitute(bindings).isKnownBelow(0)) return;
  fail(ErrorCode::SlotMismatch, "with {}, {} (it needs {} >= 0)", bindings,
       kFaults[static_cast<int>(reason)], margin);
}

Layout layoutOf(const Node& node) {
  if (node.kind != Kind::View) return Layout::rowMajor(node.shape);
  const auto& view = node.as<prim::View>();
  return {node.shape, view.strides, view.offset.elements};
}

std::span<const Guard> guardsOf(const Node& node) {
  if (node.kind != Kind::View) return {};
  return node.as<prim::View>().guards;
}

Node* panelsOf(const Node& node) {
  const bool hasMore = node.kind == Kind::View && node.inputs.size() > 1;
  return hasMore && node.inputs[1]->kind != Kind::View ? node.inputs[1] : nullptr;
}

Value makeView(const Value& source, const Layout& layout, DType dtype) {
  return newView(source, layout, dtype, {Derivation::Form::Unknown});
}

Value withPanels(const Value& source, const Value& panels) {
  return newView(source, layoutOf(source), source.dtype(), {Derivation::Form::Reshape},
                 panels.get());
}

Value guarded(const Value& source, Dim margin, Guard::Reason reason) {
  if (!margin.isSymbolic()) return source;
  for (const Guard& guard : guardsOf(*source)) {
    if (guard.margin == margin) return source;
  }
  const Guard guard{margin, reason};
  return newView(source, layoutOf(source), source.dtype(), {Derivation::Form::Reshape}, nullptr,
                 &guard);
}

Node* originOf(const Node& view) {
  return view.inputs.back()->kind == Kind::View ? view.inputs.back() : view.inputs[0];
}

Value deriveView(const Value& origin, const Layout& layout, const Derivation& derivation) {
  return newView(origin, layout, origin.dtype(), derivation);
}

Value alias(const Value& x, Derivation::Form form) {
  Value same = newView(x, layoutOf(x), x.dtype(), {form}, panelsOf(*x));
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
  derivation.offset.elements = derivation.offset.elements.substitute(bindings);
  derivation.strides = bindings.apply(derivation.strides);
  Value result = newView(origin, layout, view.dtype, derivation,
                         panelsOf(view) != nullptr ? inputs[1] : nullptr);
  for (const Guard& guard : guardsOf(view)) {
    result = guarded(result, guard.margin.substitute(bindings), guard.reason);
  }
  return result;
}

NodeList operandsOf(const Node& node) {
  if (node.kind == Kind::View)
    return derivationOf(node).form == Derivation::Form::Stop ? NodeList()
                                                             : NodeList{originOf(node)};
  if (node.kind == Kind::After || node.kind == Kind::WindowGradient) return {node.inputs[0]};
  const bool isProduct = node.kind == Kind::MatMul || node.kind == Kind::Convolution;
  return isProduct ? node.inputs.slice(0, 2) : node.inputs;
}

Value detached(const Value& tensor) {
  const Node& base = *baseOf(*tensor);
  Value data = makeInput(base.dtype, base.shape, base.storage);
  if (tensor->kind != Kind::View) return data;
  return newView(data, layoutOf(tensor), tensor.dtype(), {Derivation::Form::Unknown},
                 panelsOf(*tensor));
}

}  // namespace lazuli
