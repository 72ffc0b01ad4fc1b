// `js/ops/iterate.ts` has checked the shapes and dtypes.
#include "bindings/operations.h"
#include "core/transforms/loop.h"

namespace lazuli::bindings {
namespace {

Value valueOrNone(Argument item) { return item.isMissing() ? Value() : item.value(); }

Values iterate(Arguments a) {
  return makeLoop(
      {a[0].values(""), a[1].value(), a[2].values(""), a[3].values(""), valueOrNone(a[4])},
      a[5].values(""), a[6].operand(), valueOrNone(a[7]));
}

constexpr Operation kLoopOperations[] = {OPERATION("iterate", iterate(a))};

}  // namespace

Operations loopOperations() { return kLoopOperations; }

}  // namespace lazuli::bindings
