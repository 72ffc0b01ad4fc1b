#include "core/kernels/layout/tile.h"

#include <algorithm>
#include <array>

#include "core/kernels/simd/simd.h"

namespace lazuli::kernels {
namespace {

using simd::load;
using simd::store;
using simd::U32;

constexpr size_t kLine = 64;

// Calls `write` for 16-byte offsets that cover `bytes`, at least 16; the last two may overlap.
template <typename Write>
LAZULI_INLINE void coverWithVectors(size_t bytes, Write write) {
  size_t at = 0;
  for (; at + 64 <= bytes; at += 64) {
    for (size_t part = 0; part < 64; part += 16) write(at + part);
  }
  for (; at + 16 < bytes; at += 16) write(at);
  write(bytes - 16);
}

// For rows in different pages, whose cache misses overlap if the rows go side by side.
void copyDistantRows(std::byte* to, int64_t toStep, const std::byte* from, int64_t fromStep,
                     Index rows, size_t bytes) {
  constexpr Index kGroup = 8;
  for (Index first = 0; first < rows; first += kGroup) {
    for (size_t next = 0; next < bytes; next += kLine) {
      const size_t at = std::min(next, bytes - kLine);
      std::byte* target = offsetBy(to + at, int64_t{first} * toStep);
      const std::byte* source = offsetBy(from + at, int64_t{first} * fromStep);
      for (Index left = std::min(kGroup, rows - first); left > 0; --left) {
        for (size_t part = 0; part < kLine; part += 16)
          store(target + part, load<U32>(source + part));
        target = offsetBy(target, toStep);
        source = offsetBy(source, fromStep);
      }
    }
  }
}

void copyRows(std::byte* to, int64_t toStep, const std::byte* from, int64_t fromStep, Index rows,
              size_t bytes) {
  if (rows > 1 && bytes >= 4 * kLine && bytes <= 2048 && std::abs(fromStep) >= 2048)
    return copyDistantRows(to, toStep, from, fromStep, rows, bytes);
  for (Index row = 0; row < rows;
       ++row, to = offsetBy(to, toStep), from = offsetBy(from, fromStep)) {
    // Wasm's memory.copy is a call out to the runtime, which pays only for long rows.
    if (bytes >= 2048) {
      std::memcpy(to, from, bytes);
    } else {
      coverWithVectors(bytes, [&](size_t at) { store(to + at, load<U32>(from + at)); });
    }
  }
}

template <typename T>
void fillRows(T* to, Index toStride, const T* from, Index fromStride, Index rows, Index columns) {
  for (Index row = 0; row < rows; ++row) {
    std::array<T, simd::kLanes<T>> pattern;
    pattern.fill(load<T>(from + row * fromStride));
    auto* target = reinterpret_cast<std::byte*>(to + row * toStride);
    coverWithVectors(columns * sizeof(T),
                     [&](size_t at) { store(target + at, simd::as<U32>(pattern)); });
  }
}

template <typename T>
void copyElements(T* to, TileStrides toStrides, const T* from, TileStrides fromStrides, Index rows,
                  Index columns) {
  for (Index row = 0; row < rows; ++row) {
    T* target = to + row * toStrides.row;
    const T* source = from + row * fromStrides.row;
    Index column = 0;
    if constexpr (sizeof(T) == 4) {
      const Index step = fromStrides.column;
      for (; toStrides.column == 1 && column + 4 <= columns; column += 4) {
        const T* next = source + column * step;
        store(target + column, step == -1
                                   ? simd::reversed(load<U32>(next - 3))
                                   : U32{load<T>(next), load<T>(next + step),
                                         load<T>(next + 2 * step), load<T>(next + 3 * step)});
      }
    }
#ifdef __clang__
#pragma clang loop vectorize(disable) unroll_count(4)
#endif
    for (; column < columns; ++column) {
      store(target + column * toStrides.column, load<T>(source + column * fromStrides.column));
    }
  }
}

// Rows shorter than a vector, each one value. A row's whole vector spills into the next row, which
// then overwrites it, so the last few are left to the caller. Returns how many it wrote.
template <typename T>
Index fillShortRows(T* to, const T* from, Index fromStride, Index rows, Index columns) {
  const Index safe = std::max<Index>(0, rows - simd::kLanes<T>);
#pragma GCC unroll 4
  for (Index row = 0; row < safe; ++row)
    store(to + row * columns, simd::splat<simd::Vec<T>>(load<T>(from + row * fromStride)));
  return safe;
}

// Transposes a square of one vector a side: log2(side) rounds of interleaving the two halves.
template <typename T>
LAZULI_INLINE void transposeSquare(T* to, Index toStride, const T* from, Index fromStride) {
  constexpr int kSide = simd::kLanes<T>;
  using V = simd::Vec<T>;
  V rows[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) rows[i] = load<V>(from + i * fromStride);
#pragma GCC unroll 4
  for (int round = 1; round < kSide; round *= 2) {
    V mixed[kSide];
#pragma GCC unroll 8
    for (int i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = simd::interleave<false>(rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = simd::interleave<true>(rows[i], rows[i + kSide / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) store(to + i * toStride, rows[i]);
}

// `from` is contiguous down each column. Both sides are at least one vector long, and the last
// square of each overlaps the one before.
template <typename T>
[[gnu::noinline]] void transposeSquares(T* to, Index toStride, const T* from, Index fromStride,
                                        Index rows, Index columns) {
  constexpr Index kSide = simd::kLanes<T>;
  for (Index nextRow = 0; nextRow < rows; nextRow += kSide) {
    const Index row = std::min(nextRow, rows - kSide);
    T* target = to + row * toStride;
    const T* source = from + row;
    const Index last = columns - kSide;
    for (Index column = 0;; column = std::min(column + kSide, last)) {
      transposeSquare(target + column, toStride, source + column * fromStride, fromStride);
      if (column == last) break;
    }
  }
}

// Goes down a few columns at a time, so that the source is a few streams, and the target's lines
// stay in cache from one band to the next. A stride that is a large power of two puts those lines
// in one set, where they evict each other, so then a band fills whole lines.
template <typename T>
void transpose(T* to, Index toStride, const T* from, Index fromStride, Index rows, Index columns) {
  constexpr Index kSide = simd::kLanes<T>;
  constexpr Index kBlockRows = 256;
  if (std::abs(fromStride) <= Index{256 / sizeof(T)})
    return transposeSquares(to, toStride, from, fromStride, rows, columns);
  const Index band =
      toStride % (512 / sizeof(T)) == 0 ? kLine / sizeof(T) : std::max<Index>(8, kSide);
  for (Index nextRow = 0; nextRow < rows; nextRow += kBlockRows) {
    const Index row = std::min(nextRow, rows - kSide);
    for (Index nextColumn = 0; nextColumn < columns; nextColumn += band) {
      const Index column = std::min(nextColumn, columns - kSide);
      transposeSquares(to + row * toStride + column, toStride, from + column * fromStride + row,
                       fromStride, std::min(kBlockRows, rows - row),
                       std::min(band, columns - column));
    }
  }
}

template <typename T>
void copyTyped(T* to, TileStrides toStrides, const T* from, TileStrides fromStrides, Index rows,
               Index columns) {
  constexpr Index kSide = simd::kLanes<T>;
  if (toStrides.column == 1 && columns >= kSide) {
    if (fromStrides.column == 0)
      return fillRows(to, toStrides.row, from, fromStrides.row, rows, columns);
    if constexpr (kSide > 1) {
      if (fromStrides.row == 1 && rows >= kSide) {
        return transpose(to, toStrides.row, from, fromStrides.column, rows, columns);
      }
    }
  }
  if constexpr (kSide > 1) {
    if (toStrides.column == 1 && toStrides.row == columns && fromStrides.column == 0) {
      const Index done = fillShortRows(to, from, fromStrides.row, rows, columns);
      return copyElements(to + done * columns, toStrides, from + done * fromStrides.row,
                          fromStrides, rows - done, columns);
    }
  }
  if (columns >= 8 || rows <= columns)
    return copyElements(to, toStrides, from, fromStrides, rows, columns);
  // Short rows go down the columns, in bands that stay in cache from one column to the next.
  constexpr Index kBand = 256;
  for (Index row = 0; row < rows; row += kBand) {
    copyElements(to + row * toStrides.row, {toStrides.column, toStrides.row},
                 from + row * fromStrides.row, {fromStrides.column, fromStrides.row}, columns,
                 std::min(kBand, rows - row));
  }
}

}  // namespace

void copyScatteredRows(std::byte* to, const std::byte* from, const int32_t* starts, Index rows,
                       Index columns, int width) {
  const size_t bytes = static_cast<size_t>(columns) * width;
  const auto source = [&](Index row) { return offsetBy(from, int64_t{starts[row]} * width); };
  constexpr Index kGroup = 8;
  for (Index first = 0; first < rows; first += kGroup) {
    const std::byte* group[kGroup];
#pragma GCC unroll 8
    for (Index i = 0; i < kGroup; ++i) group[i] = source(std::min(first + i, rows - 1));
    // Across the rows first, so that the misses in flight together are in different pages.
    for (size_t at = 0; at < std::min<size_t>(bytes, 1024); at += 64) {
#pragma GCC unroll 8
      for (const std::byte* row : group) simd::touch(row + at, 1);
    }
    for (Index row = first; row < std::min(first + kGroup, rows); ++row)
      copyRows(to + row * bytes, 0, source(row), 0, 1, bytes);
  }
}

void copyTile(std::byte* to, TileStrides toStrides, const std::byte* from, TileStrides fromStrides,
              Index rows, Index columns, int width) {
  const size_t rowBytes = static_cast<size_t>(columns) * width;
  if (toStrides.column == 1 && fromStrides.column == 1 && rowBytes >= 16) {
    return copyRows(to, int64_t{toStrides.row} * width, from, int64_t{fromStrides.row} * width,
                    rows, rowBytes);
  }
  withWidth(width, [&]<typename T>(T) {
    copyTyped(reinterpret_cast<T*>(to), toStrides, reinterpret_cast<const T*>(from), fromStrides,
              rows, columns);
  });
}

}  // namespace lazuli::kernels
