// Matrix products and convolutions.
#pragma once

#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// [...batch, m, k] by [...batch, k, n], in any dtypes that convert to the result's. A third input,
// if there is one, is the second packed.
struct MatMul {};

// A product's right operand in panels, with shape [...batch, elements].
struct Pack {};

// A cross-correlation of NHWC images with an HWIO kernel.
//
// Inputs: the contiguous images, the kernel, and the kernel in the form that the job reads. That is
// panels for each group's [taps * channels, outputs] matrix or, if it is depthwise, the kernel with
// its channels repeated to fill whole vectors.
struct Convolution {
  // Tap t of output o reads position `o * stride + t * dilation - before`, or 0 if there is none.
  struct Axis {
    int64_t stride;
    int64_t dilation;
    Dim before;
    LAZULI_FIELDS(stride, dilation, before)
  };

  std::array<Axis, 2> axes;  // down, then across
  int64_t groups;
  LAZULI_FIELDS(axes, groups)
};

}  // namespace prim

Value makeMatMul(DType accumulator, const Value& a, const Value& b, const Value& panels);
Value makePack(DType element, const Value& b);
Value makeConvolution(const prim::Convolution& convolution, const Value& images,
                      const Value& kernel, const Value& prepared, Dim height, Dim width);

}  // namespace lazuli
