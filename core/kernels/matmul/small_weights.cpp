#include "core/kernels/matmul/small_weights.h"

#include <algorithm>

namespace lazuli::kernels {
namespace {

using simd::F32;
using simd::load;
using simd::store;
using simd::U32;

constexpr Index kWordRowBytes = PanelFormat::kRowBytes;

void widenCodes(std::byte* to, const Panels& panel, Index first, Index depth) {
  const auto [bits, groupSize] = panel.codes;
  const U32 mask = simd::splat<U32>((1U << bits) - 1);
  for (Index row = first; row < first + depth;) {
    const std::byte* const record = panel.data + row / groupSize * panel.codes.recordBytes();
    const F32 scales[] = {scalesIn(record, 0), scalesIn(record, 1)};
    const F32 zeros[] = {zerosIn(record, 0), zerosIn(record, 1)};
    const Index count = std::min<Index>(first + depth - row, groupSize - row % groupSize);
    const Index start = row % groupSize * bits;
    LAZULI_PLAIN_LOOP
    for (Index bit = start; bit < start + count * bits; bit += bits, to += kWordRowBytes) {
      // A row of words has as many bytes as a word has bits.
      const std::byte* const words = record + CodeFormat::kHeaderBytes + (bit & ~31);
      for (Index half = 0; half < 2; ++half) {
        const U32 codes = load<U32>(words + 16 * half) >> static_cast<uint32_t>(bit & 31) & mask;
        store(to + 16 * half, (floatsOf(codes) - zeros[half]) * scales[half]);
      }
    }
    row += count;
  }
}

// A step is a pair of rows.
template <typename Byte>
void widenPairs(std::byte* to, const std::byte* from, Index steps, bool toFloats) {
  LAZULI_PLAIN_LOOP
  for (Index step = 0; step < steps; ++step, from += 16) {
    for (Index half = 0; half < 2; ++half) {
      if (toFloats) {
        std::byte* const rows = to + 2 * step * kWordRowBytes + 16 * half;
        const auto [first, second] = floatsOfPairs<Byte>(from + 8 * half);
        store(rows, first);
        store(rows + kWordRowBytes, second);
      } else {
        store(to + step * kWordRowBytes + 16 * half, pairsAt<Byte>(from + 8 * half));
      }
    }
  }
}

}  // namespace

void widenPanel(std::byte* to, const Panels& panel, Index first, Index depth, PanelFormat format) {
  if (panel.codes.bits != 0) return widenCodes(to, panel, first, depth);
  const Index columns = format.columns();
  const std::byte* const from =
      offsetBy(panel.data, int64_t{first} * columns * bytesOf(panel.dtype));
  if (isFloat(panel.dtype)) return widenLoop(panel.dtype)(to, from, from, from, depth * columns);
  (panel.dtype == DType::I8
       ? widenPairs<int8_t>
       : widenPairs<uint8_t>)(to, from, (depth + 1) / 2, format.element == DType::F32);
}

}  // namespace lazuli::kernels
