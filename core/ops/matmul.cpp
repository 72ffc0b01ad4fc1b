#include "core/ops/matmul.h"

#include "core/base/error.h"
#include "core/base/panel_format.h"
#include "core/graph/primitives.h"
#include "core/graph/view.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

Value withBatch(const Value& x, Shape batch, int ownAxes) {
  batch.append(x.shape().slice(x.rank() - ownAxes, x.rank()));
  return batch == x.shape() ? x : broadcast(x, batch);
}

Value panelsFor(const Value& a, const Value& b, DType element) {
  Node* attached = panelsOf(*b);
  if (attached != nullptr && attached->dtype == element) return Value(attached);
  // A skeleton computes once whatever has no slot beneath it, so its weights are packed for free.
  const bool isMatrixVector = a.shape()[a.rank() - 2] == 1 || b.shape().back() == 1;
  return a->symbolic && !b->symbolic && !isMatrixVector ? makePack(element, b) : Value();
}

}  // namespace

Value matmul(const Value& a, const Operand& b, std::optional<DType> widened) {
  const Shape otherShape = b.tensor() != nullptr ? b.tensor()->shape() : Shape();
  if (a.rank() == 0 || otherShape.empty()) {
    fail(ErrorCode::CannotMatMul, "an operand has rank 0: {} by {}", a.shape(), otherShape);
  }
  const Value left = a.rank() == 1 ? unsqueeze(a, 0) : a;
  const Value right = otherShape.size() == 1 ? unsqueeze(*b.tensor(), 1) : *b.tensor();
  if (left.shape().back() != right.shape()[right.rank() - 2]) {
    fail(ErrorCode::CannotMatMul, "inner sizes differ: {} by {}", a.shape(), otherShape);
  }
  const DType promoted = promote(left.dtype(), right.dtype());
  const DType dtype = widened.value_or(promoted);
  if (promote(promoted, dtype) != dtype) {
    fail(ErrorCode::UnsupportedDType, "a product of {} cannot widen to {}", promoted, dtype);
  }

  Shape shape = broadcastShapes(left.shape().slice(0, left.rank() - 2),
                                right.shape().slice(0, right.rank() - 2));
  const DType accumulator = lanesOf(dtype);
  const Value panels =
      panelsFor(left, right, PanelFormat::of(left.dtype(), right.dtype(), accumulator).element);
  const Value product =
      makeMatMul(accumulator, withBatch(left, shape, 2), withBatch(right, shape, 2),
                 panels ? withBatch(panels, shape, 1) : panels);
  if (a.rank() > 1) shape.push_back(left.shape()[left.rank() - 2]);
  if (otherShape.size() > 1) shape.push_back(right.shape().back());
  return convert(shape == product.shape() ? product : reshape(product, shape), dtype);
}

Value packPanels(const Value& b) {
  if (b.rank() < 2) return {};
  return makePack(PanelFormat::of(b.dtype(), b.dtype(), lanesOf(b.dtype())).element, b);
}

}  // namespace lazuli::ops
