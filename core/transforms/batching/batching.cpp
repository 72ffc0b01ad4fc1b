#include "core/transforms/batching/batching.h"

#include "core/transforms/batching/rules.h"
#include "core/transforms/counterparts.h"

namespace lazuli::batching {

Values batchWhereAny(const Values& roots, std::span<const Replacement> mapped, Dim size) {
  Counterparts batched(roots, mapped);
  for (const Node* node : batched.remaining()) {
    if (node->kind == Kind::View || node->kind == Kind::Result) {
      batched.follow(*node);
      continue;
    }
    const Values inputs = batched.ofInputs(*node);
    if (std::ranges::none_of(inputs, &Value::get)) continue;
    const bool isLoop = node->kind == Kind::Loop;
    const Values results =
        isLoop ? batchLoop(*node, inputs, size) : batchOperation(*node, inputs, size);
    if (isLoop) batched.restoreOrder();
    batched.set(*node, results);
  }
  return batched.ofAll(roots);
}

Values batchAll(const Values& roots, std::span<const Replacement> mapped, Dim size) {
  Values results = batchWhereAny(roots, mapped, size);
  for (size_t at = 0; at < roots.size(); ++at)
    results[at] = forEachExample(results[at], roots[at].get(), size);
  return results;
}

}  // namespace lazuli::batching
