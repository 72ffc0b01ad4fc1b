// The graph: immutable, reference-counted nodes, each of which applies a primitive to its inputs.
#pragma once

#include <memory>
#include <span>

#include "core/base/registry.h"
#include "core/base/storage.h"
#include "core/graph/primitives/kinds.h"
#include "core/graph/value.h"

namespace lazuli {

class Ancestry;

// Every node but a View is row-major.
struct Node {
  Kind kind;
  DType dtype = DType::Bool;
  // Whether a slot or a symbol is at or beneath this node, so that only a skeleton can run it.
  bool symbolic = false;
  // An f64 that stands for a JavaScript number, and like one takes the dtype of a float beside it.
  bool isNumber = false;
  // An Input that was a Cache until it ran.
  bool wasCache = false;
  // Whether an `Ancestry` may name it.
  bool isAncestor = false;
  // Whether it is in `releasedNodes`.
  bool isReleased = false;
  int references = 0;
  // Working fields of `orderGraph`.
  int position = 0;
  uint64_t visit = 0;
  // Counts up as nodes are made.
  uint64_t serial = 0;
  NodeList inputs;
  Shape shape;
  std::shared_ptr<Storage> storage;
  // Of a node that stands for a graph which is no longer beneath it.
  std::shared_ptr<Ancestry> ancestry;

  explicit Node(Kind given) noexcept;
  virtual ~Node();

  // The primitive, which must be of the node's kind.
  template <typename P>
  const P& as() const;
  virtual void visitFields(FieldVisitor& visitor) = 0;
  // A node that has the same primitive, and nothing else yet.
  virtual Node* withSamePrimitive() const = 0;

  // Turns a Cache into an Input, letting go of the graph beneath it.
  void fillCache(Block result);
};

// By serial number, the nodes that outlive the host's hold on them. The host may ask for one again.
inline Registry<Node> releasedNodes;

// The primitive lies behind its node, so that the two take one allocation and no spare room.
template <typename P>
struct NodeOf final : Node {
  explicit NodeOf(P&& given) : Node(kindOf(given)), primitive(std::move(given)) {}
  explicit NodeOf(const P& given) : Node(kindOf(given)), primitive(given) {}

  void visitFields(FieldVisitor& visitor) override { visitField(primitive, visitor); }
  Node* withSamePrimitive() const override { return new NodeOf(primitive); }

  [[no_unique_address]] P primitive;
};

template <typename P>
const P& Node::as() const {
  return static_cast<const NodeOf<P>*>(this)->primitive;
}

inline Value::Value(Node* node) : node_(node) {
  if (node_ != nullptr) ++node_->references;
}
inline const Shape& Value::shape() const { return node_->shape; }
inline DType Value::dtype() const { return node_->dtype; }

// Takes a node that has only its primitive.
Value finishNode(Node* fresh, DType dtype, const Shape& shape, const NodeList& inputs);

template <typename Given, typename P = std::remove_cvref_t<Given>>
Value makeNode(Given&& primitive, DType dtype, const Shape& shape, const NodeList& inputs = {}) {
  auto* const node = new NodeOf<P>(std::forward<Given>(primitive));
  node->symbolic = holdsSymbol(node->primitive);
  return finishNode(node, dtype, shape, inputs);
}

// A node like `model`, over other inputs and with some symbols bound.
Value remakeNode(const Node& model, const NodeList& inputs, const Bindings& bindings = {});

// Those in its shape and its fields.
Dims symbolicSizesOf(Node& node);

}  // namespace lazuli
