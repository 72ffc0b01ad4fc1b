#include "core/graph/node.h"

namespace lazuli {

Value makeFft(const prim::Fft& transform, const Value& x, Dim length) {
  Shape shape = x.shape();
  shape[transform.axis] = length;
  if (!transform.takesReal()) shape.pop_back();
  if (!transform.givesReal()) shape.push_back(2);
  return makeNode(transform, x.dtype(), shape, {x.get()});
}

}  // namespace lazuli
