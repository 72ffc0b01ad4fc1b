// Joining and splitting complex values. All their arithmetic is built from these and from real
// operations, and so fuses and differentiates as those do.
#pragma once

#include "core/graph/value.h"

namespace lazuli {

// Both are f32, or both f64.
Value makeComplex(const Value& real, const Value& imaginary);
Value makeRealPart(const Value& z);
Value makeImaginaryPart(const Value& z);

[[noreturn]] void refuseComplex(DType dtype);

}  // namespace lazuli
