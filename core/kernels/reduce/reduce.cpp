#include "core/kernels/reduce/reduce.h"

#include <algorithm>
#include <array>

#include "core/kernels/elementwise/combiners.h"

namespace lazuli::kernels {
namespace {

using simd::load;
using simd::select;
using simd::splat;
using simd::Vec;

constexpr Index kShortRow = 128;
constexpr Index kShortRowGroup = 256;

// Combines each pair of neighbouring lanes.
template <typename Combine, typename V>
LAZULI_INLINE V pairUp(V a, V b) {
  return Combine{}(simd::evenLanes(a, b), simd::oddLanes(a, b));
}

template <typename Combine, typename T>
LAZULI_INLINE T reduceSpan(const T* values, Index length) {
  using V = Vec<T>;
  constexpr int kLanes = simd::kLanes<T>;
  constexpr int kVectors = kStrands / kLanes;
  const Combine combine;
  const V identity = splat<V>(Combine::template kIdentity<T>);
  V strands[kVectors];
  for (V& strand : strands) strand = identity;
  Index at = 0;
  const auto addLaps = [&](int laps) __attribute__((always_inline)) {
    for (; at + laps * kStrands <= length; at += laps * kStrands) {
#pragma GCC unroll 16
      for (int i = 0; i < laps * kVectors; ++i)
        strands[i % kVectors] = combine(strands[i % kVectors], load<V>(values + at + i * kLanes));
    }
  };
  if (kVectors == 4) addLaps(4);
  addLaps(1);
#pragma GCC unroll 8
  for (int i = 0; i < kVectors; ++i) {
    using Numbers = Vec<std::make_signed_t<simd::UnsignedLike<T>>>;
    const Index left = length - at - i * kLanes;
    if (left <= 0) break;
    const auto isPresent = simd::laneNumbers<Numbers>() < splat<Numbers>(left);
    strands[i] =
        combine(strands[i], select(isPresent, load<V>(values + at + i * kLanes), identity));
  }

#pragma GCC unroll 4
  for (int count = kVectors / 2; count > 0; count /= 2) {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i)
      strands[i] = pairUp<Combine>(strands[2 * i], strands[2 * i + 1]);
  }
  for (int count = kLanes; count > 1; count /= 2)
    strands[0] = pairUp<Combine>(strands[0], strands[0]);
  return strands[0][0];
}

template <typename Combine, typename T>
[[gnu::noinline]] T reduceRun(const T* values, Index length) {
  if constexpr (sizeof(T) == 16) {
    T total = Combine::template kIdentity<T>;
    for (Index i = 0; i < length; ++i) total = Combine{}(total, load<T>(values + i));
    return total;
  } else {
    // Spans are taken in turn from several places, since a core fetches from memory faster when it
    // follows several streams.
    constexpr Index kStreams = 4;
    T totals[kLongestRun / kSpan];
    auto spans = static_cast<Index>(ceilDiv(length, kSpan));
    const Index gap = spans <= 2 * kStreams ? spans : static_cast<Index>(ceilDiv(spans, kStreams));
    for (Index first = 0; first < gap; ++first) {
      for (Index span = first; span < spans; span += gap) {
        totals[span] =
            reduceSpan<Combine>(values + span * kSpan, std::min(kSpan, length - span * kSpan));
      }
    }
    for (; spans > 1; spans = (spans + 1) / 2) {
      for (Index i = 0; 2 * i < spans; ++i) {
        totals[i] = 2 * i + 1 < spans
                        ? Combine{}(Vec<T>{totals[2 * i]}, Vec<T>{totals[2 * i + 1]})[0]
                        : totals[2 * i];
      }
    }
    return totals[0];
  }
}

template <typename Combine, typename T>
void foldRows(void* sums, const std::byte* const* rows, Index count, bool isFirst) {
  using V =
      std::conditional_t<sizeof(T) == 16, T, Vec<std::conditional_t<sizeof(T) == 16, uint64_t, T>>>;
  const Combine combine;
  const std::array<const std::byte*, kFoldRows> from{rows[0], rows[1], rows[2], rows[3]};
  for (size_t at = 0; at < count * sizeof(T); at += sizeof(V)) {
    std::byte* sum = static_cast<std::byte*>(sums) + at;
    V total = load<V>(from[0] + at);
    if (!isFirst) total = combine(load<V>(sum), total);
    for (int row = 1; row < kFoldRows; ++row) total = combine(total, load<V>(from[row] + at));
    simd::store(sum, total);
  }
}

// One vector of strands, from `first` on, of each row. A vector's worth of rows share the steps
// across lanes, which are most of a short row's work. It reads no further than reduceSpan does.
template <typename Combine, typename T>
[[gnu::noinline]] void reduceStrands(T* out, const T* values, Index rows, Index length,
                                     Index first) {
  using V = Vec<T>;
  using Numbers = Vec<std::make_signed_t<simd::UnsignedLike<T>>>;
  constexpr int kLanes = simd::kLanes<T>;
  const V identity = splat<V>(simd::opaque<Combine::template kIdentity<T>>);
  const Index last = first + (length - 1 - first) / kStrands * kStrands;
  const auto isPresent = simd::laneNumbers<Numbers>() < splat<Numbers>(length - last);
  for (const T* end = out + rows; out < end; out += kLanes, values += kLanes * length) {
    V strands[kLanes] = {};
    const auto eachRow = [&](Index at, auto update) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (int i = 0; i < kLanes; ++i)
        strands[i] = update(strands[i], load<V>(values + i * length + at));
    };
    if (first == last) {
      eachRow(last, [&](V, V next) { return select(isPresent, next, identity); });
    } else {
      eachRow(first, [](V, V next) { return next; });
      for (Index at = first + kStrands; at < last; at += kStrands) eachRow(at, Combine{});
      eachRow(last,
              [&](V total, V next) { return Combine{}(total, select(isPresent, next, identity)); });
    }
    V total = pairUp<Combine>(strands[0], strands[1]);
    if constexpr (kLanes == 4)
      total = pairUp<Combine>(total, pairUp<Combine>(strands[2], strands[3]));
    simd::store(out, total);
  }
}

