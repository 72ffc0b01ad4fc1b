#include "core/kernels/sort/top_k.h"

#include "core/kernels/sort/sort_keys.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::load;
using simd::splat;
using simd::Vec;

// A group of values from `first` on, with a bit for each that may beat the threshold.
struct Contenders {
  Index first;
  uint32_t mask;
};

constexpr Index kGroupVectors = 8;

// Passes over the groups that have none. Values are compared as they are, so a NaN always contends.
template <typename T, typename Key>
[[gnu::noinline]] Contenders findContenders(const Key* values, Index at, Index count, Key flip,
                                            Key threshold) {
  using V = Vec<T>;
  constexpr Index kLanes = simd::kLanes<Key>;
  const auto flips = splat<Vec<Key>>(flip);
  const V thresholds = splat<V>(as<T>(static_cast<Key>(threshold ^ flip)));
  for (; at + kGroupVectors * kLanes <= count; at += kGroupVectors * kLanes) {
    Vec<Key> loses[kGroupVectors];
    Vec<Key> allLose = ~Vec<Key>{};
#pragma GCC unroll 8
    for (int i = 0; i < kGroupVectors; ++i) {
      loses[i] =
          as<Vec<Key>>(as<V>(load<Vec<Key>>(values + at + i * kLanes) ^ flips) >= thresholds);
      allLose &= loses[i];
    }
    if (simd::all(allLose)) [[likely]]
      continue;
    uint32_t mask = 0;
#pragma GCC unroll 8
    for (int i = 0; i < kGroupVectors; ++i) mask |= simd::laneBits(~loses[i]) << i * kLanes;
    return {at, mask};
  }
  return {at, (1U << (count - at)) - 1};
}

}  // namespace

// Candidates collect behind the best so far. Whenever they fill the room, a sort keeps the best and
// tightens the threshold for the rest. Each sort is linear and admits at least `kept` new
// candidates, so even input that keeps improving takes linear time.
template <typename Key>
auto TopK<Key>::select(Items items, Items spare, Index kept, const Key* values, Index count,
                       Index first) const -> Items {
  using V = Vec<Key>;
  constexpr Index kLanes = simd::kLanes<Key>;
  const auto [kind, descending] = sorter;
  const Encoder<Key> encoder(kind, descending);
  constexpr Index kGroup = kGroupVectors * kLanes;
  const Index full = room(kept) - kGroup;
  Index held = std::min(count, full);
  sorter.encode(items, values, held, first);
  for (Index at = held;;) {
    if (sorter.sort(items, spare, held).keys != items.keys) std::swap(items, spare);
    if (at >= count) return items;
    const Key threshold = items.keys[kept - 1];
    const Key barValue = values[items.positions[kept - 1] - first];
    for (held = kept; at < count && held < full;) {
      const auto [group, contenders] =
          kind == DTypeKind::Float
              ? findContenders<Float<Key>>(values, at, count, descending ? kSignBit<Key> : 0,
                                           barValue)
              : findContenders<Signed<Key>>(
                    values, at, count, static_cast<Key>(encoder.flip[0] ^ kSignBit<Key>), barValue);
      for (uint32_t left = contenders; left != 0; left &= left - 1) {
        const Index place = group + std::countr_zero(left);
        const Key key = encoder(splat<V>(values[place]))[0];
        items.keys[held] = key;
        items.positions[held] = static_cast<int32_t>(first + place);
        held += key < threshold ? 1 : 0;
      }
      at = group + std::min(kGroup, count - group);
    }
  }
}

template struct TopK<uint32_t>;
template struct TopK<uint64_t>;

}  // namespace lazuli::kernels
