// The inner loops of a convolution of NHWC images.
#pragma once

#include <algorithm>

#include "core/base/dtype.h"
#include "core/kernels/matmul/gemm.h"

namespace lazuli::kernels {

// One spatial axis. Tap t of output o reads position `o * stride + t * dilation - before`.
struct ConvolutionAxis {
  int64_t size;
  int64_t outputs;
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
};

// The taps of one output that lie inside the image, and the position of tap 0.
struct TapRange {
  int64_t start;
  Index first;
  Index last;
};

LAZULI_INLINE TapRange tapsInside(const ConvolutionAxis& axis, int64_t output) {
  const int64_t start = output * axis.stride - axis.before;
  const auto firstFrom = [&](int64_t position) {
    return static_cast<Index>(
        std::clamp<int64_t>(ceilDiv(position - start, axis.dilation), 0, axis.taps));
  };
  const bool endsInside = start + (axis.taps - 1) * axis.dilation < axis.size;
  return {start, start >= 0 ? 0 : firstFrom(0),
          endsInside ? static_cast<Index>(axis.taps) : firstFrom(axis.size)};
}

struct Convolution {
  ConvolutionAxis down;
  ConvolutionAxis across;
  Index channels;
  Index groupChannels;
  DType dtype;
};

// The images as a matrix that is never stored: a row for each output pixel, and a column for each
// tap and each channel of one group. This writes a tile of it, and up to 16 bytes past each row.
struct PatchTile {
  int64_t firstPixel;
  Index pixels;
  int64_t firstColumn;
  Index columns;
};
void gatherPatches(std::byte* to, Index rowBytes, const std::byte* images,
                   const Convolution& convolution, const PatchTile& tile);

// Output pixels `first` to `last`, where each float channel has a kernel of its own. Each tap has
// `period` weights: its channels, repeated until they fill whole vectors.
void convolveDepthwise(std::byte* out, const std::byte* images, const std::byte* weights,
                       Index period, const Convolution& convolution, int64_t first, int64_t last);

}  // namespace lazuli::kernels
