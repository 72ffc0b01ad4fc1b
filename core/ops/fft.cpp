#include "core/ops/fft.h"

#include "core/base/error.h"
#include "core/graph/view.h"
#include "core/ops/axes.h"
#include "core/ops/operand.h"

namespace lazuli::ops {

Value fourier(const Value& x, bool isInverse, bool isReal, int64_t axis, std::optional<Dim> n) {
  prim::Fft transform{isInverse, isReal, isInverse, 0, 0};
  Shape shape = x.shape();
  Value source = convert(x, lanesOf(floatDType(x.dtype())));
  if (!transform.takesReal()) {
    if (x.rank() < 2 || (!shape.back().isSymbolic() && shape.back() != 2)) {
      fail(ErrorCode::InvalidArgument,
           "needs complex values, as a last axis of size 2, got shape {}; rfft takes real ones",
           shape);
    }
    source = guarded(guarded(source, shape.back() - 2, Guard::Reason::Reshape), 2 - shape.back(),
                     Guard::Reason::Reshape);
    shape.pop_back();
  }
  transform.axis = resolveAxis(axis, shape);
  const Dim given = shape[transform.axis];
  transform.n = n.value_or(transform.givesReal() ? 2 * (given - 1) : given);
  if (transform.n.isKnownBelow(1)) {
    fail(ErrorCode::InvalidArgument, "n must be at least 1, got {} for shape {}", transform.n,
         x.shape());
  }
  return makeFft(transform, guarded(source, transform.n - 1, Guard::Reason::NotEmpty),
                 transform.takesReal() ? transform.n.floorDiv(2) + 1 : transform.n);
}

}  // namespace lazuli::ops
