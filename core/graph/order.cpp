#include "core/graph/order.h"

namespace lazuli {

std::vector<Node*> orderGraph(std::span<const Value> roots, NodePredicate isLeaf,
                              std::span<Node* const> leaves) {
  static uint64_t visit = 0;
  ++visit;
  std::vector<Node*> order;
  SmallVector<Node*, 32> path;
  order.reserve(32);
  for (Node* leaf : leaves) {
    if (std::exchange(leaf->visit, visit) == visit) continue;
    leaf->position = static_cast<int>(order.size());
    order.push_back(leaf);
  }
  // While a node is on the path, its position counts the inputs already entered.
  const auto enter = [&](Node* node) {
    if (std::exchange(node->visit, visit) == visit) return;
    node->position = isLeaf != nullptr && isLeaf(*node) ? node->inputs.size() : 0;
    path.push_back(node);
  };
  for (const Value& root : roots) {
    enter(root.get());
    while (!path.empty()) {
      Node* node = path.back();
      if (node->position < node->inputs.size()) {
        enter(node->inputs[node->position++]);
      } else {
        node->position = static_cast<int>(order.size());
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace lazuli
