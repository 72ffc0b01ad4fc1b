// The circular functions and their inverses, within 4 ulp everywhere.
#pragma once

#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// Each is a `Loop` on floats or doubles.
template <typename T>
struct Trigonometry {
  using Function = std::remove_pointer_t<Loop>;
  static Function sin, cos, tan, asin, acos, atan, atan2;
};

extern template struct Trigonometry<float>;
extern template struct Trigonometry<double>;

}  // namespace lazuli::kernels
