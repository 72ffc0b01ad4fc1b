// Gradients of matrix products and convolutions, which are again of the same kind.
#include <numeric>

#include "core/ops/convolution.h"
#include "core/ops/derived_views.h"
#include "core/ops/layout.h"
#include "core/ops/linalg.h"
#include "core/ops/matmul.h"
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

// A convolution of `g` with the kernel reversed. With a stride, the pixels fall into phases that
// each see only some of the taps, and each phase is a convolution of its own.
Value imageGradient(const Value& x, const Value& kernel, const Value& g,
                    const prim::Convolution& geometry) {
  const Value swapped = swapWithinGroups(kernel, geometry.groups);
  std::array<int64_t, 2> periods{};
  std::array<int64_t, 2> phases{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto& along = geometry.axes[axis];
    const Dim taps = kernel.shape()[axis];
    periods[axis] = along.stride / std::gcd(along.stride, along.dilation);
    phases[axis] = taps.isKnownBelow(periods[axis]) ? taps.value() : periods[axis];
  }
  const Layout whole = Layout::rowMajor(x.shape());
  std::vector<Part> parts{{filled(x.shape(), 0, g.dtype()), whole}};
  for (int64_t phase = 0; phase < phases[0] * phases[1]; ++phase) {
    Value taps = swapped;
    Layout place = whole;
    prim::Convolution backwards = geometry;
    for (int axis = 0; axis < 2; ++axis) {
      const auto& [stride, dilation, before] = geometry.axes[axis];
      const int64_t firstTap = axis == 0 ? phase / phases[1] : phase % phases[1];
      const Dim count = (kernel.shape()[axis] - firstTap).ceilDiv(periods[axis]);
      const Dim lastTap = (count - 1) * periods[axis] + firstTap;
      taps = selectRun(taps, axis, lastTap, count, -periods[axis]);
      const Dim reach = lastTap * dilation - before;
      const Dim firstPixel = reach.mod(stride);
      backwards.axes[axis] = {1, periods[axis] * dilation / stride, reach.floorDiv(stride)};
      place.offset = place.offset + firstPixel * place.strides[1 + axis];
      place.shape[1 + axis] = (x.shape()[1 + axis] - firstPixel).ceilDiv(stride);
      place.strides[1 + axis] = place.strides[1 + axis] * stride;
    }
    parts.push_back({convolve(g, taps, backwards, place.shape[1], place.shape[2]), place});
  }
  return parts.size() == 2 && parts[1].place == whole ? parts[1].value
                                                      : makeAssemble(x.shape(), parts);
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

Value convolutionGradient(const Value& node, const Value& g, int input) {
  const auto geometry = node->as<prim::Convolution>();
  const Value x = inputOf(node, 0);
  const Value kernel = inputOf(node, 1);
  return input == 0 ? imageGradient(x, kernel, asContiguous(g), geometry)
                    : kernelGradient(x, kernel, g, geometry);
}

}  // namespace lazuli::autodiff
