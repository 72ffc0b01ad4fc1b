// Copies of two-dimensional strided tiles, by element width alone.
#pragma once

#include <cstddef>

#include "core/base/arithmetic.h"

namespace lazuli::kernels {

// In elements.
struct TileStrides {
  Index row;
  Index column;
};

void copyTile(std::byte* to, TileStrides toStrides, const std::byte* from, TileStrides fromStrides,
              Index rows, Index columns, int width);

// Copies the contiguous rows that begin at `starts`, one after another. Each has 16 bytes or more.
void copyScatteredRows(std::byte* to, const std::byte* from, const int32_t* starts, Index rows,
                       Index columns, int width);

// Calls `visit` with an unsigned integer of `width` bytes.
template <typename Visit>
void withWidth(int width, Visit visit) {
  switch (width) {
    case 1:
      return visit(uint8_t{});
    case 2:
      return visit(uint16_t{});
    case 4:
      return visit(uint32_t{});
    case 8:
      return visit(uint64_t{});
    default:
      return visit(uint128_t{});
  }
}

}  // namespace lazuli::kernels
