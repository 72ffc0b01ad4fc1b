#include "core/kernels/sort.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/kernels/sorting_network.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::load;
using simd::splat;
using simd::Vec;

template <typename Key>
constexpr Key kSignBit = Key{1} << (8 * sizeof(Key) - 1);

template <typename Key>
using Float = std::conditional_t<sizeof(Key) == 4, float, double>;

template <typename Key>
using Signed = std::make_signed_t<Key>;

// Makes a vector of keys from the bits of values, without a branch on the kind.
template <typename Key>
struct Encoder {
  using V = Vec<Key>;

  bool isFloat;
  V flip;
  V largest = simd::constant<V, ~kSignBit<Key>>();

  Encoder(DTypeKind kind, bool descending)
      : isFloat(kind == DTypeKind::Float),
        flip(splat<V>(
            (kind == DTypeKind::Unsigned ? 0 : kSignBit<Key>)^(descending ? ~Key{0} : 0))) {}

  // Negative floats order backwards by their bits, so their magnitudes are negated, which also
  // makes -0 equal to 0. Doing it twice gives the same bits again, but for that zero.
  static LAZULI_INLINE V twosComplement(V value) {
    const V sign = as<V>(as<Vec<Signed<Key>>>(value) >> (8 * sizeof(Key) - 1));
    return (value ^ (sign >> 1)) - sign;
  }

  LAZULI_INLINE V operator()(V value) const {
    if (!isFloat) return value ^ flip;
    const auto number = as<Vec<Float<Key>>>(value);
    return simd::select(simd::isNaN(number), largest, twosComplement(value)) ^ flip;
  }

  LAZULI_INLINE V decode(V key) const { return isFloat ? twosComplement(key ^ flip) : key ^ flip; }
};

// Wasm compares signed 64-bit lanes only, and x86 signed lanes of any width.
template <typename V>
LAZULI_INLINE auto asOrdered(V keys) {
  return as<Vec<Signed<simd::Lane<V>>>>(keys ^ simd::constant<V, kSignBit<simd::Lane<V>>>());
}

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

// Calls `visit` with a first index and a constant number of items. The loops below do each step for
// the whole group before the next. A load that follows a store with a computed address can have to
// wait for that address, and this way the waits overlap.
template <typename Visit>
LAZULI_INLINE void inGroups(Index count, Visit visit) {
  constexpr Index kGroup = 8;
  Index at = 0;
  for (; at + kGroup <= count; at += kGroup) visit(at, std::make_index_sequence<kGroup>());
  for (; at < count; ++at) visit(at, std::make_index_sequence<1>());
}

template <typename BucketOf>
LAZULI_INLINE void countBuckets(uint32_t* counts, Index count, BucketOf bucketOf) {
  inGroups(count,
           [&]<size_t... I>(Index at, std::index_sequence<I...>) __attribute__((always_inline)) {
             uint32_t* const counters[] = {counts + bucketOf(at + I)...};
             (++*counters[I], ...);
           });
}

// Moves each item to the next place that its bucket has.
template <typename Items, typename BucketOf>
LAZULI_INLINE void distribute(Items to, uint32_t* next, Items from, Index count,
                              BucketOf bucketOf) {
  inGroups(count,
           [&]<size_t... I>(Index at, std::index_sequence<I...>) __attribute__((always_inline)) {
             uint32_t* const counters[] = {next + bucketOf(at + I)...};
             const uint32_t places[] = {(*counters[I])++...};
             const std::array keys{from.keys[at + I]...};
             ((to.keys[places[I]] = keys[I]), ...);
             if (to.positions != nullptr) ((to.positions[places[I]] = from.positions[at + I]), ...);
           });
}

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

// The same, by as many leading bits as fit in one word above the item's place. The places keep the
// sort stable, and say where to fetch each item from.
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

// A piece of a long row, as keys and their slices. Making these twice costs less than storing them.
template <typename Key>
struct SlicedBatch {
  static constexpr Index kSize = 512;

  Key keys[kSize];
  Key slices[kSize];

  void fill(const Encoder<Key>& encoder, const Key* values, Index count,
            const typename Sorter<Key>::Slicing& slicing) {
    using V = Vec<Key>;
    const auto [least, gapStart, gapEnd, greatest, shift] = slicing;
    const auto clamped = [](V key, Key low, Key high) {
      // Unsigned 32-bit lanes have a minimum and a maximum of their own.
      if constexpr (sizeof(Key) == 4)
        return simd::atMost(simd::atLeast(key, splat<V>(low)), splat<V>(high));
      const auto raised = simd::atLeast(asOrdered(key), asOrdered(splat<V>(low)));
      return as<V>(asOrdered(as<V>(simd::atMost(raised, asOrdered(splat<V>(high))))));
    };
    for (Index at = 0; at < count; at += simd::kLanes<Key>) {
      const V next = encoder(load<V>(values + at));
      simd::store(keys + at, next);
      const V sides = clamped(next, least, gapStart) + clamped(next, gapEnd, greatest);
      simd::store(slices + at, (sides - (least + gapEnd)) >> shift);
    }
  }
};

