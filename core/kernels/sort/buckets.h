// Counting items by bucket, and moving them there in their order.
#pragma once

#include <array>
#include <utility>

#include "core/kernels/simd/simd.h"

namespace lazuli::kernels {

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

}  // namespace lazuli::kernels
