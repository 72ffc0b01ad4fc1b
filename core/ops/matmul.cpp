#include "core/ops/matmul.h"

#include "core/base/error.h"
#include "core/base/panel_format.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/ops/complex.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

Value withBatch(const Value& x, const Shape& batch, int ownAxes) {
  if (batch.empty()) return x;
  Shape shape = batch;
  shape.append(x.shape().slice(x.rank() - ownAxes, x.rank()));
  return shape == x.shape() ? x : broadcast(x, shape);
}

bool widensTo(const Node& panels, DType element) {
  if (panels.dtype == element) return true;
  const bool isByte = bytesOf(panels.dtype) == 1;
  if (element != DType::F32) return isByte && element == DType::I16;
  return isByte || lanesOf(panels.dtype) == DType::F32 || CodeFormat::of(panels.dtype, 0).bits != 0;
}

// Weights that widen exactly to `element` stay in their own dtype.
Value packFor(DType element, const Value& b) {
  const Value own = packPanels(b);
  return widensTo(*own, element) ? own : makePack(element, b);
}

Value panelsFor(const Value& a, const Value& b, DType element, prim::MatMul& product) {
  if (Node* attached = panelsOf(*b); attached != nullptr && widensTo(*attached, element)) {
    const auto [bits, groupSize] = CodeFormat::of(attached->dtype, attached->shape.back());
    product = {baseOf(*b)->kind != Kind::Input, bits, groupSize};
    return bits == 0 ? Value(attached) : reshape(Value(attached), {sizeOf(attached->shape)});
  }
  // A skeleton computes once whatever has no slot beneath it, so its weights are packed for free.
  const bool isMatrixVector = a.shape()[a.rank() - 2] == 1 || b.shape().back() == 1;
  return a->symbolic && !b->symbolic && !isMatrixVector ? packFor(element, b) : Value();
}

}  // namespace

Value matmul(const Value& a, const Operand& b, std::optional<DType> widened) {
  const Shape otherShape = b.tensor() != nullptr ? b.tensor()->shape() : Shape();
  if (a.rank() == 0 || otherShape.empty()) {
    fail(ErrorCode::CannotMatMul, "an operand has rank 0: {} by {}", a.shape(), otherShape);
  }
  if (a.shape().back() != otherShape[std::max(otherShape.size() - 2, 0)]) {
    fail(ErrorCode::CannotMatMul, "inner sizes differ: {} by {}", a.shape(), otherShape);
  }
  const DType promoted = promote(a.dtype(), b.tensor()->dtype());
  const DType dtype = widened.value_or(promoted);
  if (promote(promoted, dtype) != dtype) {
    fail(ErrorCode::UnsupportedDType, "a product of {} cannot widen to {}", promoted, dtype);
  }

  if (isComplex(dtype)) return complexMatMul(a, *b.tensor(), dtype);
  const DType accumulator = lanesOf(dtype);
  // As a sum, a dot product fuses with what makes its operands, and threads share it.
  if (a.rank() == 1 && otherShape.size() == 1 && isFloat(dtype)) {
    const Value terms = mul(convert(a, accumulator), convert(*b.tensor(), accumulator));
    return convert(makeReduce({Opcode::Add, {0}}, terms), dtype);
  }

  const Value left = a.rank() == 1 ? unsqueeze(a, 0) : a;
  const Value right = otherShape.size() == 1 ? unsqueeze(*b.tensor(), 1) : *b.tensor();
  Shape shape = broadcastShapes(left.shape().slice(0, left.rank() - 2),
                                right.shape().slice(0, right.rank() - 2));
  prim::MatMul how;
  const Value panels = panelsFor(
      left, right, PanelFormat::of(left.dtype(), right.dtype(), accumulator).element, how);
  const Value product =
      makeMatMul(how, accumulator, withBatch(left, shape, 2), withBatch(right, shape, 2),
                 panels ? withBatch(panels, shape, 1) : panels);
  if (a.rank() > 1) shape.push_back(left.shape()[left.rank() - 2]);
  if (otherShape.size() > 1) shape.push_back(right.shape().back());
  return convert(shape == product.shape()
                     ? product
                     : deriveView(product, Layout::rowMajor(shape), {Derivation::Form::Reshape}),
                 dtype);
}

Value packPanels(const Value& b) {
  if (b.rank() < 2 || isComplex(b.dtype())) return {};
  const DType dtype = b.dtype();
  const Value panels = makePack(PanelFormat::of(dtype, dtype, lanesOf(dtype)).element, b);
  const bool staysNarrow = isFloat(dtype) || dtype == DType::I8 || dtype == DType::U8;
  return staysNarrow ? convert(panels, dtype) : panels;
}

Value withStoredPanels(const Value& b, const Value& stored, int codeBits) {
  Shape shape = stored.shape();
  const DType dtype = codeBits == 0 ? stored.dtype() : CodeFormat::dtypeFor(codeBits);
  shape.back() = shape.back().floorDiv(bytesOf(dtype) / bytesOf(stored.dtype()));
  return withPanels(b, makeInput(dtype, shape, baseOf(*stored)->storage));
}

}  // namespace lazuli::ops