void countUp(int32_t* positions, Index count, Index first) {
  auto next = simd::laneNumbers<simd::U32>() + static_cast<uint32_t>(first);
  for (Index at = 0; at < count; at += 4, next += 4)
    simd::storeFirst(positions + at, next, std::min<Index>(4, count - at));
}

// A group of values from `first` on, with a bit for each that may beat the bar.
struct Contenders {
  Index first;
  uint32_t mask;
};

constexpr Index kGroupVectors = 8;

// Passes over the groups that have none. Values are compared as they are, so a NaN always contends.
template <typename T, typename Key>
[[gnu::noinline]] Contenders findContenders(const Key* values, Index at, Index count, Key flip,
                                            Key bar) {
  using V = Vec<T>;
  constexpr Index kLanes = simd::kLanes<Key>;
  const auto flips = splat<Vec<Key>>(flip);
  const V bars = splat<V>(as<T>(static_cast<Key>(bar ^ flip)));
  for (; at + kGroupVectors * kLanes <= count; at += kGroupVectors * kLanes) {
    Vec<Key> loses[kGroupVectors];
    Vec<Key> allLose = ~Vec<Key>{};
#pragma GCC unroll 8
    for (int i = 0; i < kGroupVectors; ++i) {
      loses[i] = as<Vec<Key>>(as<V>(load<Vec<Key>>(values + at + i * kLanes) ^ flips) >= bars);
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
auto Sorter<Key>::sliceRange(const Key* values, Index count) const -> Slicing {
  constexpr Index kSamples = 512;
  constexpr Index kOutliers = 2;
  Key samples[kSamples + simd::kLanes<Key>];
  Key spare[kSamples + simd::kLanes<Key>];
  // Steps of the golden ratio fall into step with no pattern in the data.
  for (uint32_t i = 0; i < kSamples; ++i)
    spare[i] = values[uint64_t{i * 0x9E3779B9U} * count >> 32];
  encode({samples, nullptr}, spare, kSamples, 0);
  const Key* sorted = sort({samples, nullptr}, {spare, nullptr}, kSamples).keys;
  const Key* const first = sorted + kOutliers;
  const Key* const last = sorted + kSamples - 1 - kOutliers;
  const Key* gap = first;
  for (const Key* next = first; next < last; ++next) {
    if (next[1] - next[0] > gap[1] - gap[0]) gap = next;
  }
  const Key range = (gap[0] - *first) + (*last - gap[1]);
  const int excess = static_cast<int>(std::bit_width(range)) - std::countr_zero<size_t>(kSlices);
  return {*first, gap[0], gap[1], *last, std::max(excess, 0)};
}

template <typename Key>
void Sorter<Key>::countSlices(uint32_t* counts, const Key* values, Index count,
                              const Slicing& slicing) const {
  const Encoder<Key> encoder(kind, descending);
  SlicedBatch<Key> batch;
  std::fill_n(counts, kSlices, 0);
  for (Index done = 0; done < count; done += batch.kSize) {
    const Index size = std::min(batch.kSize, count - done);
    batch.fill(encoder, values + done, size, slicing);
    countBuckets(counts, size, [&](Index at) { return batch.slices[at]; });
  }
}

template <typename Key>
void Sorter<Key>::deal(Items to, uint32_t* next, const uint16_t* bucketOfSlice, const Key* values,
                       Index count, Index first, const Slicing& slicing) const {
  const Encoder<Key> encoder(kind, descending);
  SlicedBatch<Key> batch;
  int32_t positions[SlicedBatch<Key>::kSize];
  for (Index done = 0; done < count; done += batch.kSize) {
    const Index size = std::min(batch.kSize, count - done);
    batch.fill(encoder, values + done, size, slicing);
    if (to.positions != nullptr) countUp(positions, size, first + done);
    distribute(to, next, {batch.keys, positions}, size,
               [&](Index at) { return bucketOfSlice[batch.slices[at]]; });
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

// Candidates collect behind the best so far. Whenever they fill the room, a sort keeps the best and
// tightens the bar for the rest. Each sort is linear and admits at least `kept` new candidates, so
// even input that keeps improving takes linear time.
template <typename Key>
auto Sorter<Key>::select(Items items, Items spare, Index kept, const Key* values, Index count,
                         Index first) const -> Items {
  using V = Vec<Key>;
  constexpr Index kLanes = simd::kLanes<Key>;
  const Encoder<Key> encoder(kind, descending);
  constexpr Index kGroup = kGroupVectors * kLanes;
  const Index full = selectionRoom(kept) - kGroup;
  Index held = std::min(count, full);
  encode(items, values, held, first);
  for (Index at = held;;) {
    if (sort(items, spare, held).keys != items.keys) std::swap(items, spare);
    if (at >= count) return items;
    const Key bar = items.keys[kept - 1];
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
        held += key < bar ? 1 : 0;
      }
      at = group + std::min(kGroup, count - group);
    }
  }
}

template struct Sorter<uint32_t>;
template struct Sorter<uint64_t>;

}  // namespace lazuli::kernels
