// Panels that are narrower than the product works in. They widen a block at a time, or for a single
// row, in registers.
#pragma once

#include <utility>

#include "core/kernels/matmul/pack.h"

namespace lazuli::kernels {

struct Panels {
  // The first panel, at its first row. Null if the operand is not packed.
  const std::byte* data = nullptr;
  Index panelBytes = 0;
  // That of the PanelFormat, unless they are narrower.
  DType dtype = DType::Bool;
  CodeFormat codes{};

  Panels from(Index panel) const {
    return {offsetBy(data, int64_t{panel} * panelBytes), panelBytes, dtype, codes};
  }
};

// Writes `depth` rows of one panel, from row `first`, in `format`.
void widenPanel(std::byte* to, const Panels& panel, Index first, Index depth, PanelFormat format);

// The compiler would convert what it knows not to be negative as unsigned, which x86 does slowly.
LAZULI_INLINE simd::F32 floatsOf(auto whole) {
  return __builtin_convertvector(simd::unseen(simd::as<simd::I32>(whole)), simd::F32);
}

// These three are of four columns.
LAZULI_INLINE simd::F32 scalesIn(const std::byte* record, Index half) {
  return simd::load<simd::F32>(record + 16 * half);
}

LAZULI_INLINE simd::F32 zerosIn(const std::byte* record, Index half) {
  const auto bytes = simd::load<simd::Vec<uint8_t, 4>>(record + PanelFormat::kRowBytes + 4 * half);
  return floatsOf(__builtin_convertvector(bytes, simd::I32));
}

template <typename Byte>
LAZULI_INLINE simd::I32 pairsAt(const std::byte* bytes) {
  return simd::as<simd::I32>(
      __builtin_convertvector(simd::load<simd::Vec<Byte, 8>>(bytes), simd::I16));
}

template <typename Byte>
LAZULI_INLINE std::pair<simd::F32, simd::F32> floatsOfPairs(const std::byte* bytes) {
  const simd::I32 pairs = pairsAt<Byte>(bytes);
  return {floatsOf(simd::as<simd::I32>(simd::as<simd::U32>(pairs) << 16) >> 16),
          floatsOf(pairs >> 16)};
}

}  // namespace lazuli::kernels
