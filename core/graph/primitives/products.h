// Matrix products and convolutions.
#pragma once

#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// [...batch, m, k] by [...batch, k, n], in any dtypes that convert to the result's. A third input,
// if there is one, is the second packed.
struct MatMul {
  // The second input is there for gradients, and is not computed.
  bool readsOnlyPanels = false;
  // See `CodeFormat`.
  int codeBits = 0;
  int groupSize = 0;
  LAZULI_FIELDS(readsOnlyPanels, codeBits, groupSize)
};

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

// A gradient that has a loop of its own in f32. Its first input is the same gradient as other
// operations, which transforms see and no run computes. Then come the contiguous images and the
// gradient of the result.
struct WindowGradient {
  // Of the images of a max pool, or else of a depthwise kernel.
  bool isOfPool;
  std::array<Convolution::Axis, 2> axes;
  std::array<int64_t, 2> taps;
  LAZULI_FIELDS(isOfPool, axes, taps)
};

// softmax(scale q kᵀ + bias) v in f32, a few rows at a time. A row that sees no key gives zeros.
//
// Inputs: q, k and v, [...batch, tokens, width]; how many keys count, i32 [...batch]; and perhaps
// an f32 bias that broadcasts to the scores, in which -Infinity hides a key.
struct Attention {
  enum Input : uint8_t { kQueries, kKeys, kValues, kLengths, kBias };

  double scale;
  // The last query sees all the keys that count, and each before it one fewer.
  bool isCausal;
  LAZULI_FIELDS(scale, isCausal)
};

}  // namespace prim

Value makeAttention(const prim::Attention& attention, const Values& inputs);
Value makeMatMul(const prim::MatMul& product, DType accumulator, const Value& a, const Value& b,
                 const Value& panels);
Value makePack(DType element, const Value& b);
Value makeConvolution(const prim::Convolution& convolution, const Value& images,
                      const Value& kernel, const Value& prepared, Dim height, Dim width);

}  // namespace lazuli
