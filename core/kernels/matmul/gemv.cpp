#include <algorithm>

#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/matmul/gemm.h"
#include "core/kernels/matmul/multiply_add.h"

namespace lazuli::kernels {
namespace {

using simd::load;
using simd::store;

// Several rows at a time share each load of the vector, and keep several memory streams going.
constexpr int kGroup = 6;
constexpr Index kDepthBlock = 2048;
constexpr Index kVectorBytes = kDepthBlock * 16 + 64;
constexpr Index kStagingBytes = kGroup * kDepthBlock * 16;
static_assert(2 * kVectorBytes + kStagingBytes + Matrix::kScratchBytes <= kProductScratchBytes);

struct Piece {
  const std::byte* matrix;
  Index stride;
  const std::byte* vector;
  std::byte* out;
  Index outputs;
  Index depth;
};

// out[i] += row i . vector, for rows that are `gap` apart. Neighbouring rows would share pages, and
// the prefetcher would not see them as separate streams.
template <typename Arithmetic, int Rows>
LAZULI_INLINE void addDots(const Piece& piece, Index first, Index gap) {
  using Factor = typename Arithmetic::Factor;
  using Vector = typename Arithmetic::Vector;
  constexpr Index kLanes = Arithmetic::kLanes;
  const Factor* rows = reinterpret_cast<const Factor*>(piece.matrix) + first * piece.stride;
  const auto* vector = reinterpret_cast<const Factor*>(piece.vector);
  Vector sums[Rows][2] = {};
  const auto accumulate = [&](int half, Index k, auto keep) __attribute__((always_inline)) {
    const Vector x = keep(load<Vector>(vector + k));
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
      sums[row][half] = Arithmetic::multiplyAdd(
          keep(load<Vector>(rows + row * gap * piece.stride + k)), x, sums[row][half]);
    }
  };
  const auto whole = [](Vector v) { return v; };
  Index k = 0;
#pragma GCC unroll 1
  for (; k + 2 * kLanes <= piece.depth; k += 2 * kLanes) {
    accumulate(0, k, whole);
    accumulate(1, k + kLanes, whole);
  }
#pragma GCC unroll 1
  for (; k < piece.depth; k += kLanes) {
    if constexpr (kLanes == 1) {
      accumulate(0, k, whole);
    } else {
      using Numbers = simd::Vec<std::make_signed_t<simd::UnsignedLike<Factor>>>;
      const auto isPresent = simd::laneNumbers<Numbers>() < simd::splat<Numbers>(piece.depth - k);
      accumulate(0, k, [&](Vector v) { return simd::select(isPresent, v, Vector{}); });
    }
  }
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) {
    const auto lanes = simd::as<std::array<Factor, kLanes>>(sums[row][0] + sums[row][1]);
    Factor total = lanes[0];
    for (Index lane = 1; lane < kLanes; ++lane) total += lanes[lane];
    reinterpret_cast<Factor*>(piece.out)[first + row * gap] += total;
  }
}

// out += the sum of vector[k] * row k
template <typename Arithmetic, int Rows>
LAZULI_INLINE void addScaledRows(const Piece& piece, Index first) {
  using Factor = typename Arithmetic::Factor;
  using Vector = typename Arithmetic::Vector;
  constexpr Index kLanes = Arithmetic::kLanes;
  const Factor* rows = reinterpret_cast<const Factor*>(piece.matrix) + first * piece.stride;
  // A cache line of each row at a time, so that stepping the pointers costs little.
  constexpr Index kVectors = Rows > 1 && std::is_floating_point_v<Factor> ? 4 : 1;
  Vector scales[Rows];
  for (int row = 0; row < Rows; ++row) {
    scales[row] = Arithmetic::spread(load<Factor>(piece.vector + (first + row) * sizeof(Factor)));
  }
#pragma GCC unroll 1
  for (Index at = 0; at < piece.outputs; at += kVectors * kLanes) {
#pragma GCC unroll 4
    for (Index part = 0; part < kVectors; ++part) {
      const Index lane = at + part * kLanes;
      Factor* out = reinterpret_cast<Factor*>(piece.out) + lane;
      auto sum = load<Vector>(out);
#pragma GCC unroll 6
      for (int row = 0; row < Rows; ++row) {
        sum = Arithmetic::multiplyAdd(scales[row], load<Vector>(rows + row * piece.stride + lane),
                                      sum);
      }
      store(out, sum);
    }
  }
}

