// The stages of a Fourier transform. They work on lines of vectors, each of which holds one complex
// f64, or the complex f32 values of two rows.
#pragma once

#include <array>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/base/dtype.h"

namespace lazuli::kernels {

inline constexpr int kFftElementBytes = 16;
inline constexpr Index kLargestRadix = 61;
// The positions in a piece of `read`.
inline constexpr Index kFftPiece = 1 << 15;

// exp(2 pi i k / order), as the product of entries of two short tables.
class UnitRoots {
 public:
  using Complex = std::array<double, 2>;

  UnitRoots() = default;
  explicit UnitRoots(int64_t order);
  int64_t order() const { return order_; }
  // For k below the order. Quarter turns are exact.
  Complex operator[](int64_t k) const;

 private:
  int64_t order_ = 0;
  int fineBits_ = 0;
  std::vector<Complex> table_;
};

// How a row of the input or the output holds complex values. Strides are in elements.
struct ComplexRow {
  Index stride;
  Index imaginaryOffset;
  // The values that have each part. No value has only its imaginary one.
  Index reals;
  Index imaginaries;
};

struct FftParameters {
  Index length;
  Index radix;
  Index stride;
  // The factors of the real and the imaginary part.
  double factors[2];
  const UnitRoots* roots;
  const ComplexRow* row;
  // `read` notes the largest magnitudes of each piece of the line in the table, which has so many.
  Index peaks = 0;
  // Whether the first bin, and for `write` the last of `length`, are those of a real signal.
  bool isFirstReal = false;
  bool isLastReal = false;
};

// The positions from `first` up to `last` of a stage.
struct FftCall {
  const FftParameters& stage;
  std::byte* to;
  const std::byte* from;
  std::byte* table;
  // The rows that `read` and `write` use. f64 has only the first.
  std::byte* rows[2];
  Index first;
  Index last;
};

using FftKernel = void (*)(const FftCall&);

struct FftKernels {
  // Fills a table with roots of unity.
  FftKernel roots;
  // Fills a table of `length` with exp(pi i k^2 / n) for |k| < n, where the roots have order 2 n.
  FftKernel chirp;
  // From rows to a line, times the factors, and padded with zeros.
  FftKernel read;
  // Scales a row whose peak is near either end of the dtype's range, by a power of two. `read` does
  // that itself for a line of one piece.
  FftKernel rescale;
  // From a line to rows, times the factors, with that scaling undone. Zeros follow its `length`.
  FftKernel write;
  // One pass of Stockham's algorithm over a line of `length`, with a position for each butterfly.
  // `stride` is the product of the radices before.
  FftKernel (*pass)(Index radix);
  // Multiplies `length` values by the factors and by the table's conjugates. Zeros follow them.
  FftKernel modulate;
  // Converts between the spectrum of `2 * length` reals and that of the same as `length` pairs, in
  // place. `stride` is 1 for an inverse transform. It has a position for each two bins.
  FftKernel untangle;
  // Completes the spectrum of a real signal of odd `length` from its first half, in place.
  FftKernel mirror;
};

const FftKernels& fftKernelsFor(DType dtype);

}  // namespace lazuli::kernels
