#include "core/kernels/sort/sort.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/kernels/sort/buckets.h"
#include "core/kernels/sort/sort_keys.h"
#include "core/kernels/sort/sorting_network.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::load;
using simd::splat;
using simd::Vec;

// Gives `move` each item and its place, which is the number of items that go before it. Quadratic,
// but with no branch to mispredict it is the fastest way to sort a dozen or two.
template <typename Key, typename Move>
LAZULI_INLINE void rank(const Key* keys, Index count, Move move) {
  using Ordered = Vec<Signed<Key>>;
  constexpr Index kLanes = simd::kLanes<Key>;
  for (Index at = 0; at < count; at += kLanes) {
    const Ordered mine = asOrdered(load<Vec<Key>>(keys + at));
    const auto other = [&](Index i) { return asOrdered(splat<Vec<Key>>(keys[i])); };
    const Index end = std::min(at + kLanes, count);
    Ordered before = splat<Ordered>(at);
    for (Index i = 0; i < at; ++i) before += as<Ordered>(other(i) > mine);
    for (Index i = at; i < end; ++i) {
      const auto isEarlier = simd::laneNumbers<Ordered>() > splat<Ordered>(i - at);
      before -= as<Ordered>((other(i) < mine) | ((other(i) == mine) & isEarlier));
    }
    for (Index i = end; i < count; ++i) before -= as<Ordered>(other(i) < mine);
    const auto places = as<std::array<Signed<Key>, kLanes>>(before);
    for (Index i = at; i < end; ++i) move(i, static_cast<Index>(places[i - at]));
  }
}

template <typename Key>
void sortByInsertion(typename Sorter<Key>::Items items, Index count) {
  for (Index next = 1; next < count; ++next) {
    for (Index at = next; at > 0 && items.keys[at] < items.keys[at - 1]; --at) {
      std::swap(items.keys[at], items.keys[at - 1]);
      if (items.positions != nullptr) std::swap(items.positions[at], items.positions[at - 1]);
    }
  }
}

// The bits in which keys differ once the least is subtracted, and so all that a radix sort must
// see.
template <typename Key>
struct Spread {
  Key least;
  int lowestBit;
  int endBit;

  Spread(const Key* keys, Index count) {
    using V = Vec<Key>;
    constexpr Index kLanes = simd::kLanes<Key>;
    const V first = splat<V>(keys[0]);
    auto low = asOrdered(first);
    auto high = low;
    V varying{};
    for (Index at = 0; at < count; at += kLanes) {
      const V next = load<V>(keys + std::min(at, count - kLanes));
      low = simd::atMost(low, asOrdered(next));
      high = simd::atLeast(high, asOrdered(next));
      varying |= next ^ first;
    }
    for (Index lane = 1; lane < kLanes; ++lane) {
      low[0] = std::min<Signed<Key>>(low[0], low[lane]);
      high[0] = std::max<Signed<Key>>(high[0], high[lane]);
      varying[0] |= varying[lane];
    }
    least = static_cast<Key>(low[0]) ^ kSignBit<Key>;
    endBit = std::bit_width(static_cast<Key>(static_cast<Key>(high[0]) - static_cast<Key>(low[0])));
    lowestBit = std::min(endBit, std::countr_zero<Key>(varying[0]));
  }
};

constexpr int kMaxDigitBits = 11;

template <typename Key>
[[gnu::noinline]] void radixPass(typename Sorter<Key>::Items to, typename Sorter<Key>::Items from,
                                 Index count, Key least, int shift, int bits) {
  const Key mask = (Key{1} << bits) - 1;
  const auto digitOf = [=](Index at) { return (from.keys[at] - least) >> shift & mask; };
  uint32_t places[1 << kMaxDigitBits];
  std::fill_n(places, mask + 1, 0);
  countBuckets(places, count, digitOf);
  uint32_t next = 0;
#pragma GCC unroll 4
  for (size_t digit = 0; digit <= mask; ++digit) next += std::exchange(places[digit], next);
  distribute(to, places, from, count, digitOf);
}

// Sorts by just enough of the leading bits to tell most keys apart, least digit first. Returns the
// lowest bit that it looked at, and leaves the result in `items`.
template <typename Key>
int sortLeadsByRadix(typename Sorter<Key>::Items& items, typename Sorter<Key>::Items& spare,
                     Index count, const Spread<Key>& spread) {
  const int width = spread.endBit - spread.lowestBit;
  const int wanted = std::min<int>(width, std::bit_width(static_cast<size_t>(count)) + 7);
  const auto passes = static_cast<int>(ceilDiv(wanted, kMaxDigitBits));
  const int bits = std::min(kMaxDigitBits, static_cast<int>(ceilDiv(width, passes)));
  const int lowest = std::max(spread.lowestBit, spread.endBit - passes * bits);
  for (int pass = 0; pass < passes; ++pass) {
    radixPass<Key>(spare, items, count, spread.least, lowest + pass * bits, bits);
    std::swap(items, spare);
  }
  return lowest;
}

template <typename T>
void fetchPlaces(T* to, const T* from, const uint32_t* words, uint32_t mask, Index count) {
  simd::touch(from, count * sizeof(T));
  inGroups(count,
           [&]<size_t... I>(Index at, std::index_sequence<I...>) __attribute__((always_inline)) {
             const std::array fetched{from[(words + at)[I] & mask]...};
             (((to + at)[I] = fetched[I]), ...);
           });
}

