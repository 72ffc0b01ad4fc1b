// Gradients of depthwise convolutions and of max pools, in f32, for some channels at a time.
#pragma once

#include "core/kernels/matmul/convolution.h"

namespace lazuli::kernels {

inline constexpr Index kGradientChannels = 16;

struct WindowBand {
  const float* images;
  const float* g;
  // Lines of `g`, counted through the batch.
  int64_t firstLine;
  int64_t lastLine;
  Index firstChannel;
};

// Adds to `sums`, which has kGradientChannels for each tap.
void addKernelGradient(double* sums, const WindowBand& band, const Convolution& windows);

// Adds to `out`, which is like the images. Ties share equally, and NaNs take all.
void addPoolGradient(float* out, const WindowBand& band, Index channels,
                     const Convolution& windows);

}  // namespace lazuli::kernels
