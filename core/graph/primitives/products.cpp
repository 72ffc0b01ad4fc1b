#include "core/base/panel_format.h"
#include "core/graph/node.h"

namespace lazuli {

Value makeAttention(const prim::Attention& attention, const Values& inputs) {
  Shape shape = inputs[prim::Attention::kQueries].shape();
  shape.back() = inputs[prim::Attention::kValues].shape().back();
  NodeList nodes;
  for (const Value& input : inputs) nodes.push_back(input.get());
  return makeNode(attention, DType::F32, shape, nodes);
}

Value makeMatMul(const prim::MatMul& product, DType accumulator, const Value& a, const Value& b,
                 const Value& panels) {
  Shape shape = a.shape();
  shape.back() = b.shape().back();
  NodeList inputs{a.get(), b.get()};
  if (panels) inputs.push_back(panels.get());
  return makeNode(product, accumulator, shape, inputs);
}

Value makePack(DType element, const Value& b) {
  Shape shape = b.shape().slice(0, b.rank() - 1);
  shape.back() = PanelFormat{element}.elementsFor(shape.back(), b.shape().back());
  return makeNode(prim::Pack{}, element, shape, {b.get()});
}

Value makeConvolution(const prim::Convolution& convolution, const Value& images,
                      const Value& kernel, const Value& prepared, Dim height, Dim width) {
  return makeNode(convolution, images.dtype(),
                  {images.shape()[0], height, width, kernel.shape()[3]},
                  {images.get(), kernel.get(), prepared.get()});
}

}  // namespace lazuli
