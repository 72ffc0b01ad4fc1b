#include "core/kernels/sort/partition.h"

#include "core/kernels/sort/buckets.h"
#include "core/kernels/sort/sort_keys.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::load;
using simd::splat;
using simd::Vec;

// A piece of a long row, as keys and their slices. Making these twice costs less than storing them.
template <typename Key>
struct SlicedBatch {
  static constexpr Index kSize = 512;

  Key keys[kSize];
  Key slices[kSize];

  void fill(const Encoder<Key>& encoder, const Key* values, Index count,
            const typename Partitioner<Key>::Slicing& slicing) {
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

}  // namespace

template <typename Key>
auto Partitioner<Key>::sliceRange(const Key* values, Index count) const -> Slicing {
  constexpr Index kSamples = 512;
  constexpr Index kOutliers = 2;
  Key samples[kSamples + simd::kLanes<Key>];
  Key spare[kSamples + simd::kLanes<Key>];
  // Steps of the golden ratio fall into step with no pattern in the data.
  for (uint32_t i = 0; i < kSamples; ++i)
    spare[i] = values[uint64_t{i * 0x9E3779B9U} * count >> 32];
  sorter.encode({samples, nullptr}, spare, kSamples, 0);
  const Key* sorted = sorter.sort({samples, nullptr}, {spare, nullptr}, kSamples).keys;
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
void Partitioner<Key>::countSlices(uint32_t* counts, const Key* values, Index count,
                                   const Slicing& slicing) const {
  const Encoder<Key> encoder(sorter.kind, sorter.descending);
  SlicedBatch<Key> batch;
  std::fill_n(counts, kSlices, 0);
  for (Index done = 0; done < count; done += batch.kSize) {
    const Index size = std::min(batch.kSize, count - done);
    batch.fill(encoder, values + done, size, slicing);
    countBuckets(counts, size, [&](Index at) { return batch.slices[at]; });
  }
}

template <typename Key>
void Partitioner<Key>::partition(Items to, uint32_t* next, const uint16_t* bucketOfSlice,
                                 const Key* values, Index count, Index first,
                                 const Slicing& slicing) const {
  const Encoder<Key> encoder(sorter.kind, sorter.descending);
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

template struct Partitioner<uint32_t>;
template struct Partitioner<uint64_t>;

}  // namespace lazuli::kernels