// `rows` is a multiple of the lanes, and at most kShortRowGroup.
template <typename Combine, typename T>
void reduceShortRows(T* out, const T* values, Index rows, Index length) {
  constexpr int kLanes = simd::kLanes<T>;
  T spare[kStrands / kLanes][kShortRowGroup];
  const auto leaf = [&](Index i) { return i == 0 ? out : spare[i]; };
  const Index leaves = (std::min(length, kStrands) + kLanes - 1) / kLanes;
  for (Index i = 0; i < leaves; ++i)
    reduceStrands<Combine>(leaf(i), values, rows, length, i * kLanes);
  for (Index gap = 1; gap < leaves; gap *= 2) {
    for (Index i = 0; i + gap < leaves; i += 2 * gap)
      loopOf<T, 2>(Combine{})(leaf(i), leaf(i), leaf(i + gap), nullptr, rows);
  }
}

template <typename Combine, typename T>
[[gnu::noinline]] void reduceRows(void* out, const void* values, Index rows, Index length) {
  for (Index row = 0; row < rows;) {
    T* results = static_cast<T*>(out) + row;
    const T* run = static_cast<const T*>(values) + row * length;
    if constexpr (sizeof(T) < 16) {
      const Index group = std::min(kShortRowGroup, rows - row) / simd::kLanes<T> * simd::kLanes<T>;
      if (length <= kShortRow && group > 0) {
        reduceShortRows<Combine>(results, run, group, length);
        row += group;
        continue;
      }
    }
    *results = reduceRun<Combine>(run, length);
    ++row;
  }
}

