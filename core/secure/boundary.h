// Where data enters or leaves one party's part of a secure computation.
//
// A computation is one ordinary graph for all its parties, joined by Boundary nodes.
#pragma once

#include "core/graph/node.h"

namespace lazuli::secure {

using Party = int;
inline constexpr Party kNoParty = -1;

using Role = prim::Boundary::Role;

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
