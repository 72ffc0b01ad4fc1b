// The vector loops that the stages share.
#pragma once

#include "core/kernels/linalg/stages.h"
#include "core/kernels/simd/simd.h"

namespace lazuli::kernels {

// Two registers and four, which give the processor independent chains of work.
using Doubles4 = simd::Vec<double, 4>;
using Doubles8 = simd::Vec<double, 8>;

inline constexpr double kEpsilon64 = std::numeric_limits<double>::epsilon();

inline int32_t* integersOf(const MatrixView& x, Index column = 0) {
  return reinterpret_cast<int32_t*>(x.column(column));
}

// Whether a sum of squares has neither overflowed nor lost digits to underflow.
inline bool isSafeSum(double squares) { return squares > 0x1p-900 && squares < 0x1p900; }
// If it has, the factor for the values that puts that right.
inline double rescueFor(double squares) { return squares < 1 ? 0x1p700 : 0x1p-600; }

double dotProduct(const double* x, const double* y, Index count);
// y += factor * x
void addMultiple(double* y, const double* x, double factor, Index count);
// y = factor * x, and they may be the same.
void setMultiple(double* y, const double* x, double factor, Index count);
void clearDoubles(double* y, Index count);
// Between -1 and 1, but never 0, and in no pattern that a matrix is likely to share.
double noiseAt(uint32_t position);
void copyDoubles(double* to, TileStrides toStrides, const double* from, TileStrides fromStrides,
                 Index rows, Index columns);

}  // namespace lazuli::kernels
