#include "core/transforms/rewrite.h"

#include "core/graph/ancestry.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/graph/order.h"

namespace lazuli {
namespace {

// A replacement must be row-major like the node that it stands for, since views address it so.
Value asRowMajor(const Value& value) {
  if (value->kind != Kind::View) return value;
  return layoutOf(value).isContiguous() && baseOf(*value)->dtype == value.dtype() ? value
                                                                                  : makeCopy(value);
}

}  // namespace

Values rewrite(std::span<const Value> roots, std::span<const Replacement> replacements,
               const Bindings& bindings) {
  NodeList replaced;
  for (const auto& [old, value] : replacements) replaced.push_back(old);
  const std::vector<Node*> order = orderGraph(roots, nullptr, replaced);
  Values rewritten(order.size());
  // A view is no other's base, so its readers take any layout.
  for (const auto& [old, value] : replacements)
    rewritten[old->position] = old->kind == Kind::View ? value : asRowMajor(value);
  // First, so that a size that breaks a guard is not reported as some shape that follows from it.
  for (const Node* node : order) {
    for (const Guard& guard : guardsOf(*node)) guard.check(bindings);
  }
  for (Node* node : order) {
    Value& result = rewritten[node->position];
    if (result) continue;
    NodeList inputs;
    for (const Node* input : node->inputs) inputs.push_back(rewritten[input->position].get());
    const Dims sizes = symbolicSizesOf(*node);
    if (inputs == node->inputs && bindings.apply(sizes) == sizes) {
      result = Value(node);
      continue;
    }
    result = node->kind == Kind::View ? rebuildView(*node, inputs, bindings)
                                      : remakeNode(*node, inputs, bindings);
    // A user may still hold the original, and ask for its gradient.
    if (!node->symbolic) result->ancestry = Ancestry::only(*node);
  }
  Values results;
  for (const Value& root : roots) results.push_back(rewritten[root->position]);
  return results;
}

}  // namespace lazuli
