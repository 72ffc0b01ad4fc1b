// Gradients of matrix products and convolutions, which are again of the same kind.
#include <algorithm>

#include "core/graph/lineage.h"
#include "core/ops/convolution.h"
#include "core/ops/derived_views.h"
#include "core/ops/layout.h"
#include "core/ops/linalg.h"
#include "core/ops/matmul.h"
#include "core/ops/reduce.h"
#include "core/transforms/attention.h"
#include "core/transforms/counterparts.h"
#include "core/transforms/gradient/gradient.h"
#include "core/transforms/gradient/rules.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

// [a, b, c, groups * d] becomes [a, b, d, groups * c].
Value swapWithinGroups(const Value& x, int64_t groups) {
  const Shape& shape = x.shape();
  if (groups == 1) return swapAxes(x, 2, 3);
  const Dim each = shape[3].floorDiv(groups);
  return reshape(swapAxes(reshape(x, {shape[0], shape[1], shape[2], groups, each}), 2, 4),
                 {shape[0], shape[1], each, shape[2] * groups});
}

// The batch becomes the channels, and `g` the kernel.
Value kernelGradient(const Value& x, const Value& kernel, const Value& g,
                     prim::Convolution geometry) {
  for (auto& axis : geometry.axes) std::swap(axis.stride, axis.dilation);
  const Axes batchThird{1, 2, 0, 3};
  const Value images =
      permuteAxes(swapWithinGroups(permuteAxes(x, batchThird), geometry.groups), {2, 0, 1, 3});
  const Value sums =
      convolve(images, permuteAxes(g, batchThird), geometry, kernel.shape()[0], kernel.shape()[1]);
  return permuteAxes(sums, batchThird);
}

// With fewer channels, most lanes of its loop would be idle.
Value withOwnLoop(const prim::WindowGradient& how, const Value& gradient, const Value& images,
                  const Value& g) {
  const bool areF32 =
      gradient.dtype() == DType::F32 && images.dtype() == DType::F32 && g.dtype() == DType::F32;
  if (!areF32 || images.shape()[3].isKnownBelow(4)) return gradient;
  return makeNode(how, DType::F32, gradient.shape(),
                  {gradient.get(), asContiguous(images).get(), asContiguous(g).get()});
}

}  // namespace

Value productGradient(const Value& a, const Value& b, const Value& g, int input) {
  const Value left = input == 0 ? g : transposeMatrices(a);
  const Value right = input == 0 ? transposeMatrices(b) : g;
  // The gradient of a transposed operand is computed transposed, so that nothing has to copy it.
  const Layout own = layoutOf(input == 0 ? a : b);
  if (!own.axes(own.rank() - 2, own.rank()).isTransposed()) return matmul(left, right, g.dtype());
  return transposeMatrices(matmul(transposeMatrices(right), transposeMatrices(left), g.dtype()));
}

Values attentionGradients(const Value& node, const Value& g, const Axes& needed) {
  StandIns standIns;
  const Values inputs = standIns.addInputsOf(*node);
  Values wanted;
  for (const int input : needed) wanted.push_back(inputs[input]);
  const Value result = attentionInBands(node->as<prim::Attention>(), inputs);
  const Values terms =
      standIns.fill(gradientsWhereAny(innerProduct(result, standIns.add(g)), wanted));
  Values gradients(inputs.size());
  for (int at = 0; at < needed.size(); ++at) gradients[needed[at]] = terms[at];
  return gradients;
}

Value convolutionGradient(const Value& node, const Value& g, int input) {
  const auto geometry = node->as<prim::Convolution>();
  const Value x = inputOf(node, 0);
  const Value kernel = inputOf(node, 1);
  if (input == 0)
    return convolveTransposed(g, swapWithinGroups(kernel, geometry.groups), geometry, x.shape());
  Value gradient = kernelGradient(x, kernel, g, geometry);
  const Shape& shape = kernel.shape();
  if (shape[2] != 1 || shape[3] != geometry.groups || anySymbolic(shape)) return gradient;
  return withOwnLoop({false, geometry.axes, {shape[0].value(), shape[1].value()}}, gradient, x, g);
}

const Node* pooledBy(const Node& node) {
  if (node.kind != Kind::Reduce || node.as<prim::Reduce>().combiner != Opcode::Maximum ||
      node.shape.size() != 4)
    return nullptr;
  // Only the pool's own windows and padding lie between the two.
  const Node* beneath = node.inputs[0];
  for (int assemblies = 0;
       beneath->kind == Kind::View || (beneath->kind == Kind::Assemble && assemblies++ < 2);) {
    if (beneath->kind == Kind::Assemble) {
      const auto isData = [](Node* part) { return baseOf(*part)->kind != Kind::Constant; };
      const auto data = std::ranges::find_if(beneath->inputs, isData);
      if (data == beneath->inputs.end()) break;
      beneath = *data;
    } else if (derivationOf(*beneath).form == Derivation::Form::Pooled) {
      return beneath;
    } else {
      beneath = originOf(*beneath);
    }
  }
  return nullptr;
}

Value poolGradient(const Value& images, const Value& gradient, const Node& pool, const Value& g) {
  const Dims& numbers = derivationOf(*images).strides;
  const Shape& windows = pool.inputs[0]->shape;
  const prim::WindowGradient how{
      true,
      {{{numbers[0].value(), 1, numbers[2]}, {numbers[1].value(), 1, numbers[3]}}},
      {windows[2].value(), windows[4].value()}};
  return withOwnLoop(how, gradient, images, g);
}

}  // namespace lazuli::autodiff
