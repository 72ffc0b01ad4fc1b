// The protocols that send messages. Everything else is composed from these.
//
// Each value sent here is padded by a mask that is drawn for it alone and that its receiver lacks.
// The only opened values are a result, to its receiver, and a padded one in `truncate`.
#pragma once

#include "core/secure/boundary.h"
#include "core/secure/shares.h"

namespace lazuli::secure {

// Two additive shares of a value that `owner` has, at the two parties.
Values sharePair(const Value& value, Party owner, const Axes& pair);
// The sum of two additive shares, at `receiver`.
Value revealPair(const Values& shares, const Axes& pair, Party receiver);

// Replicated sharing (Araki et al., CCS 2016) among three parties.
struct Trio {
  Shared share(const Value& value, Party owner, const Algebra& algebra) const;
  Value reveal(const Shared& x, Party receiver) const;

  // One round, or none if an operand is public.
  Shared multiply(const Shared& a, const Shared& b, const Algebra& algebra = kRing,
                  bool isMatrix = false) const;

  // x / 2^shift, rounded up with the probability of the dropped fraction, in two rounds. In a ring
  // of l bits it needs -2^(l-2) <= x < 2^(l-2) and shift <= l - 2. A negative shift is exact.
  Shared truncate(const Shared& x, int shift) const;
  // The same of a product, also in two rounds.
  Shared product(const Shared& a, const Shared& b, int shift, bool isMatrix = false) const;

  Axes parties;
};

}  // namespace lazuli::secure
