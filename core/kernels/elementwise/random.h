// Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). An element depends on
// its position alone, so threads can share out a draw. docs/random.md states the stream, whose
// integers must never change.
#pragma once

#include "core/base/arithmetic.h"

namespace lazuli::kernels {

// One call of one generator.
struct Draw {
  uint64_t seed;
  uint64_t call;
};

// Words in the eight blocks that are made at once.
inline constexpr Index kPhiloxWords = 32;
// The most elements that one call of a filler makes.
inline constexpr Index kRandomBatch = 512;

// Writes the blocks from `firstBlock` on, to `words` rounded up to a multiple of kPhiloxWords.
void philox(void* out, Index words, Draw draw, uint32_t firstBlock, uint32_t attempt);

// Each writes elements `first` to `first + count` of a draw, and may use the rest of a batch.
// `first` is a multiple of kRandomBatch. Only `randomUpTo` reads `largest`.
using RandomFiller = void (*)(void* out, Draw draw, Index first, Index count, uint64_t largest);

// From 0 to `largest` inclusive. T is uint32_t or uint64_t.
template <typename T>
void randomUpTo(void* out, Draw draw, Index first, Index count, uint64_t largest);
// From 0 up to 1, and standard normal. T is float or double.
template <typename T>
void randomUniform(void* out, Draw draw, Index first, Index count, uint64_t largest);
template <typename T>
void randomNormal(void* out, Draw draw, Index first, Index count, uint64_t largest);

}  // namespace lazuli::kernels
