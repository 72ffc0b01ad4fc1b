#include "core/ops/fft.h"

#include "core/base/error.h"
#include "core/graph/view.h"
#include "core/ops/axes.h"
#include "core/ops/operand.h"

namespace lazuli::ops {

Value fourier(const Value& x, prim::Fft transform, int64_t axis, std::optional<Dim> n) {
  if (transform.takesReal() && isComplex(x.dtype()))
    fail(ErrorCode::UnsupportedDType, "needs real values, got {}; fft takes complex ones",
         x.dtype());
  const DType parts = lanesOf(floatDType(partDType(x.dtype())));
  const Value source = convert(x, transform.takesReal() ? parts : complexDType(parts));
  transform.axis = resolveAxis(axis, x.shape());
  const Dim given = x.shape()[transform.axis];
  transform.n = n.value_or(transform.givesReal() ? 2 * (given - 1) : given);
  if (transform.n.isKnownBelow(1)) {
    fail(ErrorCode::InvalidArgument, "n must be at least 1, got {} for shape {}", transform.n,
         x.shape());
  }
  return makeFft(transform, guarded(source, transform.n - 1, Guard::Reason::NotEmpty),
                 transform.takesReal() ? transform.n.floorDiv(2) + 1 : transform.n);
}

}  // namespace lazuli::ops
