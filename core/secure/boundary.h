// Where data enters or leaves one party's part of a secure computation.
//
// A computation is one ordinary graph for all its parties. Each boundary is a Slot, so a plan takes
// it as an argument, and can neither merge, fold nor cache it. Unlike other slots it may have
// inputs, which only `lowering.h` follows. Attributes: the role, the party, then as noted below.
#pragma once

#include "core/graph/node.h"

namespace lazuli::secure {

using Party = int;
inline constexpr Party kNoParty = -1;

enum class Role : uint8_t {
  Input,    // its number
  Draw,     // one use of randomness, at no party: those who can expand it
  Mask,     // one party's copy of a Draw
  Message,  // at the receiver: the sender
  Check,    // its first input, unless the second is false, which ends the run: its error's numbers
  Output,   // its number
  Verdict,  // an output that says whether every secret check has passed
  Link,     // its input, which `connect` sets
};

inline Role roleOf(const Node& slot) { return static_cast<Role>(slot.attributes[0].value()); }

Value makePartyInput(Party owner, int64_t number, const Value& like);
// New uniform values, with the dtype and shape of `like`. Gives each holder's copy.
Values drawMask(const Value& like, const Axes& holders);
// The value at `to`.
Value send(const Value& value, Party from, Party to);
Value makeCheck(const Value& value, const Value& isValid, Party party, int64_t code, int64_t text);
Value makeOutput(const Value& value, Party party, int64_t number);
Value makeVerdict(const Value& hasPassed, Party party);

// A reveal must wait for checks that are built after it, so what follows it is built on a link.
Value makeLink(const Value& placeholder, Party party);
// Replaces the link's placeholder, or what an earlier computation connected.
void connect(const Value& link, const Value& source);

}  // namespace lazuli::secure
