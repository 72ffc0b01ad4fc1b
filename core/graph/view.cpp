#include "core/graph/view.h"

#include "core/base/error.h"

namespace lazuli {
namespace {

int firstGuard(const Node& view) { return 1 + view.shape.size(); }

Dims encode(const Layout& layout, const Node& source) {
  Dims attributes{layout.offset};
  attributes.append(layout.strides);
  if (source.kind == Kind::View) {
    attributes.append(source.attributes.slice(firstGuard(source), source.attributes.size()));
  }
  return attributes;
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
  };
  if (!margin.substitute(bindings).isKnownBelow(0)) return;
  fail(ErrorCode::SlotMismatch, "with {}, {} (it needs {} >= 0)", bindings,
       kFaults[static_cast<int>(reason)], margin);
}

Layout layoutOf(const Node& node) {
  if (node.kind != Kind::View) return Layout::rowMajor(node.shape);
  return {node.shape, node.attributes.slice(1, firstGuard(node)), node.attributes[0]};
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
  return node.kind == Kind::View && node.inputs.size() > 1 ? node.inputs[1] : nullptr;
}

Value makeView(const Value& source, const Layout& layout, DType dtype) {
  return makeNode(Kind::View, dtype, layout.shape, {baseOf(*source)}, encode(layout, *source));
}

Value withPanels(const Value& source, const Value& panels) {
  return makeNode(Kind::View, source.dtype(), source.shape(), {baseOf(*source), panels.get()},
                  encode(layoutOf(source), *source));
}

Value guarded(const Value& source, Dim margin, Guard::Reason reason) {
  if (!margin.isSymbolic()) return source;
  for (const Guard& guard : guardsOf(*source)) {
    if (guard.margin == margin) return source;
  }
  Dims attributes = encode(layoutOf(source), *source);
  attributes.append({margin, static_cast<int>(reason)});
  return makeNode(Kind::View, source.dtype(), source.shape(), {baseOf(*source)}, attributes);
}

}  // namespace lazuli
