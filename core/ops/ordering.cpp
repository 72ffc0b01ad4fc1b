#include "core/ops/ordering.h"

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/graph/view.h"
#include "core/ops/complex.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {
namespace {

Value wideAndContiguous(const Value& x, DType dtype) {
  if (dtype == DType::U128) refuse(dtype);
  return asContiguous(convert(x, lanesOf(dtype)));
}

Value order(const Value& x, std::optional<Dim> count, int64_t axis, prim::Sort options) {
  const int at = resolveAxis(axis, x.shape());
  const int last = x.rank() - 1;
  const Dim kept = count.value_or(x.shape()[at]);
  const Dim spare = x.shape()[at] - kept;
  if (kept.isKnownBelow(0) || spare.isKnownBelow(0)) {
    fail(ErrorCode::InvalidArgument, "k = {} does not fit axis {} of shape {}", kept, axis,
         x.shape());
  }
  const Value rows = wideAndContiguous(swapAxes(x, at, last), x.dtype());
  const Value sorted = makeSort(options, guarded(rows, spare, Guard::Reason::TopCount), kept);
  return cast(swapAxes(sorted, at, last), options.givesIndices ? DType::I32 : x.dtype());
}

}  // namespace

Value scan(Opcode opcode, const Value& x, int64_t axis) {
  const int at = resolveAxis(axis, x.shape());
  if (isComplex(x.dtype())) return complexScan(opcode, x, at);
  const bool totals = opcode == Opcode::Add || opcode == Opcode::Mul;
  const DType dtype = totals ? totalDType(opcode, x.dtype()) : x.dtype();
  return convert(makeScan({opcode, at}, wideAndContiguous(x, dtype)), dtype);
}

Value sort(const Value& x, int64_t axis, bool descending) {
  return order(x, std::nullopt, axis, {descending, false});
}

Value argsort(const Value& x, int64_t axis, bool descending) {
  return order(x, std::nullopt, axis, {descending, true});
}

Value topk(const Value& x, Dim count, int64_t axis, bool smallest) {
  return order(x, count, axis, {!smallest, false});
}

Value argtopk(const Value& x, Dim count, int64_t axis, bool smallest) {
  return order(x, count, axis, {!smallest, true});
}

}  // namespace lazuli::ops
