// Discrete Fourier transforms. A complex value has a last axis of size 2.
#pragma once

#include <optional>

#include "core/graph/node.h"

namespace lazuli::ops {

// An Fft node crops or pads its input to what the transform takes, and its result to its own shape.
// So its adjoint is another such node.
struct Transform {
  bool isInverse;
  // The signal is real, and the spectrum has only its first n / 2 + 1 bins.
  bool isReal;
  // The result is divided by n.
  bool isScaled;
  int axis;
  Dim n;

  bool takesReal() const { return isReal && !isInverse; }
  bool givesReal() const { return isReal && isInverse; }
  static Transform decode(const Dims& attributes) {
    return {attributes[0] != 0, attributes[1] != 0, attributes[2] != 0,
            static_cast<int>(attributes[3].value()), attributes[4]};
  }
};

// `x` is f32 or f64, and `length` is the result's along the axis.
Value makeFft(const Value& x, const Transform& transform, Dim length);

Value fourier(const Value& x, bool isInverse, bool isReal, int64_t axis, std::optional<Dim> n);

}  // namespace lazuli::ops
