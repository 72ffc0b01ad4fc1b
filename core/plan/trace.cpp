#include "core/plan/trace.h"

#include "core/graph/order.h"

namespace lazuli {
namespace {

// Seven bits a byte, so that the usual small numbers keep a key short.
void append(std::string& key, int64_t number) {
  auto rest = static_cast<uint64_t>(number);
  for (; rest >= 0x80; rest >>= 7) key.push_back(static_cast<char>(rest | 0x80));
  key.push_back(static_cast<char>(rest));
}

void append(std::string& key, std::span<const Dim> dims) {
  append(key, std::ssize(dims));
  for (const Dim dim : dims) append(key, dim.value());
}

}  // namespace

bool isArgument(const Node& node) {
  if (node.kind == Kind::View) return !node.symbolic && node.inputs[0]->kind == Kind::Input;
  return node.kind == Kind::Input || node.kind == Kind::Slot || node.kind == Kind::Constant ||
         node.kind == Kind::Size;
}

Trace::Trace(std::span<const Value> roots) : roots(roots), order(orderGraph(roots, isArgument)) {}

Values Trace::nodesAt(const std::vector<NodeBuffer>& entries) const {
  Values nodes;
  nodes.reserve(entries.size());
  for (const NodeBuffer& entry : entries) nodes.emplace_back(order[entry.position]);
  return nodes;
}

std::string Trace::key() const {
  std::string key;
  key.reserve(12 * order.size());
  append(key, std::ssize(roots));
  for (const Value& root : roots) append(key, root->position);
  for (const Node* node : order) {
    const bool isLeaf = isArgument(*node);
    append(key, 2 * static_cast<int>(node->kind) + (isLeaf ? 1 : 0));
    append(key, static_cast<int>(node->dtype));
    append(key, node->shape);
    if (isLeaf) {
      if (node->kind == Kind::View)
        append(key, std::span(node->attributes).subspan(1, node->shape.size()));
      continue;
    }
    append(key, static_cast<int>(node->opcode));
    append(key, node->attributes);
    append(key, node->inputs.size());
    for (const Node* input : node->inputs) append(key, node->position - input->position);
  }
  return key;
}

}  // namespace lazuli
