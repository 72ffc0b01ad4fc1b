// Discrete Fourier transforms. A complex value has a last axis of size 2.
#pragma once

#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// It crops or pads its input to what the transform takes, and its result to its own shape. So its
// adjoint is another such node.
struct Fft {
  bool isInverse;
  // The signal is real, and the spectrum has only its first n / 2 + 1 bins.
  bool isReal;
  // The result is divided by n.
  bool isScaled;
  int axis;
  Dim n;
  LAZULI_FIELDS(isInverse, isReal, isScaled, axis, n)

  bool takesReal() const { return isReal && !isInverse; }
  bool givesReal() const { return isReal && isInverse; }
};

}  // namespace prim

// `x` is f32 or f64, and `length` is the result's along the axis.
Value makeFft(const prim::Fft& transform, const Value& x, Dim length);

}  // namespace lazuli
