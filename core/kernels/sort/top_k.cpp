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

template <typename Key>
LAZULI_INLINE Contenders findContenders(const Sorter<Key>& sorter, const Encoder<Key>& encoder,
                                        const Key* values, Index at, Index count, Key barValue) {
  return encoder.isFloat
             ? findContenders<Float<Key>>(values, at, count, sorter.descending ? kSignBit<Key> : 0,
                                          barValue)
             : findContenders<Signed<Key>>(
                   values, at, count, static_cast<Key>(encoder.flip[0] ^ kSignBit<Key>), barValue);
}

bool isWorse(const Leader& a, const Leader& b) {
  // Without branches, which a heap would mispredict.
  return (a.key > b.key) | ((a.key == b.key) & (static_cast<uint32_t>(a.position) >
                                                static_cast<uint32_t>(b.position)));
}

}  // namespace

[[gnu::noinline]] void replaceWorst(Leader* heap, Index count, Leader leader) {
  Index at = 0;
  for (Index child = 1; child < count; child = 2 * at + 1) {
    if (child + 1 < count) child += static_cast<Index>(isWorse(heap[child + 1], heap[child]));
    if (!isWorse(heap[child], leader)) break;
    heap[std::exchange(at, child)] = heap[child];
  }
  heap[at] = leader;
}

template <typename Key>
void TopK<Key>::offer(Leader* heap, Index kept, const Key* values, Index count, Index first) const {
  const Encoder<Key> encoder(sorter.kind, sorter.descending);
  constexpr Index kGroup = kGroupVectors * simd::kLanes<Key>;
  for (Index at = 0; at < count; at += kGroup) {
    // An equal value wins if it comes before the worst, so then the bar is one lower.
    const bool tiesWin = static_cast<uint32_t>(heap->position) > static_cast<uint32_t>(first + at);
    const Key bar = static_cast<Key>(heap->key) + (tiesWin ? 1 : 0);
    uint32_t contenders = ~0U >> (32 - std::min(kGroup, count - at));
    if (bar != 0) {
      const auto [group, mask] = findContenders(sorter, encoder, values, at, count,
                                                encoder.decode(splat<Vec<Key>>(bar))[0]);
      at = group;
      contenders = mask;
    } else if (!tiesWin) {
      return;
    }
    // From the last, so that of values that keep improving only the best few enter.
    for (; contenders != 0; contenders ^= std::bit_floor(contenders)) {
      const Index place = at + 31 - std::countl_zero(contenders);
      const Leader leader{encoder(splat<Vec<Key>>(values[place]))[0], values[place],
                          static_cast<int32_t>(first + place)};
      if (isWorse(*heap, leader)) replaceWorst(heap, kept, leader);
    }
  }
}

// Candidates collect behind the best so far. Whenever they fill the room, a sort keeps the best and
// tightens the threshold for the rest. Each sort is linear and admits at least `kept` new
// candidates, so even input that keeps improving takes linear time.
template <typename Key>
auto TopK<Key>::select(Items items, Items spare, Index kept, const Key* values, Index count,
                       Index first) const -> Items {
  using V = Vec<Key>;
  constexpr Index kLanes = simd::kLanes<Key>;
  const Encoder<Key> encoder(sorter.kind, sorter.descending);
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
      const auto [group, contenders] = findContenders(sorter, encoder, values, at, count, barValue);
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
