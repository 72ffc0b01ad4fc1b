// Integer helpers shared by every layer.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lazuli {

using uint128_t = unsigned __int128;

// Counts and strides within one stored buffer, which holds fewer than 2^31 elements. Positions in
// a fused iteration can be larger, and are int64_t.
using Index = std::ptrdiff_t;

constexpr int64_t ceilDiv(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t roundUp(int64_t count, int64_t step) { return ceilDiv(count, step) * step; }
constexpr int64_t roundDown(int64_t count, int64_t step) { return count / step * step; }

constexpr int64_t floorDiv(int64_t a, int64_t b) {
  return a / b - static_cast<int64_t>(a % b != 0 && (a < 0) != (b < 0));
}

// Unsigned, because a byte offset can pass 2^31 in a 32-bit address space.
template <typename Byte>
Byte* offsetBy(Byte* address, int64_t bytes) {
  return reinterpret_cast<Byte*>(reinterpret_cast<uintptr_t>(address) +
                                 static_cast<uintptr_t>(bytes));
}

}  // namespace lazuli
