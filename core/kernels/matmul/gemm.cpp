#include "core/kernels/matmul/gemm.h"

#include <algorithm>

#include "core/kernels/matmul/multiply_add.h"

namespace lazuli::kernels {
namespace {

using simd::load;
using simd::store;

constexpr Index kRowBytes = PanelFormat::kRowBytes;
// The padding keeps the panels out of each other's cache sets.
constexpr Index kBlockPanelBytes = (kBlockSteps + 2) * kRowBytes;

struct Strip {
  const std::byte* a;
  const std::byte* b;
  Index panelBytes;
  Index panels;
  Index steps;
  std::byte* c;
  Index cStepBytes;
  bool accumulates;
};

// Keeps the compiler from reasoning about `pointer`, at no cost.
template <typename T>
LAZULI_INLINE void hide(T*& pointer) {
  asm volatile("" : "+r"(pointer));
}

// `Rows` rows of the result, one register tile for each panel.
//
// A core that shares its front end with another thread is limited by the count of instructions, so
// the loop's shape follows what V8 makes of it:
// - It adds a broadcast load's offset to the heap's base separately, but reuses a sum that it has
//   made before. So one step comes ahead of the loop, and every step has the same offsets.
// - Node 20 and 22 move a block's loads ahead of its arithmetic, and spill. So each unrolled
//   step is a block of its own, behind the test that the odd steps need anyway.
template <typename Arithmetic, int Rows>
void multiplyStrip(const Strip& shared) {
  using Factor = typename Arithmetic::Factor;
  using Vector = typename Arithmetic::Vector;
  constexpr int kVectors = kRowBytes / sizeof(Vector);
  constexpr int kUnrolled = Rows > 1 && Rows == Arithmetic::kTileRows ? 8 : 1;
  const Strip strip = shared;
  for (Index panel = 0; panel < strip.panels; ++panel) {
    Vector sums[Rows][kVectors] = {};
    const auto eachSum = [&](auto visit) __attribute__((always_inline)) {
      std::byte* c = strip.c + panel * kRowBytes;
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row, c += strip.cStepBytes) {
#pragma GCC unroll 4
        for (int i = 0; i < kVectors; ++i) visit(sums[row][i], c + i * sizeof(Vector));
      }
    };

    const auto* a = reinterpret_cast<const Factor*>(strip.a);
    const Factor* const end = a + strip.steps;
    const std::byte* b = offsetBy(strip.b, int64_t{panel} * strip.panelBytes);
    const auto takeStep = [&](int step) __attribute__((always_inline)) {
      Vector right[kVectors];
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i)
        right[i] = load<Vector>(b + (step * kRowBytes + i * sizeof(Vector)));
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row) {
        const Vector left = Arithmetic::spread(load<Factor>(a + row * kLeftStride));
#pragma GCC unroll 4
        for (int i = 0; i < kVectors; ++i)
          sums[row][i] = Arithmetic::multiplyAdd(left, right[i], sums[row][i]);
      }
      ++a;
    };
    if constexpr (kUnrolled > 1) {
      takeStep(0);
      b += kRowBytes;
    }
#ifdef __clang__
#pragma clang loop unroll(disable)
#endif
    do {
#pragma GCC unroll 8
      for (int step = 0; step < kUnrolled; ++step) {
        if (kUnrolled == 1 || a != end) [[likely]]
          takeStep(step);
        hide(a);
      }
      b += kUnrolled * kRowBytes;
      hide(b);
    } while (a != end);
    // Last, so that a block's terms are not each rounded to the size of the sum so far.
    if (strip.accumulates) eachSum([](Vector& sum, std::byte* c) { sum += load<Vector>(c); });
    eachSum([](Vector sum, std::byte* c) { store(c, sum); });
  }
}

using StripKernel = void (*)(const Strip&);

template <typename Arithmetic, int Rows = Arithmetic::kTileRows>
StripKernel stripKernel(Index rows) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return stripKernel<Arithmetic, Rows - 1>(rows);
  }
  return multiplyStrip<Arithmetic, Rows>;
}

