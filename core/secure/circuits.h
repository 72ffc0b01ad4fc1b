// What needs the bits of a ring value: comparisons, choices and the place of the leading one.
// The bits of one element stay packed in one word, whose shares combine by exclusive or.
#pragma once

#include "core/secure/protocols.h"

namespace lazuli::secure {

// These two give bits.
Shared isNegative(const Trio& trio, const Shared& x);
Shared isZero(const Trio& trio, const Shared& x);

// The lowest `count` bits or more, as words.
Shared decompose(const Trio& trio, const Shared& x, int count);
// Words with only their highest set bit.
Shared leadingOne(const Trio& trio, Shared words);
// Whether an odd number of each word's bits are set.
Shared parity(const Shared& words);

// A bit as 0 or 1 in a ring.
Shared toRing(const Trio& trio, const Shared& bit, DType ring);
Shared choose(const Trio& trio, const Shared& bit, const Shared& ifSet, const Shared& otherwise);

}  // namespace lazuli::secure
