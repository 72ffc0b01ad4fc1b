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

  Encoder(DTypeKind kind, bool descending)
      : isFloat(kind == DTypeKind::Float),
        flip(splat<V>((kind == DTypeKind::Unsigned ? 0 : kSignBit<Key>) ^ (descending ? ~Key{0} : 0))) {}

  // Negative floats order backwards by their bits, so their magnitudes are negated, which also makes
  // -0 equal to 0. Doing it twice gives the same bits again, but for that zero.
  static LAZULI_INLINE V twosComplement(V value) {
    const V sign = as<V>(as<Vec<Signed<Key>>>(value) >> (8 * sizeof(Key) - 1));
    return (value ^ (sign >> 1)) - sign;
  }

  LAZULI_INLINE V operator()(V value) const {
    if (!isFloat) return value ^ flip;
    const auto number = as<Vec<Float<Key>>>(value);
    return simd::select(number != number, splat<V>(~kSignBit<Key>), twosComplement(value)) ^ flip;
  }

  LAZULI_INLINE V decode(V key) const { return isFloat ? twosComplement(key ^ flip) : key ^ flip; }
};

// Wasm compares signed 64-bit lanes only, and x86 signed lanes of any width.
template <typename V>
LAZULI_INLINE auto asOrdered(V keys) {
  return as<Vec<Signed<simd::Lane<V>>>>(keys ^ kSignBit<simd::Lane<V>>);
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

}  // namespace

template <typename Key>
auto Sorter<Key>::spreadOf(const Key* keys, Index count) -> Spread {
  Spread spread;
  for (Index i = 0; i < count; ++i) spread.include({keys[i], keys[i], keys[i], keys[i]});
  return spread;
}

template <typename Key>
void Sorter<Key>::Spread::include(const Spread& other) {
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  anySet |= other.anySet;
  allSet &= other.allSet;
}

template <typename Key>
Sorter<Key>::Digits::Digits(const Spread& spread, Index count) : least(spread.least) {
  const Key varying = spread.anySet ^ spread.allSet;
  lowestBit = varying == 0 ? 0 : std::countr_zero(varying);
  const int width = std::bit_width(static_cast<Key>((spread.greatest - least) >> lowestBit));
  // Wide digits save passes, but a short run would spend longer on its buckets than its items.
  passes = static_cast<int>(ceilDiv(width, count < 2048 ? 8 : kMaxDigitBits));
  bits = passes == 0 ? 0 : static_cast<int>(ceilDiv(width, passes));
}

template <typename Key>
auto Sorter<Key>::encode(Items to, const Key* values, Index count, Index first) const -> Spread {
  constexpr Index kLanes = simd::kLanes<Key>;
  const Encoder<Key> encoder(kind, descending);
  for (Index at = 0; at < count; at += kLanes) {
    simd::storeFirst(to.keys + at, encoder(load<Vec<Key>>(values + at)), std::min(kLanes, count - at));
  }
  if (to.positions != nullptr) {
    for (Index at = 0; at < count; ++at) to.positions[at] = static_cast<int32_t>(first + at);
  }
  return spreadOf(to.keys, count);
}

template <typename Key>
void Sorter<Key>::decode(Key* values, const Key* keys, Index count) const {
  constexpr Index kLanes = simd::kLanes<Key>;
  const Encoder<Key> encoder(kind, descending);
  for (Index at = 0; at < count; at += kLanes) {
    simd::storeFirst(values + at, encoder.decode(load<Vec<Key>>(keys + at)), std::min(kLanes, count - at));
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
void Sorter<Key>::countDigits(uint32_t* counts, const Key* keys, Index count, const Digits& digits, int pass) {
  const int shift = digits.lowestBit + pass * digits.bits;
  const Key least = digits.least;
  const Key mask = digits.buckets() - 1;
  std::fill_n(counts, digits.buckets(), 0);
#pragma GCC unroll 4
  for (Index at = 0; at < count; ++at) ++counts[(keys[at] - least) >> shift & mask];
}

template <typename Key>
void Sorter<Key>::distribute(Items to, uint32_t* starts, Items from, Index count, const Digits& digits, int pass) {
  const int shift = digits.lowestBit + pass * digits.bits;
  const Key least = digits.least;
  const Key mask = digits.buckets() - 1;
  const auto move = [&](Index at) {
    const Key key = from.keys[at];
    const uint32_t place = starts[(key - least) >> shift & mask]++;
    to.keys[place] = key;
    return place;
  };
  if (from.positions == nullptr) {
#pragma GCC unroll 4
    for (Index at = 0; at < count; ++at) move(at);
  } else {
#pragma GCC unroll 2
    for (Index at = 0; at < count; ++at) to.positions[move(at)] = from.positions[at];
  }
}

template <typename Key>
auto Sorter<Key>::sort(Items items, Items spare, Index count, const Spread& spread) -> Items {
  constexpr Index kLongestRanked = 96;
  if (count <= kLongestRanked) {
    sortByRank<Key>(spare, items, count);
    return spare;
  }
  const Digits digits(spread, count);
  uint32_t starts[1 << kMaxDigitBits];
  for (int pass = 0; pass < digits.passes; ++pass) {
    countDigits(starts, items.keys, count, digits, pass);
    uint32_t next = 0;
    for (Index bucket = 0; bucket < digits.buckets(); ++bucket) next += std::exchange(starts[bucket], next);
    distribute(spare, starts, items, count, digits, pass);
    std::swap(items, spare);
  }
  return items;
}

// Candidates collect behind the best so far. Whenever they fill the room, a sort keeps the best and
// tightens the bar for the rest. Each sort is linear and admits at least `kept` new candidates, so
// even input that keeps improving takes linear time.
template <typename Key>
auto Sorter<Key>::select(Items items, Items spare, Index kept, const Key* values, Index count, Index first) const -> Items {
  using V = Vec<Key>;
  constexpr Index kLanes = simd::kLanes<Key>;
  const Encoder<Key> encoder(kind, descending);
  const Index full = selectionRoom(kept) - 2 * kLanes;
  Index held = std::min(count, full);
  encode(items, values, held, first);
  for (Index at = held;;) {
    if (sort(items, spare, held, spreadOf(items.keys, held)).keys != items.keys) std::swap(items, spare);
    if (at >= count) return items;
    const Key bar = items.keys[kept - 1];
    const auto orderedBar = asOrdered(splat<V>(bar));
    for (held = kept; at < count && held < full; at += kLanes) {
      const V keys = encoder(load<V>(values + at));
      if (!simd::any(asOrdered(keys) < orderedBar)) [[likely]] continue;
      const auto lanes = as<std::array<Key, kLanes>>(keys);
      for (Index lane = 0; lane < std::min(kLanes, count - at); ++lane) {
        items.keys[held] = lanes[lane];
        items.positions[held] = static_cast<int32_t>(first + at + lane);
        held += lanes[lane] < bar ? 1 : 0;
      }
    }
  }
}

template struct Sorter<uint32_t>;
template struct Sorter<uint64_t>;

}  // namespace lazuli::kernels
