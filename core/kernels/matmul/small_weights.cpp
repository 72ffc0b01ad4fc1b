#include "core/kernels/matmul/small_weights.h"

#include <algorithm>

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::F32;
using simd::I32;
using simd::load;
using simd::store;
using simd::U32;

constexpr Index kWordRowBytes = PanelFormat::kRowBytes;

LAZULI_INLINE F32 floatsOf(auto whole) { return __builtin_convertvector(as<I32>(whole), F32); }

// Of four columns.
LAZULI_INLINE F32 scalesIn(const std::byte* record, Index half) {
  return load<F32>(record + 16 * half);
}

LAZULI_INLINE F32 zerosIn(const std::byte* record, Index half) {
  const auto bytes = load<simd::Vec<uint8_t, 4>>(record + kWordRowBytes + 4 * half);
  return floatsOf(__builtin_convertvector(bytes, I32));
}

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
      const auto pairs =
          as<I32>(__builtin_convertvector(load<simd::Vec<Byte, 8>>(from + 8 * half), simd::I16));
      if (toFloats) {
        std::byte* const rows = to + 2 * step * kWordRowBytes + 16 * half;
        store(rows, floatsOf(as<I32>(as<U32>(pairs) << 16) >> 16));
        store(rows + kWordRowBytes, floatsOf(pairs >> 16));
      } else {
        store(to + step * kWordRowBytes + 16 * half, pairs);
      }
    }
  }
}

// A code is masked where it lies in its half of the word, and `prepareRow` has divided its factor
// by that place's value. So a weight takes a mask, a conversion and a multiply-add.
template <int Bits>
void multiplyCodes(float* out, const float* a, const Panels& panels, Index first, Index depth) {
  constexpr int kInHalf = 16 / Bits;
  const Index groupSize = panels.codes.groupSize;
  const float* factors = a + depth;
  const float* eights = factors + depth;
  U32 masks[kInHalf];
  for (int at = 0; at < kInHalf; ++at)
    masks[at] = simd::constant<U32, (1U << Bits) - 1>() << (Bits * at);
  for (Index at = 0; at < 16; at += 4) store(out + at, F32{});
  const std::byte* record = panels.data + first / groupSize * panels.codes.recordBytes();
  for (Index row = first % groupSize; depth > 0; row = 0, record += panels.codes.recordBytes()) {
    const Index count = std::min(depth, groupSize - row);
    const std::byte* words = record + CodeFormat::kHeaderBytes + row * Bits;
    F32 sums[4] = {};
    LAZULI_PLAIN_LOOP
    for (const float* end = factors + count; factors != end; words += kWordRowBytes) {
      U32 codes[4];
#pragma GCC unroll 4
      for (int at = 0; at < 4; ++at)
        codes[at] = load<U32>(words + at / 2 * panels.panelBytes + at % 2 * 16);
#pragma GCC unroll 8
      for (int place = 0; place < 2 * kInHalf; ++place) {
        const auto factor = simd::splat<F32>(*factors++);
#pragma GCC unroll 4
        for (int at = 0; at < 4; ++at) {
          if (place == kInHalf) codes[at] >>= 16;
          sums[at] =
              simd::multiplyAdd(floatsOf(codes[at] & masks[place % kInHalf]), factor, sums[at]);
        }
      }
    }
    float total = 0;
    LAZULI_PLAIN_LOOP
    for (Index at = 0; at < count; at += 8) total -= *eights++;
#pragma GCC unroll 4
    for (Index at = 0; at < 4; ++at) {
      const std::byte* const own = record + at / 2 * panels.panelBytes;
      const F32 centred =
          simd::multiplyAdd(zerosIn(own, at % 2), simd::splat<F32>(total), sums[at]);
      store(out + 4 * at,
            simd::multiplyAdd(centred, scalesIn(own, at % 2), load<F32>(out + 4 * at)));
    }
    depth -= count;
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

void prepareRow(float* a, Index depth, CodeFormat codes) {
  const auto padded = static_cast<Index>(roundUp(depth, 8));
  std::fill(a + depth, a + padded, 0);
  const F32 places = codes.bits == 4 ? F32{1, 0x1p-4, 0x1p-8, 0x1p-12} : F32{1, 0x1p-8, 1, 0x1p-8};
  LAZULI_PLAIN_LOOP
  for (Index at = 0; at < padded; at += 8) {
    const F32 low = load<F32>(a + at);
    const F32 high = load<F32>(a + at + 4);
    store(a + padded + at, low * places);
    store(a + padded + at + 4, high * places);
    const F32 both = low + high;
    a[2 * padded + at / 8] = (both[0] + both[1]) + (both[2] + both[3]);
  }
}

void multiplyCodedRow(float* sums, const float* a, const Panels& panels, Index first, Index depth) {
  (panels.codes.bits == 4
       ? multiplyCodes<4>
       : multiplyCodes<8>)(sums, a, panels, first, static_cast<Index>(roundUp(depth, 8)));
}

}  // namespace lazuli::kernels
