// A single row by packed weights, as in decoding a token. Memory bounds it, so it reads several
// panels at once, each from end to end.
#include <algorithm>

#include "core/kernels/matmul/gemm.h"

namespace lazuli::kernels {
namespace {

using simd::F32;
using simd::load;

constexpr Index kTogether = 4;
constexpr Index kPanelColumns = CodeFormat::kColumns;
// Of narrow panels, so many rows widen into L1 at a time.
constexpr Index kWidenedRows = 64;

// sums += a times `depth` rows of each of the f32 panels.
[[gnu::noinline]] void addRows(F32* sums, const float* a, const std::byte* const* panels,
                               Index depth) {
  F32 own[2 * kTogether];
  const std::byte* rows[kTogether];
#pragma GCC unroll 8
  for (Index at = 0; at < 2 * kTogether; ++at) {
    own[at] = sums[at];
    rows[at / 2] = panels[at / 2];
  }
  LAZULI_PLAIN_LOOP
  for (Index k = 0; k < depth; ++k) {
    const auto factor = simd::splat<F32>(a[k]);
#pragma GCC unroll 8
    for (Index at = 0; at < 2 * kTogether; ++at) {
      const std::byte* const weights = rows[at / 2] + k * PanelFormat::kRowBytes + at % 2 * 16;
      own[at] = simd::multiplyAdd(factor, load<F32>(weights), own[at]);
    }
  }
#pragma GCC unroll 8
  for (Index at = 0; at < 2 * kTogether; ++at) sums[at] = own[at];
}

}  // namespace

void multiplyRowByPanels(const MatrixProduct& product, std::byte* scratch) {
  auto* const a = reinterpret_cast<float*>(scratch);
  std::byte* const block = scratch + 4 * kLongestRow * sizeof(float);
  const Index depth = product.depth;
  product.a.read(scratch, 0, 1, depth, block);
  const bool isCoded = product.panels.codes.bits != 0;
  const bool widens = product.panels.dtype != DType::F32;
  if (isCoded) prepareRow(a, depth, product.panels.codes);
  const Index width = (isCoded ? 2 : kTogether) * kPanelColumns;
  for (Index column = 0; column < product.columns; column += width) {
    const Index columns = std::min(width, product.columns - column);
    // Past the last panel, it reads that one again.
    const Index last = (columns - 1) / kPanelColumns;
    Panels panels = product.panels.from(column / kPanelColumns);
    if (last == 0) panels.panelBytes = 0;
    F32 sums[2 * kTogether] = {};
    auto* const results = reinterpret_cast<float*>(sums);
    if (isCoded) multiplyCodedRow(results, a, panels, product.firstRow, depth);
    const Index step = widens ? kWidenedRows : depth;
    for (Index k = 0; !isCoded && k < depth; k += step) {
      const Index count = std::min(step, depth - k);
      const std::byte* rows[kTogether];
      LAZULI_PLAIN_LOOP
      for (Index at = 0; at < kTogether; ++at) {
        const Panels panel = panels.from(std::min(at, last));
        std::byte* const widened = block + at * kWidenedRows * PanelFormat::kRowBytes;
        if (widens) widenPanel(widened, panel, product.firstRow + k, count, product.format);
        rows[at] = widens
                       ? widened
                       : offsetBy(panel.data, int64_t{product.firstRow} * PanelFormat::kRowBytes);
      }
      addRows(sums, a + k, rows, count);
    }
    float* const c = reinterpret_cast<float*>(product.c) + column;
    LAZULI_PLAIN_LOOP
    for (Index at = 0; at < columns; ++at)
      c[at] = product.accumulates ? c[at] + results[at] : results[at];
  }
}

}  // namespace lazuli::kernels