// Like `sortLeadsByRadix`, by as many bits as fit in one word above the item's place. The places
// keep the sort stable, and say where to fetch each item from.
template <typename Key>
[[gnu::noinline]] int sortLeadsByNetwork(typename Sorter<Key>::Items& items,
                                         typename Sorter<Key>::Items& spare, Index count,
                                         const Spread<Key>& spread) {
  using simd::U32;
  const int placeBits = std::bit_width(static_cast<size_t>(count - 1));
  const int lowest = std::max(spread.lowestBit, spread.endBit + placeBits - 32);
  const auto from = items;
  const auto to = spare;
  const auto least = splat<Vec<Key>>(spread.least);
  const auto leadsAt = [&](Index at) {
    return as<U32>((load<Vec<Key>>(from.keys + at) - least) >> lowest);
  };
  uint32_t words[kLongestNetwork];
  U32 places = simd::laneNumbers<U32>();
  for (Index at = 0; at < count; at += 4, places += 4) {
    const U32 leads =
        sizeof(Key) == 4 ? leadsAt(at) : simd::evenLanes(leadsAt(at), leadsAt(at + 2));
    simd::store(words + at, leads << placeBits | places);
  }
  sortByNetwork(words, count);
  const uint32_t mask = (1U << placeBits) - 1;
  if (from.positions != nullptr) fetchPlaces(to.positions, from.positions, words, mask, count);
  if (sizeof(Key) == 8 || lowest > spread.lowestBit) {
    fetchPlaces(to.keys, from.keys, words, mask, count);
  } else if constexpr (sizeof(Key) == 4) {
    for (Index at = 0; at < count; at += 4) {
      const U32 keys = (load<U32>(words + at) >> placeBits << lowest) + least;
      simd::storeFirst(to.keys + at, keys, std::min<Index>(4, count - at));
    }
  }
  std::swap(items, spare);
  return lowest;
}

}  // namespace

template <typename Key>
void Sorter<Key>::encode(Items to, const Key* values, Index count, Index first) const {
  constexpr Index kLanes = simd::kLanes<Key>;
  const Encoder<Key> encoder(kind, descending);
  for (Index at = 0; at < count; at += kLanes) {
    simd::storeFirst(to.keys + at, encoder(load<Vec<Key>>(values + at)),
                     std::min(kLanes, count - at));
  }
  if (to.positions != nullptr) countUp(to.positions, count, first);
}

template <typename Key>
void Sorter<Key>::decode(Key* values, const Key* keys, Index count) const {
  constexpr Index kLanes = simd::kLanes<Key>;
  const Encoder<Key> encoder(kind, descending);
  for (Index at = 0; at < count; at += kLanes) {
    simd::storeFirst(values + at, encoder.decode(load<Vec<Key>>(keys + at)),
                     std::min(kLanes, count - at));
  }
}

template <typename Key>
void Sorter<Key>::restoreZeros(Key* sorted, Index kept, const Key* values, Index count) const {
  if (kind != DTypeKind::Float) return;
  Key* zero = std::partition_point(sorted, sorted + kept, [&](Key bits) {
    return descending ? !(as<Float<Key>>(bits) <= 0) : as<Float<Key>>(bits) < 0;
  });
  for (Index at = 0; at < count && zero != sorted + kept && *zero == 0; ++at) {
    if ((values[at] & ~kSignBit<Key>) == 0) *zero++ = values[at];
  }
}

template <typename Key>
void Sorter<Key>::sortTinyRows(Items results, Index kept, const Key* values, Index rows,
                               Index length) const {
  constexpr Index kBand = 32;
  Key keys[kBand * kLongestRanked + simd::kLanes<Key>];
  for (Index row = 0; row < rows; ++row, values += length) {
    if (row % kBand == 0) encode({keys, nullptr}, values, std::min(kBand, rows - row) * length, 0);
    rank(keys + row % kBand * length, length, [&](Index from, Index to) {
      if (to >= kept) return;
      if (results.positions != nullptr)
        results.positions[row * kept + to] = static_cast<int32_t>(from);
      else
        results.keys[row * kept + to] = values[from];
    });
  }
}

// Sorts by the leading bits, and then in the same way the few runs that still tie, so the time
// stays linear.
template <typename Key>
auto Sorter<Key>::sort(Items items, Items spare, Index count) -> Items {
  if (count <= kLongestRanked) {
    rank(items.keys, count, [&](Index from, Index to) {
      spare.keys[to] = items.keys[from];
      if (items.positions != nullptr) spare.positions[to] = items.positions[from];
    });
    return spare;
  }
  if constexpr (sizeof(Key) == 4) {
    if (items.positions == nullptr && count <= kLongestNetwork) {
      sortByNetwork(items.keys, count);
      return items;
    }
  }
  const Spread<Key> spread(items.keys, count);
  if (spread.endBit == spread.lowestBit) return items;
  const int lowest = count <= kLongestNetwork ? sortLeadsByNetwork(items, spare, count, spread)
                                              : sortLeadsByRadix(items, spare, count, spread);
  if (lowest == spread.lowestBit) return items;

  const auto leadOf = [&](Index at) { return (items.keys[at] - spread.least) >> lowest; };
  for (Index at = 1; at < count; ++at) {
    if (items.keys[at - 1] <= items.keys[at]) [[likely]]
      continue;
    Index first = at - 1;
    while (first > 0 && leadOf(first - 1) == leadOf(at)) --first;
    while (at + 1 < count && leadOf(at + 1) == leadOf(first)) ++at;
    const Items run = items + first;
    const Index length = at + 1 - first;
    if (length <= 6) {
      sortByInsertion<Key>(run, length);
    } else if (const Items sorted = sort(run, spare, length); sorted.keys != run.keys) {
      std::copy_n(sorted.keys, length, run.keys);
      if (run.positions != nullptr) std::copy_n(sorted.positions, length, run.positions);
    }
  }
  return items;
}

template struct Sorter<uint32_t>;
template struct Sorter<uint64_t>;

}  // namespace lazuli::kernels
