#include "core/graph/node.h"

namespace lazuli {

Value makeFft(const prim::Fft& transform, const Value& x, Dim length) {
  Shape shape = x.shape();
  shape[transform.axis] = length;
  const DType dtype = transform.givesReal() ? partDType(x.dtype()) : complexDType(x.dtype());
  return makeNode(transform, dtype, shape, {x.get()});
}

}  // namespace lazuli
