#include "bindings/embind.h"

namespace lazuli::bindings {

double handleFor(const Value& value) { return 2.0 * hold(value) + (value->symbolic ? 1 : 0); }

double returnPromises(const Values& promises) {
  Results results;
  for (const Value& promise : promises) results.add(handleFor(promise));
  return static_cast<double>(promises.size());
}

}  // namespace lazuli::bindings