// The last panel may be wider than what is left of `c`, so it goes through a whole tile.
void multiplyEdge(StripKernel kernel, Strip strip, Index cStride, Index rows, Index columns,
                  int width) {
  alignas(16) std::byte tile[8 * kRowBytes];
  const TileStrides tileStrides{kRowBytes / width, 1};
  std::byte* const c = strip.c + strip.panels * kRowBytes;
  if (strip.accumulates) {
    for (Index at = 0; at < rows * kRowBytes; at += 16) store(tile + at, simd::U32{});
    copyTile(tile, tileStrides, c, {cStride, 1}, rows, columns, width);
  }
  strip.b = offsetBy(strip.b, int64_t{strip.panels} * strip.panelBytes);
  strip.panels = 1;
  strip.c = tile;
  strip.cStepBytes = kRowBytes;
  kernel(strip);
  copyTile(c, {cStride, 1}, tile, tileStrides, rows, columns, width);
}

}  // namespace

int tileRows(PanelFormat format) {
  return withArithmetic(format.element,
                        []<typename Arithmetic>(Arithmetic) { return Arithmetic::kTileRows; });
}

void multiplyBlocked(const MatrixProduct& product, std::byte* scratch) {
  const PanelFormat format = product.format;
  const int width = static_cast<int>(kRowBytes / format.columns());
  const Index fullRows = tileRows(format);
  const auto kernelFor = [&](Index rows) {
    return withArithmetic(format.element, [&]<typename Arithmetic>(Arithmetic) {
      return stripKernel<Arithmetic>(rows);
    });
  };
  const StripKernel fullKernel = kernelFor(fullRows);
  std::byte* const left = scratch;
  std::byte* const packScratch = left + 16 * 1024;
  std::byte* const block = packScratch + kPackScratchBytes;
  const Panels& panels = product.panels;
  const bool widens = panels.data != nullptr && panels.dtype != format.element;
  // For a few rows, what is widened should stay in L1.
  const Index blockColumns = (widens && product.rows <= 24 ? 2 : kBlockPanels) * format.columns();
  // Equal blocks, so that a depth just past a multiple does not end in a sliver.
  const auto steps = static_cast<Index>(ceilDiv(product.depth, format.rowsPerStep()));
  auto blockDepth =
      static_cast<Index>(ceilDiv(steps, ceilDiv(steps, kBlockSteps)) * format.rowsPerStep());
  // Bytes lie in pairs of rows.
  if (widens && bytesOf(panels.dtype) == 1) blockDepth += blockDepth % 2;

  for (Index column = 0; column < product.columns; column += blockColumns) {
    const Index columns = std::min(blockColumns, product.columns - column);
    for (Index k = 0; k < product.depth; k += blockDepth) {
      const Index depth = std::min(blockDepth, product.depth - k);
      Strip strip{left,
                  block,
                  kBlockPanelBytes,
                  columns / format.columns(),
                  static_cast<Index>(ceilDiv(depth, format.rowsPerStep())),
                  nullptr,
                  static_cast<Index>(int64_t{product.cStride} * width),
                  product.accumulates || k > 0};
      const Panels first = panels.from(column / format.columns());
      strip.panelBytes = std::min(kBlockPanelBytes, (strip.steps + 2) * kRowBytes);
      if (panels.data == nullptr) {
        packBlock(block, strip.panelBytes, product.b.at(k, column), depth, columns, format,
                  packScratch);
      } else if (widens) {
        for (Index panel = 0; panel * format.columns() < columns; ++panel) {
          widenPanel(block + panel * strip.panelBytes, first.from(panel), product.firstRow + k,
                     depth, format);
        }
      } else {
        strip.panelBytes = panels.panelBytes;
        strip.b = offsetBy(first.data,
                           int64_t{(product.firstRow + k) / format.rowsPerStep()} * kRowBytes);
      }
      for (Index row = 0; row < product.rows; row += fullRows) {
        const Index rows = std::min(fullRows, product.rows - row);
        const Matrix a = product.a.at(row, k);
        const Index leftStride = kLeftStride * format.rowsPerStep();
        // A convolution gathers its patches at this stride.
        const bool isInPlace = a.hasPlainRows() && a.strides.row == leftStride;
        // An odd depth leaves half of the last pair unwritten, but `b` has zeros there.
        if (!isInPlace) a.read(left, leftStride, rows, depth, packScratch);
        strip.a = isInPlace ? a.data : left;
        strip.c = offsetBy(product.c, (int64_t{row} * product.cStride + column) * width);
        const StripKernel kernel = rows == fullRows ? fullKernel : kernelFor(rows);
        kernel(strip);
        const Index spare = columns % format.columns();
        if (spare != 0) multiplyEdge(kernel, strip, product.cStride, rows, spare, width);
      }
    }
  }
}

}  // namespace lazuli::kernels
