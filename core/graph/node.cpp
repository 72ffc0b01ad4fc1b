#include "core/graph/node.h"

#include "core/base/counters.h"

namespace lazuli {
namespace {

struct SymbolFinder final : FieldVisitor {
  void visit(Dim& field) override {
    if (field.isSymbolic()) found.push_back(field);
  }

  Dims found;
};

struct SymbolBinder final : FieldVisitor {
  explicit SymbolBinder(const Bindings& given) : bindings(given) {}
  void visit(Dim& field) override { field = field.substitute(bindings); }

  const Bindings& bindings;
};

}  // namespace

// Out of line, or each primitive would have a copy.
[[gnu::noinline]] Node::Node(Kind given) noexcept : kind(given) { ++counters.liveNodes; }

[[gnu::noinline]] Node::~Node() {
  --counters.liveNodes;
  if (isReleased) releasedNodes.remove(static_cast<int64_t>(serial));
}

Value finishNode(Node* fresh, DType dtype, const Shape& shape, const NodeList& inputs) {
  Value node(fresh);
  checkShape(shape);
  node->serial = ++counters.nodesMade;
  node->dtype = dtype;
  node->shape.append(shape);
  node->inputs.append(inputs);
  node->symbolic |= node->kind == Kind::Slot || node->kind == Kind::Boundary || anySymbolic(shape);
  for (Node* input : inputs) {
    ++input->references;
    node->symbolic |= input->symbolic;
  }
  return node;
}

Value remakeNode(const Node& model, const NodeList& inputs, const Bindings& bindings) {
  const Value node(model.withSamePrimitive());
  SymbolBinder binder(bindings);
  node->visitFields(binder);
  node->symbolic = !symbolicSizesOf(*node).empty();
  return finishNode(node.get(), model.dtype, bindings.apply(model.shape), inputs);
}

Dims symbolicSizesOf(Node& node) {
  SymbolFinder finder;
  for (Dim& size : node.shape) finder.visit(size);
  node.visitFields(finder);
  return std::move(finder.found);
}

void Node::fillCache(Block result) {
  wasCache = true;
  kind = Kind::Input;
  storage->fill(std::move(result));
  Value::release(inputs[0]);
  inputs.clear();
}

void Value::release(Node* node) noexcept {
  if (node == nullptr || --node->references > 0) return;
  // Chains run far deeper than the stack, and this must not allocate: the dead are linked through
  // their own `visit` fields.
  node->visit = 0;
  while (node != nullptr) {
    uint64_t next = node->visit;
    for (Node* input : node->inputs) {
      if (--input->references > 0) continue;
      input->visit = std::exchange(next, reinterpret_cast<uintptr_t>(input));
    }
    delete node;
    node = reinterpret_cast<Node*>(static_cast<uintptr_t>(next));
  }
}

}  // namespace lazuli
