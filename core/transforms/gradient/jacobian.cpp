// One row or one column, batched over the rows of an identity matrix.
#include "core/base/error.h"
#include "core/graph/view.h"
#include "core/ops/creation.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/ops/reduce.h"
#include "core/transforms/batching/batching.h"
#include "core/transforms/gradient/gradient.h"
#include "core/transforms/gradient/rules.h"
#include "core/transforms/gradient/tangents.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

// `line` for each way to set one element of `slot`, as the rows of a matrix.
Value forEachElement(const Value& line, const Value& slot) {
  Shape shape = slot.shape();
  shape.insert(0, slot.size());
  const Replacement basis{slot.get(), reshape(eye(slot.size(), slot.dtype()), shape)};
  const Value lines = batching::batchAll({line}, std::span(&basis, 1), slot.size())[0];
  return reshape(lines, {slot.size(), line.size()});
}

}  // namespace

Value jacobian(const Value& y, const Value& x) {
  if (!isFloat(y.dtype()) || !isInexact(x.dtype())) {
    fail(ErrorCode::UnsupportedDType,
         "needs a real float, and a float or complex value that it varies with, got {} and {}",
         y.dtype(), x.dtype());
  }
  Shape shape = y.shape();
  shape.append(x.shape());
  // A selection, so that an infinite slope stays in its own row.
  const Value isChosen = makeSlot(DType::Bool, y.shape());
  const Value row = gradientsWhereAny(sum(where(isChosen, y, 0.0), {}), {x})[0];
  if (!row) return asResult(filled(shape, 0, x.dtype()));
  // A few parameters of many residuals, as in fitting a curve, are far cheaper by columns.
  const bool isTall = !x.size().isSymbolic() && !y.size().isKnownBelow(2 * x.size().value() + 1);
  if (!isTall || isComplex(x.dtype()) || !layoutOf(x).isContiguous())
    return asResult(reshape(forEachElement(row, isChosen), shape));
  const Replacement seed{x.get(), makeSlot(x.dtype(), x.shape())};
  const Value column = tangentsWhereAny({y}, std::span(&seed, 1))[0];
  if (!column) return asResult(filled(shape, 0, x.dtype()));
  const Value columns = convert(forEachElement(column, seed.value), x.dtype());
  return asResult(reshape(swapAxes(columns, 0, 1), shape));
}

}  // namespace lazuli::autodiff
