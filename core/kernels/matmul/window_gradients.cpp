#include "core/kernels/matmul/window_gradients.h"

namespace lazuli::kernels {
namespace {

using simd::F32;
using simd::load;

// The outputs at which a tap lies inside the image, as if they were the taps of that tap.
TapRange outputsSeenBy(const ConvolutionAxis& axis, int64_t tap) {
  return tapsInside({axis.size, 0, axis.outputs, axis.dilation, axis.stride, axis.before}, tap);
}

// Past the last channel, it reads the next pixel's, or a little past the end.
[[gnu::noinline]] void addProducts(double* totals, const float* x, Index xStep, const float* g,
                                   Index gStep, Index count) {
  constexpr int kVectors = kGradientChannels / 4;
  F32 sums[kVectors] = {};
  LAZULI_PLAIN_LOOP
  for (; count > 0; --count, x += xStep, g += gStep) {
#pragma GCC unroll 4
    for (int at = 0; at < kVectors; ++at)
      sums[at] = simd::multiplyAdd(load<F32>(x + 4 * at), load<F32>(g + 4 * at), sums[at]);
  }
#pragma GCC unroll 4
  for (int at = 0; at < kVectors; ++at) {
    using Wide = simd::Vec<double, 4>;
    simd::store(totals + 4 * at,
                load<Wide>(totals + 4 * at) + __builtin_convertvector(sums[at], Wide));
  }
}

// `Side` is the window's, or 0 for any rectangle.
template <Index Side>
LAZULI_INLINE void sharePeak(float* out, const float* x, F32 g, Index rows, Index columns,
                             TileStrides strides, Index lanes) {
  const auto eachTap = [&](auto visit) LAZULI_INLINED {
    for (Index row = 0; row < (Side > 0 ? Side : rows); ++row) {
      for (Index column = 0; column < (Side > 0 ? Side : columns); ++column)
        visit(row * strides.row + column * strides.column);
    }
  };
  F32 peak = load<F32>(x);
  simd::I32 nans{};
  eachTap([&](Index at) LAZULI_INLINED {
    peak = simd::atLeast(peak, load<F32>(x + at));
    nans |= simd::isNaN(load<F32>(x + at));
  });
  // All ones is a NaN, which nothing equals.
  peak = simd::as<F32>(simd::as<simd::I32>(peak) | nans);
  const auto isPeak = [&](Index at) LAZULI_INLINED {
    return (load<F32>(x + at) == peak) | simd::isNaN(load<F32>(x + at));
  };
  simd::I32 ties{};
  eachTap([&](Index at) LAZULI_INLINED { ties -= isPeak(at); });
  const F32 share = g / floatsOf(ties);
  eachTap([&](Index at) LAZULI_INLINED {
    const F32 sum = load<F32>(out + at) + simd::masked(isPeak(at), share);
    Side > 0 ? simd::store(out + at, sum) : simd::storeFirst(out + at, sum, lanes);
  });
}

}  // namespace

void addKernelGradient(double* sums, const WindowBand& band, const Convolution& windows) {
  const auto& [down, across, channels, groupChannels, dtype] = windows;
  for (Index column = 0; column < across.taps; ++column) {
    const TapRange seen = outputsSeenBy(across, column);
    for (int64_t line = band.firstLine; line < band.lastLine; ++line) {
      const TapRange rows = tapsInside(down, line % down.outputs);
      const int64_t top = line / down.outputs * down.size + rows.start;
      for (Index row = rows.first; row < rows.last; ++row) {
        for (Index at = seen.first; at < seen.last; at += kBlockSteps) {
          const int64_t pixel =
              (top + row * down.dilation) * across.size + seen.start + at * across.stride;
          addProducts(sums + (row * across.taps + column) * kGradientChannels,
                      band.images + pixel * channels + band.firstChannel,
                      static_cast<Index>(across.stride * channels),
                      band.g + (line * across.outputs + at) * channels + band.firstChannel,
                      channels, std::min(kBlockSteps, seen.last - at));
        }
      }
    }
  }
}

void addPoolGradient(float* out, const WindowBand& band, Index count, const Convolution& windows) {
  const auto& [down, across, channels, groupChannels, dtype] = windows;
  const TileStrides strides{static_cast<Index>(across.size * channels), channels};
  const float* g = band.g + band.firstLine * across.outputs * channels + band.firstChannel;
  for (int64_t line = band.firstLine; line < band.lastLine; ++line) {
    const TapRange rows = tapsInside(down, line % down.outputs);
    const int64_t top = line / down.outputs * down.size + rows.start + rows.first;
    for (Index output = 0; output < across.outputs; ++output, g += channels) {
      const TapRange columns = tapsInside(across, output);
      const auto corner = static_cast<Index>(
          (top * across.size + columns.start + columns.first) * channels + band.firstChannel);
      const Index height = rows.last - rows.first;
      const Index width = columns.last - columns.first;
      const Index side = height == width && count % 4 == 0 ? width : 0;
      LAZULI_PLAIN_LOOP
      for (Index lane = 0; lane < count && height > 0 && width > 0; lane += 4) {
        const auto share = [&]<Index Side>() LAZULI_INLINED {
          sharePeak<Side>(out + corner + lane, band.images + corner + lane, load<F32>(g + lane),
                          height, width, strides, std::min<Index>(4, count - lane));
        };
        side == 2 ? share.operator()<2>() : share.operator()<0>();
      }
    }
  }
}

}  // namespace lazuli::kernels
