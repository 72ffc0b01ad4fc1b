// Where a value came from, which only gradients ask.
//
// Views of views fold into one layout over their base, from which the value that a view was taken
// of cannot be told. So a view also records that value, its origin, and the step from there. An
// origin that is itself a view is the node's last input. The record lies between the strides and
// the guards in its attributes.
#pragma once

#include "core/graph/view.h"

namespace lazuli {

struct Derivation {
  enum class Step : uint8_t {
    Unknown,  // any layout, from `makeView`
    Reshape,  // the same elements in the same order
    Stop,     // the same, but no gradient passes
    Peaked,   // the same, used only up to a shift along an axis, whose peak is 0; details: the axis
    Permute,  // details: the order of the axes
    Flip,     // details: the axes
    Broadcast,  //
    Select,     // no element twice; details: an offset and strides, as if the origin were row-major
    Window,     // details: the axis and the step
  };

  Step step;
  Dims details;
};

Derivation derivationOf(const Node& view);
Node* originOf(const Node& view);

// `layout` is over the base of `origin`, whose guards carry over.
Value deriveView(const Value& origin, const Layout& layout, const Derivation& derivation);
// An equal value that is a node of its own, so that the two have their own gradients.
Value alias(const Value& x, Derivation::Step step = Derivation::Step::Reshape);
// `view` over other inputs, with some symbols bound. Its base may have become a view.
Value rebuildView(const Node& view, const NodeList& inputs, const Bindings& bindings);

// An equal tensor that shares its data, and no node, with the given one.
Value detached(const Value& tensor);

// What a gradient passes to from a node. A view's base and a product's panels only repeat another
// input.
NodeList operandsOf(const Node& node);

}  // namespace lazuli
