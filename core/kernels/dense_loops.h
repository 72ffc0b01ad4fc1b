// The vector loops that the dense steps share.
#pragma once

#include "core/kernels/dense.h"
#include "core/kernels/simd.h"

// For a step whose time is spent in the loops below, so that the compiler does not unroll its own.
#define LAZULI_COMPACT [[gnu::cold]]

namespace lazuli::kernels {

// Two registers and four, which give the processor independent chains of work.
using Doubles4 = simd::Vec<double, 4>;
using Doubles8 = simd::Vec<double, 8>;

inline constexpr double kEpsilon64 = std::numeric_limits<double>::epsilon();

double dotProduct(const double* x, const double* y, Index count);
// y += factor * x
void addMultiple(double* y, const double* x, double factor, Index count);
// y = factor * x, and they may be the same.
void setMultiple(double* y, const double* x, double factor, Index count);
void clearDoubles(double* y, Index count);
void copyDoubles(double* to, TileStrides toStrides, const double* from, TileStrides fromStrides,
                 Index rows, Index columns);

}  // namespace lazuli::kernels