template <typename Arithmetic>
void addPiece(const Piece& piece, bool byDots) {
  const Index count = byDots ? piece.outputs : piece.depth;
  Index at = 0;
  if constexpr (Arithmetic::kTileRows > 1) {
    for (; at + kGroup <= count; at += kGroup) {
      byDots ? addDots<Arithmetic, kGroup>(piece, at / kGroup, count / kGroup)
             : addScaledRows<Arithmetic, kGroup>(piece, at);
    }
  }
  for (; at < count; ++at)
    byDots ? addDots<Arithmetic, 1>(piece, at, 0) : addScaledRows<Arithmetic, 1>(piece, at);
}

}  // namespace

void multiplyVector(const MatrixProduct& product, TileStrides strides, std::byte* scratch) {
  const int width = bytesOf(product.format.element);
  const auto add = withArithmetic(product.format.element, []<typename Arithmetic>(Arithmetic) {
    using Plain = std::conditional_t<std::is_same_v<Arithmetic, PairArithmetic>,
                                     VectorArithmetic<uint32_t>, Arithmetic>;
    return &addPiece<Plain>;
  });
  // Follow the matrix the way that it lies in memory.
  const bool byDots =
      product.depth >= 8 && (strides.row == 0 || std::abs(strides.column) <= std::abs(strides.row));
  std::byte* const vector = scratch;
  // Each block of depth is summed apart from `c`, which keeps the chains of additions short. A dot
  // product has several chains, and scaled rows one.
  const Index blockDepth = byDots ? kDepthBlock : 85 * kGroup;
  std::byte* const sums = vector + kVectorBytes;
  std::byte* const staging = sums + kVectorBytes;
  std::byte* const readScratch = staging + kStagingBytes;
  const bool isPlain = (byDots ? product.a : product.a.transposed()).hasPlainRows();
  const Index stagedElements = 16 * 1024 / width;

  for (Index row = 0; row < product.rows; row += kDepthBlock) {
    const Index rows = std::min(kDepthBlock, product.rows - row);
    std::byte* const out = offsetBy(product.c, int64_t{row} * width);
    for (Index k = 0; k < product.depth; k += blockDepth) {
      const Index depth = std::min(blockDepth, product.depth - k);
      for (Index at = 0; at < rows * width; at += 16) store(sums + at, simd::U32{});
      Piece piece{nullptr, 0, product.b.at(k, 0).data, sums, rows, depth};
      if (!product.b.transposed().hasPlainRows()) {
        product.b.at(k, 0).transposed().read(vector, 0, 1, depth, readScratch);
        piece.vector = vector;
      }
      const Matrix source = byDots ? product.a.at(row, k) : product.a.at(row, k).transposed();
      const Index lines = byDots ? rows : depth;
      const Index length = byDots ? depth : rows;
      const Index band =
          isPlain ? lines : std::max<Index>(kGroup, stagedElements / length / kGroup * kGroup);
      for (Index line = 0; line < lines; line += band) {
        const Index count = std::min(band, lines - line);
        Piece part = piece;
        part.matrix = isPlain ? source.data : staging;
        part.stride = isPlain ? source.strides.row : length;
        if (!isPlain) source.at(line, 0).read(staging, length, count, length, readScratch);
        if (byDots) {
          part.out += line * width;
          part.outputs = count;
        } else {
          part.vector += line * width;
          part.depth = count;
        }
        add(part, byDots);
      }
      if (product.accumulates || k > 0) {
        loopFor(Opcode::Add, product.format.element)(out, out, sums, sums, rows);
      } else {
        copyTile(out, {0, 1}, sums, {0, 1}, 1, rows, width);
      }
    }
  }
}

}  // namespace lazuli::kernels
