// Discrete Fourier transforms.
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
  // How many times the result is divided by the square root of n: 0, 1 or 2.
  int rootDivisions;
  int axis;
  Dim n;
  LAZULI_FIELDS(isInverse, isReal, rootDivisions, axis, n)

  bool takesReal() const { return isReal && !isInverse; }
  bool givesReal() const { return isReal && isInverse; }
};

}  // namespace prim

// `x` is complex, or f32 or f64 if the transform takes real values. `length` is the result's along
// the axis.
Value makeFft(const prim::Fft& transform, const Value& x, Dim length);

}  // namespace lazuli
