// Functions of shared fixed-point numbers. Each reduces its argument to a number near 1, works on
// that with as many fraction bits as the ring allows, and scales the answer back.
#pragma once

#include "core/secure/protocols.h"

namespace lazuli::secure {

// A number x is held as x * 2^fraction, which takes `bits` bits with its sign. `divide`, `exp` and
// `sqrt` need `bits` to be at most three quarters of the ring's.
struct Precision {
  int bits;
  int fraction;
};

// By a public factor, which is not rounded to the precision first.
Shared scale(const Trio& trio, const Shared& x, double factor, Precision precision);
// Zero where the divisor is zero.
Shared divide(const Trio& trio, const Shared& a, const Shared& b, Precision precision);
// Zero where `x` is negative.
Shared sqrt(const Trio& trio, const Shared& x, Precision precision);
Shared exp(const Trio& trio, const Shared& x, Precision precision);
Shared sigmoid(const Trio& trio, const Shared& x, Precision precision);
// Along the last axis.
Shared softmax(const Trio& trio, const Shared& x, Precision precision);

}  // namespace lazuli::secure
