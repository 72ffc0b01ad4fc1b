// Operations on a function that was traced over slots. Its tracer in `js/ops` has checked the
// shapes and dtypes.
#include "bindings/operations.h"
#include "core/transforms/batching/batching.h"
#include "core/transforms/gradient/gradient.h"
#include "core/transforms/gradient/rules.h"
#include "core/transforms/gradient/tangents.h"
#include "core/transforms/loop.h"

namespace lazuli::bindings {
namespace {

Value valueOrNone(Argument item) { return item.isMissing() ? Value() : item.value(); }

Values iterate(Arguments a) {
  return makeLoop(
      {a[0].values(""), a[1].value(), a[2].values(""), a[3].values(""), valueOrNone(a[4])},
      a[5].values(""), a[6].operand(), valueOrNone(a[7]));
}

std::vector<Replacement> paired(const Values& slots, const Values& values) {
  std::vector<Replacement> pairs;
  for (size_t at = 0; at < slots.size(); ++at) pairs.push_back({slots[at].get(), values[at]});
  return pairs;
}

Values asResults(Values results) {
  for (Value& result : results) result = autodiff::asResult(result);
  return results;
}

// The results, the slots, and the examples.
Values vmap(Arguments a) {
  const Values slots = a[1].values("");
  const Values examples = a[2].values("");
  return asResults(
      batching::batchAll(a[0].values(""), paired(slots, examples), examples[0].shape()[0]));
}

// The results, the slots, the inputs, and their tangents. It gives the results, then theirs.
Values jvp(Arguments a) {
  Values results = a[0].values("");
  const Values slots = a[1].values("");
  const Values moved = autodiff::tangentsWhereAny(results, paired(slots, a[3].values("")));
  for (size_t at = 0; at < moved.size(); ++at) {
    results.push_back(moved[at] ? moved[at]
                                : autodiff::filled(results[at].shape(), 0, results[at].dtype()));
  }
  return asResults(rewrite(results, paired(slots, a[2].values(""))));
}

constexpr Operation kTracingOperations[] = {
    OPERATION("iterate", iterate(a)),
    OPERATION("vmap", vmap(a)),
    OPERATION("jvp", jvp(a)),
};

}  // namespace

Operations tracingOperations() { return kTracingOperations; }

}  // namespace lazuli::bindings
