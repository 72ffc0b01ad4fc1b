// Making and reading views.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

Layout layoutOf(const Node& node);
inline Layout layoutOf(const Value& value) { return layoutOf(*value); }
inline Node* baseOf(Node& node) { return node.kind == Kind::View ? node.inputs[0] : &node; }
inline Dim offsetOf(const Node& node) {
  return node.kind == Kind::View ? node.as<prim::View>().offset.elements : 0;
}
std::span<const Guard> guardsOf(const Node& node);
// The panels that `packed()` attached, or null.
Node* panelsOf(const Node& node);

// `layout` is over the base of `source`, whose guards carry over. A `dtype` other than the base's
// reinterprets its bytes.
Value makeView(const Value& source, const Layout& layout, DType dtype);
inline Value makeView(const Value& source, const Layout& layout) {
  return makeView(source, layout, source.dtype());
}

Value withPanels(const Value& source, const Value& panels);

// The same value, which runs only if `margin` is not negative. A margin that is already known is
// the caller's to check, since it can give a better error.
Value guarded(const Value& source, Dim margin, Guard::Reason reason);

}  // namespace lazuli
