#include "core/kernels/elementwise/random.h"

#include <array>
#include <numbers>

#include "core/kernels/elementwise/elementwise.h"

namespace lazuli::kernels {
namespace {

// Stores a[0], b[0], a[1], b[1] and so on.
template <typename V>
LAZULI_INLINE void storeZipped(V* out, V a, V b) {
  if constexpr (simd::kLanes<simd::Lane<V>> == 4) {
    simd::store(out, __builtin_shufflevector(a, b, 0, 4, 1, 5));
    simd::store(out + 1, __builtin_shufflevector(a, b, 2, 6, 3, 7));
  } else {
    simd::store(out, __builtin_shufflevector(a, b, 0, 2));
    simd::store(out + 1, __builtin_shufflevector(a, b, 1, 3));
  }
}

template <typename T>
void randomBits(void* out, Draw draw, Index first, Index count, uint32_t attempt = 0) {
  philox(out, count * Index{sizeof(T) / 4}, draw, first / simd::kLanes<T>, attempt);
}

}  // namespace

[[gnu::noinline]] void philox(void* out, Index words, Draw draw, uint32_t firstBlock,
                              uint32_t attempt) {
  using simd::constant;
  using simd::U32;
  using Pairs = simd::Vec<uint64_t>;
  const auto all = [](uint64_t word) { return simd::splat<U32>(static_cast<uint32_t>(word)); };
  U32 blocks = simd::laneNumbers<U32>() + firstBlock;
  for (Index at = 0; at < words; at += kPhiloxWords, blocks += 8) {
    // A lane is a block. A round waits for its products, so two vectors of blocks go side by side.
    U32 states[][4] = {{blocks, all(attempt), all(draw.call), all(draw.call >> 32)},
                       {blocks + 4, all(attempt), all(draw.call), all(draw.call >> 32)}};
    U32 key[] = {all(draw.seed), all(draw.seed >> 32)};
#pragma GCC unroll 1
    for (int round = 0; round < 10; ++round) {
#pragma GCC unroll 2
      for (auto& x : states) {
        const auto first = simd::multiplyWide(x[0], constant<U32, 0xD2511F53>());
        const auto second = simd::multiplyWide(x[2], constant<U32, 0xCD9E8D57>());
        x[0] = second.high ^ (x[1] ^ key[0]);
        x[1] = second.low;
        x[2] = first.high ^ (x[3] ^ key[1]);
        x[3] = first.low;
      }
      key[0] += constant<U32, 0x9E3779B9>();
      key[1] += constant<U32, 0xBB67AE85>();
    }
    auto* target = static_cast<Pairs*>(out) + at / 4;
#pragma GCC unroll 2
    for (const auto& x : states) {
      U32 pairs[4];
      storeZipped(pairs, x[0], x[1]);
      storeZipped(pairs + 2, x[2], x[3]);
      storeZipped(target, simd::as<Pairs>(pairs[0]), simd::as<Pairs>(pairs[2]));
      storeZipped(target + 2, simd::as<Pairs>(pairs[1]), simd::as<Pairs>(pairs[3]));
      target += 4;
    }
  }
}

// Lemire's method (2019): the high half of bits times the span. Where the low half shows that a
// result would be favoured, the element is drawn again with the next attempt.
template <typename T>
void randomUpTo(void* out, Draw draw, Index first, Index count, uint64_t largest) {
  using Wide = std::conditional_t<sizeof(T) == 4, uint64_t, uint128_t>;
  randomBits<T>(out, draw, first, count);
  const auto span = static_cast<T>(largest + 1);
  if (span == 0) return;
  const T threshold = static_cast<T>(-span) % span;
  auto* values = static_cast<T*>(out);
  for (Index at = 0; at < count; ++at) {
    Wide product = Wide{values[at]} * span;
    for (uint32_t attempt = 1; static_cast<T>(product) < threshold; ++attempt) {
      alignas(16) T again[kPhiloxWords];
      randomBits<T>(again, draw, first + at, 1, attempt);
      product = Wide{again[at % simd::kLanes<T>]} * span;
    }
    values[at] = static_cast<T>(product >> (8 * sizeof(T)));
  }
}

// The leading 24 or 53 bits as a fraction. Wasm converts no 64-bit lanes, so all but the last bit
// become the fraction of a number from 1 to 2.
template <typename T>
[[gnu::noinline]] void randomUniform(void* out, Draw draw, Index first, Index count,
                                     uint64_t /*largest*/) {
  using V = simd::Vec<T>;
  using Limits = std::numeric_limits<T>;
  randomBits<T>(out, draw, first, count);
  const V one = simd::constant<V, 1>();
  const V lastBit = simd::constant<V, Limits::epsilon() / 2>();
  for (Index at = 0; at < count; at += simd::kLanes<T>) {
    T* place = static_cast<T*>(out) + at;
    const auto leading = simd::load<simd::Bits<V>>(place) >> (8 * sizeof(T) - Limits::digits);
    simd::store(place, simd::as<V>(leading >> 1 | simd::bits(one)) - one +
                           simd::as<V>(-(leading & 1) & simd::bits(lastBit)));
  }
}

// Box and Muller's transform of each pair of uniform numbers.
template <typename T>
void randomNormal(void* out, Draw draw, Index first, Index count, uint64_t /*largest*/) {
  using V = simd::Vec<T>;
  constexpr Index kLanes = simd::kLanes<T>;
  const Index vectors = (count + 2 * kLanes - 1) / (2 * kLanes);
  randomUniform<T>(out, draw, first, 2 * kLanes * vectors, 0);
  auto* values = static_cast<V*>(out);
  // The fourth part is for the loops, which may read past their last element.
  constexpr Index kRoom = kRandomBatch / 2 / kLanes;
  V room[4][kRoom] = {};
  const auto [logs, cosines, sines] = std::array{room[0], room[1], room[2]};
  for (Index at = 0; at < vectors; ++at) {
    const V low = values[2 * at];
    const V high = values[2 * at + 1];
    logs[at] = simd::constant<V, 1>() - simd::evenLanes(low, high);
    sines[at] = simd::oddLanes(low, high) * simd::constant<V, 2 * std::numbers::pi>();
  }
  const auto apply = [&](Opcode opcode, V* to, const V* from) {
    loopFor(opcode, sizeof(T) == 4 ? DType::F32 : DType::F64)(to, from, from, from,
                                                              vectors * kLanes);
  };
  apply(Opcode::Log, logs, logs);
  apply(Opcode::Cos, cosines, sines);
  apply(Opcode::Sin, sines, sines);
  for (Index at = 0; at < vectors; ++at) {
    const V radius = simd::sqrt(-(logs[at] + logs[at]));
    storeZipped(values + 2 * at, radius * cosines[at], radius * sines[at]);
  }
}

template void randomUpTo<uint32_t>(void*, Draw, Index, Index, uint64_t);
template void randomUpTo<uint64_t>(void*, Draw, Index, Index, uint64_t);
template void randomUniform<float>(void*, Draw, Index, Index, uint64_t);
template void randomUniform<double>(void*, Draw, Index, Index, uint64_t);
template void randomNormal<float>(void*, Draw, Index, Index, uint64_t);
template void randomNormal<double>(void*, Draw, Index, Index, uint64_t);

}  // namespace lazuli::kernels
