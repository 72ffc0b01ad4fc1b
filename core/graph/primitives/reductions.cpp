#include "core/graph/node.h"

namespace lazuli {
namespace {

Shape withoutAxes(const Shape& shape, const Axes& axes) {
  Shape kept;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!axes.contains(axis)) kept.push_back(shape[axis]);
  }
  return kept;
}

}  // namespace

Value makeReduce(const prim::Reduce& reduce, const Value& x) {
  if (isComplex(x.dtype())) {
    if (reduce.combiner != Opcode::Add) refuseComplex(x.dtype());
    const Value real = makeReduce(reduce, makeRealPart(x));
    return makeComplex(real, makeReduce(reduce, makeImaginaryPart(x)));
  }
  return makeNode(reduce, x.dtype(), withoutAxes(x.shape(), reduce.axes), {x.get()});
}

Value makeArgReduce(const prim::ArgReduce& reduce, const Value& x) {
  return makeNode(reduce, DType::I32, withoutAxes(x.shape(), reduce.axes), {x.get()});
}

Value makeScan(const prim::Scan& scan, const Value& x) {
  return makeNode(scan, x.dtype(), x.shape(), {x.get()});
}

double sumUnit(int64_t count) {
  // The exponent of an f32, which a graph can also work out from a symbolic count.
  const auto bound = static_cast<float>(static_cast<double>(2 * count - 1));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(bound) & 0x7F800000);
}

}  // namespace lazuli
