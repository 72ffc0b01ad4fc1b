// A single row by packed weights, as in decoding a token. Memory bounds it, so it reads several
// panels at once, each from end to end, and widens narrow weights in registers.
#include <algorithm>
#include <optional>

#include "core/kernels/matmul/attention.h"
#include "core/kernels/matmul/coded_row.h"
#include "core/kernels/matmul/gemm.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::F32;
using simd::I32;
using simd::load;
using simd::U16;

constexpr Index kPanelColumns = CodeFormat::kColumns;
// An f16's bits, moved into an f32's fields, are too small by this.
constexpr float kHalfScale = 0x1p112;

// Each adds one step of one panel, times `a`, to two sums.
struct Floats {
  static constexpr Index kPanels = 4, kRows = 1, kBytes = 32;
  LAZULI_INLINE void add(F32* sums, const std::byte* weights, const F32* a) {
    sums[0] = simd::multiplyAdd(a[0], load<F32>(weights), sums[0]);
    sums[1] = simd::multiplyAdd(a[0], load<F32>(weights + 16), sums[1]);
  }
};

// Its sums are of the even columns and of the odd ones.
template <bool IsBrain>
struct Halves {
  static constexpr Index kPanels = 2, kRows = 1, kBytes = 16;
  I32 fields = simd::constant<I32, static_cast<int32_t>(IsBrain ? 0xffff0000 : 0x8fffe000)>();
  U16 largest{};

  LAZULI_INLINE void add(F32* sums, const std::byte* weights, const F32* a) {
    const auto odd = load<I32>(weights);
    const auto even = as<I32>(as<simd::U32>(odd) << 16);
    if constexpr (!IsBrain) {
      const U16 unsignedBits = as<U16>(odd) + as<U16>(odd);
      largest = largest > unsignedBits ? largest : unsignedBits;
    }
    sums[0] = simd::multiplyAdd(a[0], as<F32>(IsBrain ? even : even >> 3 & fields), sums[0]);
    sums[1] = simd::multiplyAdd(a[0], as<F32>((IsBrain ? odd : odd >> 3) & fields), sums[1]);
  }
};

template <typename Byte>
struct BytePairs {
  static constexpr Index kPanels = 2, kRows = 2, kBytes = 16;
  LAZULI_INLINE void add(F32* sums, const std::byte* weights, const F32* a) {
    for (int half = 0; half < 2; ++half) {
      const auto [first, second] = floatsOfPairs<Byte>(weights + 8 * half);
      sums[half] += simd::multiplyAdd(a[1], second, a[0] * first);
    }
  }
};

// Returns false if an f16 was not finite, which it cannot widen.
template <typename Weights>
[[gnu::noinline]] bool multiplyRow(F32* out, const float* a, const std::byte* const* panels,
                                   Index first, Index depth) {
  Weights reader;
  F32 sums[2 * Weights::kPanels] = {};
  const std::byte* rows[Weights::kPanels];
#pragma GCC unroll 4
  for (Index at = 0; at < Weights::kPanels; ++at)
    rows[at] = offsetBy(panels[at], int64_t{first} / Weights::kRows * Weights::kBytes);
  LAZULI_PLAIN_LOOP
  for (Index k = 0, at = 0; k < depth; k += Weights::kRows, at += Weights::kBytes) {
    const F32 factors[] = {simd::splat<F32>(a[k]), simd::splat<F32>(a[k + Weights::kRows - 1])};
#pragma GCC unroll 4
    for (Index panel = 0; panel < Weights::kPanels; ++panel)
      reader.add(sums + 2 * panel, rows[panel] + at, factors);
  }
#pragma GCC unroll 4
  for (Index at = 0; at < 2 * Weights::kPanels; at += 2) {
    constexpr bool kAlternates = Weights::kRows == 1 && Weights::kBytes == 16;
    out[at] = kAlternates ? simd::interleave<false>(sums[at], sums[at + 1]) : sums[at];
    out[at + 1] = kAlternates ? simd::interleave<true>(sums[at], sums[at + 1]) : sums[at + 1];
  }
  if constexpr (std::is_same_v<Weights, Halves<false>>) {
    const F32 total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return !simd::any(reader.largest >= 0xf800) && !simd::any(simd::isNaN(total * 0));
  }
  return true;
}

auto rowKernelFor(DType dtype) {
  if (dtype == DType::F32) return multiplyRow<Floats>;
  if (isFloat(dtype))
    return dtype == DType::F16 ? multiplyRow<Halves<false>> : multiplyRow<Halves<true>>;
  return dtype == DType::I8 ? multiplyRow<BytePairs<int8_t>> : multiplyRow<BytePairs<uint8_t>>;
}

}  // namespace

void multiplyRowByPanels(const MatrixProduct& product, std::byte* scratch) {
  auto* const a = reinterpret_cast<float*>(scratch);
  std::byte* const rest = scratch + 2 * kLongestRow * sizeof(float);
  const Index depth = product.depth;
  const DType dtype = product.panels.dtype;
  const auto readRow = [&] {
    product.a.read(scratch, 0, 1, depth, rest);
    std::fill_n(a + depth, 8, 0);
    if (dtype == DType::F16) scaleRow(a, depth, kHalfScale);
  };
  readRow();
  std::optional<CodedRow> coded;
  if (product.panels.codes.bits != 0)
    coded.emplace(a, product.firstRow, depth, product.panels.codes, rest);
  // The panels that are read together lie far apart, so that each stream of memory is long.
  const Index streams = dtype == DType::F32 ? Floats::kPanels : 2;
  const Index count = (product.columns + kPanelColumns - 1) / kPanelColumns;
  const Index apart = (count + streams - 1) / streams;
  for (Index first = 0; first < apart; ++first) {
    const std::byte* panels[Floats::kPanels];
    for (Index at = 0; at < Floats::kPanels; ++at)
      panels[at] = product.panels.from(std::min(first + at * apart, count - 1)).data;
    F32 sums[2 * Floats::kPanels];
    if (coded) coded->multiply(sums, panels[0], panels[1]);
    const bool isDone = coded || rowKernelFor(dtype)(sums, a, panels, product.firstRow, depth);
    LAZULI_PLAIN_LOOP
    for (Index panel = first, at = 0; panel < count; panel += apart, at += 2) {
      float* const c = reinterpret_cast<float*>(product.c) + panel * kPanelColumns;
      const Index columns = std::min(kPanelColumns, product.columns - panel * kPanelColumns);
      if (!isDone) {
        MatrixProduct part = product;
        part.c = reinterpret_cast<std::byte*>(c);
        part.columns = columns;
        part.panels = product.panels.from(panel);
        multiplyBlocked(part, scratch);
        readRow();
        continue;
      }
      const auto* const results = reinterpret_cast<const float*>(sums + at);
      LAZULI_PLAIN_LOOP
      for (Index column = 0; column < columns; ++column)
        c[column] = product.accumulates ? c[column] + results[column] : results[column];
    }
  }
}

}  // namespace lazuli::kernels
