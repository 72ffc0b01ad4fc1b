// Where a value came from, which only gradients ask.
#pragma once

#include "core/graph/view.h"

namespace lazuli {

inline const Derivation& derivationOf(const Node& view) { return view.as<prim::View>().derivation; }
Node* originOf(const Node& view);

// `layout` is over the base of `origin`, whose guards carry over.
Value deriveView(const Value& origin, const Layout& layout, const Derivation& derivation);
// An equal value that is a node of its own, so that the two have their own gradients.
Value alias(const Value& x, Derivation::Form form = Derivation::Form::Reshape);
// `view` over other inputs, with some symbols bound. Its base may have become a view.
Value rebuildView(const Node& view, const NodeList& inputs, const Bindings& bindings);

// An equal tensor that shares its data, and no node, with the given one.
Value detached(const Value& tensor);

// What a gradient passes to from a node. A view's base and a product's panels only repeat another
// input.
NodeList operandsOf(const Node& node);

}  // namespace lazuli
