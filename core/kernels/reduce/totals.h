// What keeps long float sums accurate, and large ones finite.
#pragma once

#include "core/kernels/simd/loop.h"

namespace lazuli::kernels {

// The most f32 terms that may be added one after another. Each addition can be off by 2^-24 of the
// sum so far, and a whole sum must stay within 1e-4 of the sum of its terms' magnitudes.
inline constexpr Index kLongestF32Chain = 1024;

// Adds each term to its f64 total, which it starts if `isFirst`, and writes the total rounded.
// `rounded` may be `terms`.
void addToTotals(float* rounded, double* totals, const float* terms, Index count, bool isFirst);

// Multiplies f32 or f64 values by `factor`. Returns whether all the products are finite.
bool scaleFloats(void* out, const void* values, Index count, double factor, DType dtype);

// Replaces each f32 or f64 value that is not finite.
void replaceNonFinite(void* values, const void* replacements, Index count, DType dtype);

}  // namespace lazuli::kernels
