// The gradient rules. Each takes a node and its gradient `g`, of the same shape and dtype, and
// gives the gradient of one input. They build on `ops/`, so their results have gradients too.
#pragma once

#include <span>

#include "core/graph/node.h"

namespace lazuli::autodiff {

// By the rule for the node's kind, which is not View. Only for a Map is it in the node's shape.
Value inputGradient(const Value& node, const Value& g, int input);
// For a node with several results. Nothing stands for the gradient of one that the loss does not
// use.
Value inputGradient(const Value& node, const Values& g, int input);
// Of all a loop's inputs at once. Only the captured values among `needed` get one.
Values loopGradients(const Value& node, const Values& g, const Axes& needed);
// If `node` is a max pool's reduction, the `Pooled` view of its images.
const Node* pooledBy(const Node& node);
// The `gradient` of such images, in a quicker form if there is one. `g` is the pool's.
Value poolGradient(const Value& images, const Value& gradient, const Node& pool, const Value& g);
Values attentionGradients(const Value& node, const Value& g, const Axes& needed);

// In the node's shape: the caller sums it over the axes along which the input was broadcast.
// Nothing stands for zeros.
Value mapGradient(const Value& y, const Value& g, int input);
// `product`, but 0 where it is NaN and `factor` is 0.
Value zeroWins(const Value& factor, const Value& product);

// Whether an element is what the maximum or minimum `y` took.
Value attains(const Value& x, const Value& y);
// The gradient of a reduction, shaped to broadcast against its input.
Value withReducedAxes(const Value& node, const Value& g);
Value reduceGradient(const Value& node, const Value& g);
// The gradient of a softmax's input sums to 0 along its axis. At a lone peak the chain rule gives
// the difference of two nearly equal terms, so this takes it from the other elements.
Value balancedAtPeak(const Value& shifted, const Value& g, int axis);
Value scanGradient(const Value& node, const Value& g);

Value sortGradient(const Value& node, const Value& g);
Value gatherGradient(const Value& node, const Value& g);
Value scatterGradient(const Value& node, const Value& g, int input);

// The gradient of the view's origin, for any derivation but Select, Stop and Unknown.
Value viewGradient(const Value& node, const Value& g);
// `g` is contiguous.
Value assembleGradient(const Value& node, const Value& g, int input);
// The sum of the parts, each put in its place among zeros.
Value sumOfParts(const Shape& shape, std::vector<Part> parts);
// Adds each element of `g` to the position that `layout` gives it in a row-major `shape`.
Value sumAtPositions(const Value& g, const Layout& layout, const Shape& shape);
Value sumToShape(const Value& g, const Shape& shape);

// Of one operand of `a b`, all with the same batch axes.
Value productGradient(const Value& a, const Value& b, const Value& g, int input);
Value convolutionGradient(const Value& node, const Value& g, int input);

bool isBitcast(const Node& node);
inline Value inputOf(const Value& node, int input) { return Value(node->inputs[input]); }
// A broadcast scalar, which takes no memory.
Value filled(const Shape& shape, double value, DType dtype);
// The real number whose gradient in `a` is `b`.
Value innerProduct(const Value& a, const Value& b);
// The i32 positions along `axis`, shaped to broadcast against `shape`.
Value positionsAlong(const Shape& shape, int axis);
// Adds each element of `g` to the position along `axis` that `positions` gives it.
Value sumAlong(const Value& g, const Value& positions, int axis, const Shape& shape);

}  // namespace lazuli::autodiff
