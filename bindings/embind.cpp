#include "bindings/embind.h"

#include "core/graph/view.h"

namespace lazuli::bindings {

double handleFor(Value value) {
  const int isSymbolic = value->symbolic ? 1 : 0;
  return 2.0 * valueHandles.add(std::move(value)) + isSymbolic;
}

double returnPromises(const Values& promises) {
  Results results;
  for (const Value& promise : promises) results.add(handleFor(promise));
  return static_cast<double>(promises.size());
}

double returnTensors(const Values& tensors) {
  Results results;
  for (const Value& tensor : tensors) {
    const Node* panels = panelsOf(*tensor);
    results.add(static_cast<double>(valueHandles.add(tensor)));
    results.add(static_cast<double>(baseOf(*tensor)->storage->id()));
    results.add(panels == nullptr ? 0.0 : static_cast<double>(panels->storage->id()));
  }
  return static_cast<double>(tensors.size());
}

}  // namespace lazuli::bindings
