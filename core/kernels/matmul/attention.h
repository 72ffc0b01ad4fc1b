// The softmax between the two products of attention.
#pragma once

#include "core/base/arithmetic.h"

namespace lazuli::kernels {

// Turns the first `seen` scores into weights that are not yet normalised, and the rest up to
// `count` into zeros. `bias` may be null. It returns their sum, and may write a vector past them.
float weighScores(float* scores, const float* bias, float scale, Index seen, Index count);

void scaleRow(float* row, Index count, float factor);

}  // namespace lazuli::kernels
