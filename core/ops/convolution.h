// Convolution and pooling of NHWC images.
#pragma once

#include "core/graph/node.h"
#include "core/ops/operand.h"

namespace lazuli::ops {

// Each list is for the height, then the width.
struct WindowOptions {
  Integers stride;
  Integers dilation;
  // Before and after each axis. Without any, just enough for one output for each stride.
  std::optional<Integers> padding;
};

Value conv2d(const Value& x, const Value& kernel, const WindowOptions& options, int64_t groups);
// Each pixel adds its multiple of the kernel to the result, and padding trims that.
Value convTranspose2d(const Value& x, const Value& kernel, const WindowOptions& options,
                      int64_t groups, const Integers& outputPadding);
Value maxPool2d(const Value& x, const Integers& size, const WindowOptions& options);
Value avgPool2d(const Value& x, const Integers& size, const WindowOptions& options);

// Unchecked, and for any output size. The result is not narrow.
Value convolve(const Value& x, const Value& kernel, const prim::Convolution& geometry, Dim height,
               Dim width);
// The same, for the transpose of a convolution of images of `shape`.
Value convolveTransposed(const Value& x, const Value& kernel, const prim::Convolution& geometry,
                         const Shape& shape);

}  // namespace lazuli::ops
