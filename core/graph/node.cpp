#include "core/graph/node.h"

namespace lazuli {

Value makeNode(Kind kind, DType dtype, Shape shape, NodeList inputs, Dims attributes,
               Opcode opcode) {
  checkShape(shape);
  static uint64_t serial = 0;
  Node* node = new Node;
  node->serial = ++serial;
  node->kind = kind;
  node->dtype = dtype;
  node->opcode = opcode;
  node->symbolic = kind == Kind::Slot || anySymbolic(shape) || anySymbolic(attributes);
  node->shape = std::move(shape);
  node->attributes = std::move(attributes);
  node->inputs = std::move(inputs);
  for (Node* input : node->inputs) {
    ++input->references;
    node->symbolic |= input->symbolic;
  }
  return Value(node);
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
