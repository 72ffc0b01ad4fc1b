// One row by panels of codes, in integers. Each stretch of the row is rounded to 16 bits, which is
// far finer than the codes are, and then a dot instruction takes eight weights.
#pragma once

#include "core/kernels/matmul/small_weights.h"

namespace lazuli::kernels {

class CodedRow {
 public:
  // `a` has zeros up to a multiple of 8, and stands for the rows from `first`, also such a
  // multiple. It keeps 8 bytes an element in `scratch`.
  CodedRow(const float* a, Index first, Index depth, CodeFormat codes, std::byte* scratch);

  // Writes four vectors, for two panels.
  void multiply(simd::F32* sums, const std::byte* panel, const std::byte* other) const;

 private:
  // Rows of one group, few enough for their sum to fit 32 bits.
  struct Stretch {
    Index record;
    Index words;
    Index wordBytes;
    // What a step of the rounded elements is worth, and minus their sum in such steps.
    float unit;
    float total;
  };

  template <int Bits>
  void multiplyAs(simd::F32* sums, const std::byte* panel, const std::byte* other) const;

  int bits_;
  // In the pairs that a word's two halves have.
  std::byte* factors_;
  Stretch* stretches_;
  Stretch* end_;
};

}  // namespace lazuli::kernels
