#include "core/kernels/matmul/convolution.h"

#include <algorithm>

#include "core/kernels/simd/simd.h"

namespace lazuli::kernels {
namespace {

using simd::load;
using simd::store;

// Both round up to whole vectors.
LAZULI_INLINE std::byte* copyRun(std::byte* to, const std::byte* from, Index bytes) {
  Index at = 0;
  for (; at + 48 < bytes; at += 64) {
    for (Index part = at; part < at + 64; part += 16)
      store(to + part, load<simd::U32>(from + part));
  }
#ifdef __clang__
#pragma clang loop unroll(disable)
#endif
  for (; at < bytes; at += 16) store(to + at, load<simd::U32>(from + at));
  return to + bytes;
}

LAZULI_INLINE std::byte* clearRun(std::byte* to, Index bytes) {
  for (Index at = 0; at < bytes; at += 16) store(to + at, simd::U32{});
  return to + bytes;
}

// Evenly spaced runs of bytes on one line of an image, which may reach past its ends.
struct Runs {
  int64_t first;
  int64_t step;
  Index count;
  Index bytes;
};

LAZULI_INLINE void copyClippedRuns(std::byte* to, Index rowBytes, const std::byte* line,
                                   int64_t lineBytes, Runs runs) {
  const Index bytes = runs.bytes;
  for (int64_t at = runs.first; runs.count-- > 0; at += runs.step, to += rowBytes) {
    if (at >= 0 && at + bytes <= lineBytes) {
      copyRun(to, offsetBy(line, at), bytes);
      continue;
    }
    const auto start = static_cast<Index>(std::clamp<int64_t>(-at, 0, bytes));
    const auto stop = static_cast<Index>(std::clamp<int64_t>(lineBytes - at, start, bytes));
    clearRun(copyRun(clearRun(to, start), offsetBy(line, at + start), stop - start), bytes - stop);
  }
}

// Outputs that lie `xStep` elements apart in the image and share their weights, each `width`
// elements long.
template <typename T>
struct Stencil {
  const T* x;
  const T* weights;
  T* out;
  Index rows;
  Index columns;
  TileStrides xStrides;  // from tap to tap
  TileStrides weightStrides;
  Index xStep;
  Index width;
};

template <typename T, int Count>
[[gnu::noinline]] void applyStencil(Stencil<T>& stencil, Index times) {
  using Vector = simd::Vec<T>;
  const Stencil<T> s = stencil;
  for (Index time = 0; time < times; ++time) {
    for (Index lane = 0; lane < s.width; lane += simd::kLanes<T>) {
      Vector sums[Count] = {};
      for (Index row = 0; row < s.rows; ++row) {
        const T* x = s.x + time * Count * s.xStep + row * s.xStrides.row + lane;
        const T* weight = s.weights + row * s.weightStrides.row + lane;
        for (Index left = s.columns; left > 0; --left) {
          const auto factor = load<Vector>(weight);
#pragma GCC unroll 8
          for (int i = 0; i < Count; ++i)
            sums[i] = simd::multiplyAdd(load<Vector>(x + i * s.xStep), factor, sums[i]);
          x += s.xStrides.column;
          weight += s.weightStrides.column;
        }
      }
      T* out = s.out + time * Count * s.width + lane;
      const Index lanes = std::min<Index>(simd::kLanes<T>, s.width - lane);
      if (lanes == simd::kLanes<T>) {
#pragma GCC unroll 8
        for (int i = 0; i < Count; ++i) store(out + i * s.width, sums[i]);
      } else {
#pragma GCC unroll 8
        for (int i = 0; i < Count; ++i) simd::storeFirst(out + i * s.width, sums[i], lanes);
      }
    }
  }
  stencil.x += times * Count * s.xStep;
  stencil.out += times * Count * s.width;
}

template <typename T>
void convolveDepthwiseAs(T* out, const T* images, const T* weights, Index period,
                         const Convolution& convolution, int64_t first, int64_t last) {
  constexpr int kCount = 6;
  const auto& [down, across, channels, groupChannels, dtype] = convolution;
  const int64_t rowLength = across.size * channels;
  const int64_t lastInside = floorDiv(
      across.size - 1 + across.before - (across.taps - 1) * across.dilation, across.stride);
  for (int64_t pixel = first; pixel < last;) {
    const int64_t line = pixel / across.outputs;
    const int64_t column = pixel % across.outputs;
    const TapRange rows = tapsInside(down, line % down.outputs);
    const TapRange columns = tapsInside(across, column);
    // Pixels away from the sides all use the same taps.
    const bool isInside = columns.last - columns.first == across.taps;
    auto pixels = static_cast<Index>(
        isInside ? std::min({last - pixel, across.outputs - column, lastInside + 1 - column}) : 1);
    // Without a stride, a few pixels together are one run that fills its vectors.
    const Index together =
        across.stride == 1 && pixels * channels >= period ? period / channels : 1;
    const Index runs = pixels / together;
    const int64_t corner =
        (line / down.outputs * down.size + rows.start + rows.first * down.dilation) * rowLength +
        (columns.start + columns.first * across.dilation) * channels;
    Stencil<T> stencil{offsetBy(images, corner * int64_t{sizeof(T)}),
                       weights + (rows.first * across.taps + columns.first) * period,
                       out + pixel * channels,
                       rows.last - rows.first,
                       columns.last - columns.first,
                       {static_cast<Index>(down.dilation * rowLength),
                        static_cast<Index>(across.dilation * channels)},
                       {static_cast<Index>(across.taps * period), period},
                       static_cast<Index>(across.stride * together * channels),
                       together * channels};
    applyStencil<T, kCount>(stencil, runs / kCount);
    applyStencil<T, 1>(stencil, runs % kCount);
    pixel += int64_t{runs} * together;
  }
}

}  // namespace

void gatherPatches(std::byte* to, Index rowBytes, const std::byte* images,
                   const Convolution& convolution, const PatchTile& tile) {
  const auto& [down, across, channels, groupChannels, dtype] = convolution;
  const int width = bytesOf(dtype);
  const int64_t pixelBytes = int64_t{channels} * width;
  // A run is one tap's channels or, if those follow each other in the image, a row of taps.
  const bool joins = groupChannels == channels && across.dilation == 1;
  const auto runsInRow = static_cast<Index>(joins ? 1 : across.taps);
  const int64_t runBytes = int64_t{groupChannels} * width * (joins ? across.taps : 1);
  const auto firstRun = static_cast<Index>(tile.firstColumn * width / runBytes);
  const int64_t firstByte = tile.firstColumn * width % runBytes;
  const Index firstTapRow = firstRun / runsInRow;
  const Index firstTapColumn = firstRun % runsInRow;
  const int64_t step = across.stride * pixelBytes;

  // A stretch of pixels on one line at a time, and for those one run after another, so that each
  // run overwrites what the one before it spilled.
  for (Index done = 0; done < tile.pixels;) {
    // There are fewer than 2^31 pixels, and a 32-bit division is the quicker.
    const auto pixel = static_cast<uint32_t>(tile.firstPixel + done);
    const uint32_t line = pixel / static_cast<uint32_t>(across.outputs);
    const uint32_t image = line / static_cast<uint32_t>(down.outputs);
    const int64_t column = pixel - line * across.outputs;
    const auto count =
        static_cast<Index>(std::min<int64_t>(tile.pixels - done, across.outputs - column));
    std::byte* next = to + done * rowBytes;
    int64_t y =
        (line - image * down.outputs) * down.stride - down.before + firstTapRow * down.dilation;
    Index tapColumn = firstTapColumn;
    int64_t from = firstByte;
    for (Index left = tile.columns * width; left > 0; from = 0) {
      const auto bytes = static_cast<Index>(std::min<int64_t>(left, runBytes - from));
      const int64_t x = column * across.stride - across.before + tapColumn * across.dilation;
      const int64_t lineBytes = y >= 0 && y < down.size ? across.size * pixelBytes : 0;
      copyClippedRuns(next, rowBytes, offsetBy(images, (image * down.size + y) * lineBytes),
                      lineBytes, {x * pixelBytes + from, step, count, bytes});
      next += bytes;
      left -= bytes;
      if (++tapColumn < runsInRow) continue;
      tapColumn = 0;
      y += down.dilation;
    }
    done += count;
  }
}

void convolveDepthwise(std::byte* out, const std::byte* images, const std::byte* weights,
                       Index period, const Convolution& convolution, int64_t first, int64_t last) {
  const auto run = [&]<typename T>(T) {
    convolveDepthwiseAs(reinterpret_cast<T*>(out), reinterpret_cast<const T*>(images),
                        reinterpret_cast<const T*>(weights), period, convolution, first, last);
  };
  return convolution.dtype == DType::F32 ? run(float{}) : run(double{});
}

}  // namespace lazuli::kernels
