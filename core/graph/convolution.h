// The Convolution node: a cross-correlation of NHWC images with an HWIO kernel.
//
// Inputs: the contiguous images, the kernel, and the kernel in the form that the job reads. That is
// panels for each group's [taps * channels, outputs] matrix or, if it is depthwise, the kernel with
// its channels repeated to fill whole vectors.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

struct ConvolutionGeometry {
  // Tap t of output o reads position `o * stride + t * dilation - before`, or 0 if there is none.
  struct Axis {
    int64_t stride;
    int64_t dilation;
    Dim before;
  };

  std::array<Axis, 2> axes;  // down, then across
  int64_t groups;

  Dims encode() const {
    return {axes[0].stride,   axes[0].dilation, axes[0].before, axes[1].stride,
            axes[1].dilation, axes[1].before,   groups};
  }
  static ConvolutionGeometry decode(const Dims& attributes) {
    const auto axis = [&](int at) {
      return Axis{attributes[at].value(), attributes[at + 1].value(), attributes[at + 2]};
    };
    return {{axis(0), axis(3)}, attributes[6].value()};
  }
};

}  // namespace lazuli