template <bool Largest, typename V>
LAZULI_INLINE auto beats(V challenger, V holder) {
  return (Largest ? challenger > holder : challenger < holder) |
         (simd::isNaN(challenger) & (simd::isNaN(holder) == 0));
}

// The run holds `wanted`, or a NaN if that is one. There is no branch within a group of elements,
// since it would be mispredicted once in every short row.
template <typename T>
[[gnu::noinline]] Index findFirst(const T* values, Index length, T wanted) {
  for (Index first = 0;; first += 32) {
    uint32_t matches = 0;
    for (Index at = 0; at < std::min<Index>(32, length - first); at += simd::kLanes<T>) {
      const auto v = load<Vec<T>>(values + first + at);
      matches |= simd::laneBits((v == wanted) | simd::isNaN(v)) << at;
    }
    if (matches != 0) return first + std::countr_zero(matches);
  }
}

template <bool Largest, typename T>
void argAlongRows(void* best, int32_t* positions, const void* values, Index rows, Index length,
                  int32_t first) {
  constexpr Index kGroup = 64;
  T extremes[kGroup];
  for (Index row = 0; row < rows; ++row) {
    const T* run = static_cast<const T*>(values) + row * length;
    if (row % kGroup == 0)
      reduceRows<Extreme<Largest>, T>(extremes, run, std::min(kGroup, rows - row), length);
    const T extreme = extremes[row % kGroup];
    T& holder = static_cast<T*>(best)[row];
    if (positions[row] >= 0 && !beats<Largest>(extreme, holder)) continue;
    holder = extreme;
    positions[row] = first + static_cast<int32_t>(findFirst(run, length, extreme));
  }
}

template <bool Largest, typename T>
void argAcrossRow(void* best, int32_t* positions, const void* values, Index count,
                  int32_t position) {
  using V = Vec<T, 4>;
  using Mask = Vec<std::make_signed_t<simd::UnsignedLike<T>>, 4>;
  for (Index at = 0; at < count; at += 4) {
    const V challenger = load<V>(static_cast<const T*>(values) + at);
    const V holder = load<V>(static_cast<T*>(best) + at);
    const auto held = load<simd::I32>(positions + at);
    const simd::I32 wins =
        __builtin_convertvector(beats<Largest>(challenger, holder), simd::I32) | (held < 0);
    simd::store(static_cast<T*>(best) + at,
                select(__builtin_convertvector(wins, Mask), challenger, holder));
    simd::store(positions + at, select(wins, splat<simd::I32>(position), held));
  }
}

}  // namespace

RowReducer rowReducerFor(Opcode opcode, DType lanes) {
  return withCombiner(opcode, lanes, []<typename Combine, typename T>(Combine, T) -> RowReducer {
    return reduceRows<Combine, T>;
  });
}

RowFolder rowFolderFor(Opcode opcode, DType lanes) {
  return withCombiner(opcode, lanes, []<typename Combine, typename T>(Combine, T) -> RowFolder {
    return foldRows<Combine, T>;
  });
}

void writeEmptyResult(void* out, Opcode opcode, DType dtype) {
  withCombiner(opcode, lanesOf(dtype), [&]<typename Combine, typename T>(Combine, T) {
    const T identity = Combine::template kIdentity<T>;
    // Adding 0 turns a sum's -0 into 0.
    simd::store<T>(out,
                   dtype == DType::Bool ? static_cast<T>(opcode == Opcode::Minimum) : identity + 0);
  });
}

ArgReducer argReducerFor(Opcode opcode, DType lanes) {
  return withLaneType(lanes, [&]<typename T>(T) -> ArgReducer {
    if constexpr (sizeof(T) < 16) {
      if (opcode == Opcode::Maximum) return {argAlongRows<true, T>, argAcrossRow<true, T>};
      return {argAlongRows<false, T>, argAcrossRow<false, T>};
    }
    return {};
  });
}

}  // namespace lazuli::kernels
