#include "core/kernels/sort.h"

#include <algorithm>
#include <array>
#include <utility>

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

// Each item's place is the number of items that go before it. Quadratic, but with no branch to
// mispredict it is the fastest way to sort a few dozen.
template <typename Key>
void sortByRank(typename Sorter<Key>::Items to, typename Sorter<Key>::Items from, Index count) {
  using Ordered = Vec<Signed<Key>>;
  constexpr Index kLanes = simd::kLanes<Key>;
  for (Index at = 0; at < count; at += kLanes) {
    const Ordered mine = asOrdered(load<Vec<Key>>(from.keys + at));
    const auto other = [&](Index i) { return asOrdered(splat<Vec<Key>>(from.keys[i])); };
    const Index end = std::min(at + kLanes, count);
    Ordered rank = splat<Ordered>(at);
    for (Index i = 0; i < at; ++i) rank += as<Ordered>(other(i) > mine);
    for (Index i = at; i < end; ++i) {
      const auto isEarlier = simd::laneNumbers<Ordered>() > splat<Ordered>(i - at);
      rank -= as<Ordered>((other(i) < mine) | ((other(i) == mine) & isEarlier));
    }
    for (Index i = end; i < count; ++i) rank -= as<Ordered>(other(i) < mine);
    const auto places = as<std::array<Signed<Key>, kLanes>>(rank);
    for (Index i = at; i < end; ++i) {
      to.keys[places[i - at]] = from.keys[i];
      if (from.positions != nullptr) to.positions[places[i - at]] = from.positions[i];
    }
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

// A piece of a long row, as keys and their slices. Making these twice costs less than storing them.
template <typename Key>
struct SlicedBatch {
  static constexpr Index kSize = 512;

  Key keys[kSize];
  Key slices[kSize];

  void fill(const Encoder<Key>& encoder, const Key* values, Index count,
            const typename Sorter<Key>::Slicing& slicing) {
    using V = Vec<Key>;
    const auto least = asOrdered(splat<V>(slicing.least));
    const auto greatest = asOrdered(splat<V>(slicing.greatest));
    const int shift = slicing.shift;
    for (Index at = 0; at < count; at += simd::kLanes<Key>) {
      const V next = encoder(load<V>(values + at));
      simd::store(keys + at, next);
      simd::store(
          slices + at,
          (as<V>(simd::atMost(simd::atLeast(asOrdered(next), least), greatest)) - as<V>(least)) >>
              shift);
    }
  }
};

void countUp(int32_t* positions, Index count, Index first) {
  auto next = simd::laneNumbers<simd::U32>() + static_cast<uint32_t>(first);
  for (Index at = 0; at < count; at += 4, next += 4)
    simd::storeFirst(positions + at, next, std::min<Index>(4, count - at));
}

// Passes over values that cannot beat `bar`, four vectors at a time, by comparing them as they are.
// It may stop early, as it does at a NaN.
template <typename T, typename Key>
[[gnu::noinline]] Index skipLosers(const Key* values, Index at, Index count, Key flip, Key bar) {
  using V = Vec<T>;
  constexpr Index kLanes = simd::kLanes<Key>;
  const auto flips = splat<Vec<Key>>(flip);
  const V bars = splat<V>(as<T>(static_cast<Key>(bar ^ flip)));
  for (; at + 4 * kLanes <= count; at += 4 * kLanes) {
    const auto loses = [&](Index i) {
      return as<V>(load<Vec<Key>>(values + at + i * kLanes) ^ flips) >= bars;
    };
    if (simd::any(~(loses(0) & loses(1) & loses(2) & loses(3)))) break;
  }
  return at;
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
  const Key least = sorted[kOutliers];
  const Key greatest = sorted[kSamples - 1 - kOutliers];
  const int excess = static_cast<int>(std::bit_width(static_cast<Key>(greatest - least))) -
                     std::countr_zero<size_t>(kSlices);
  return {least, greatest, std::max(excess, 0)};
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

// A radix sort, least digit first, on just enough of the leading bits to tell most keys apart. The
// few runs that still tie are then sorted in the same way, so the time stays linear.
template <typename Key>
auto Sorter<Key>::sort(Items items, Items spare, Index count) -> Items {
  constexpr Index kLongestRanked = 256 / sizeof(Key);
  if (count <= kLongestRanked) {
    sortByRank<Key>(spare, items, count);
    return spare;
  }
  const Spread<Key> spread(items.keys, count);
  const int countBits = std::bit_width(static_cast<size_t>(count));
  // Wide digits save passes, but a short run would spend longer on its buckets than on its items.
  const int widest = std::clamp(countBits, 8, kMaxDigitBits);
  const int width = spread.endBit - spread.lowestBit;
  const auto passes = static_cast<int>(ceilDiv(std::min(width, countBits + 7), widest));
  if (passes == 0) return items;
  const int bits = std::min(widest, static_cast<int>(ceilDiv(width, passes)));
  const int lowest = std::max(spread.lowestBit, spread.endBit - passes * bits);
  for (int pass = 0; pass < passes; ++pass) {
    radixPass<Key>(spare, items, count, spread.least, lowest + pass * bits, bits);
    std::swap(items, spare);
  }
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
  const Index full = selectionRoom(kept) - 4 * kLanes;
  Index held = std::min(count, full);
  encode(items, values, held, first);
  for (Index at = held;;) {
    if (sort(items, spare, held).keys != items.keys) std::swap(items, spare);
    if (at >= count) return items;
    const Key bar = items.keys[kept - 1];
    const Key barValue = values[items.positions[kept - 1] - first];
    for (held = kept; at < count && held < full;) {
      at =
          kind == DTypeKind::Float
              ? skipLosers<Float<Key>>(values, at, count, descending ? kSignBit<Key> : 0, barValue)
              : skipLosers<Signed<Key>>(
                    values, at, count, static_cast<Key>(encoder.flip[0] ^ kSignBit<Key>), barValue);
      Key keys[4 * kLanes];
      const Index size = std::min(4 * kLanes, count - at);
      for (Index i = 0; i < size; i += kLanes)
        simd::store(keys + i, encoder(load<V>(values + at + i)));
      for (Index i = 0; i < size; ++i, ++at) {
        items.keys[held] = keys[i];
        items.positions[held] = static_cast<int32_t>(first + at);
        held += keys[i] < bar ? 1 : 0;
      }
    }
  }
}

template struct Sorter<uint32_t>;
template struct Sorter<uint64_t>;

}  // namespace lazuli::kernels
