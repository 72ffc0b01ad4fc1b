#include "core/kernels/matmul/coded_row.h"

#include <algorithm>

namespace lazuli::kernels {

using simd::as;
using simd::F32;
using simd::load;
using simd::U16;
using simd::U32;

CodedRow::CodedRow(const float* a, Index first, Index depth, CodeFormat codes, std::byte* scratch)
    : bits_(codes.bits),
      factors_(scratch),
      stretches_(reinterpret_cast<Stretch*>(scratch + 2 * roundUp(depth, 8))),
      end_(stretches_) {
  constexpr Index kLongestStretch = 128;
  constexpr float kSteps = 32767;
  // Adding this leaves the nearest integer in the low bits.
  const auto rounder = simd::splat<F32>(0x1.8p23);
  const auto last = static_cast<Index>(first + roundUp(depth, 8));
  for (Index row = first; row < last;) {
    const Index inGroup = row % codes.groupSize;
    const Index count = std::min({kLongestStretch, codes.groupSize - inGroup, last - row});
    F32 peaks = simd::splat<F32>(std::numeric_limits<float>::min());
    LAZULI_PLAIN_LOOP
    for (Index at = 0; at < count; at += 4)
      peaks = simd::atLeast(peaks, simd::abs(load<F32>(a + at)));
    const float peak = std::max({peaks[0], peaks[1], peaks[2], peaks[3]});
    // An element that is not finite makes this NaN, and so too the results.
    F32 totals{};
    LAZULI_PLAIN_LOOP
    for (const float* end = a + count; a != end; a += 8, scratch += 16) {
      const F32 low = load<F32>(a) / peak * kSteps + rounder;
      const F32 high = load<F32>(a + 4) / peak * kSteps + rounder;
      totals += (low - rounder) + (high - rounder);
      const auto [x, y] = std::pair(as<U16>(low), as<U16>(high));
      simd::store(scratch, bits_ == 4 ? __builtin_shufflevector(x, y, 0, 8, 2, 10, 4, 12, 6, 14)
                                      : __builtin_shufflevector(x, y, 0, 4, 2, 6, 8, 12, 10, 14));
    }
    const Index record = row / codes.groupSize * codes.recordBytes();
    *end_++ = {record, record + CodeFormat::kHeaderBytes + inGroup * bits_, count * bits_,
               peak / kSteps, -((totals[0] + totals[1]) + (totals[2] + totals[3]))};
    row += count;
  }
}

template <int Bits>
[[gnu::noinline]] void CodedRow::multiplyAs(F32* out, const std::byte* panel,
                                            const std::byte* other) const {
  constexpr int kInHalf = 16 / Bits;
  const auto mask = simd::constant<U16, (1 << Bits) - 1>();
  const std::byte* factors = factors_;
  std::fill_n(out, 4, F32{});
  for (const Stretch* stretch = stretches_; stretch != end_; ++stretch) {
    U32 sums[4] = {};
    LAZULI_PLAIN_LOOP
    for (Index at = stretch->words, end = at + stretch->wordBytes; at != end;
         at += PanelFormat::kRowBytes) {
      U32 pairs[kInHalf];
#pragma GCC unroll 4
      for (U32& pair : pairs)
        pair = simd::splat<U32>(load<uint32_t>(std::exchange(factors, factors + 4)));
#pragma GCC unroll 4
      for (int part = 0; part < 4; ++part) {
        const auto words = load<U16>((part < 2 ? panel : other) + at + part % 2 * 16);
#pragma GCC unroll 4
        for (int place = 0; place < kInHalf; ++place) {
          const U16 codes = words >> (Bits * place);
          sums[part] +=
              simd::dotPairs(as<U32>(place + 1 < kInHalf ? codes & mask : codes), pairs[place]);
        }
      }
    }
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) {
      const std::byte* const record = (part < 2 ? panel : other) + stretch->record;
      const F32 centred = simd::multiplyAdd(zerosIn(record, part % 2),
                                            simd::splat<F32>(stretch->total), floatsOf(sums[part]));
      out[part] = simd::multiplyAdd(centred * stretch->unit, scalesIn(record, part % 2), out[part]);
    }
  }
}

void CodedRow::multiply(F32* sums, const std::byte* panel, const std::byte* other) const {
  return bits_ == 4 ? multiplyAs<4>(sums, panel, other) : multiplyAs<8>(sums, panel, other);
}

}  // namespace lazuli::kernels
