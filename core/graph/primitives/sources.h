// The primitives that a graph starts from.
#pragma once

#include <memory>

#include "core/base/arithmetic.h"
#include "core/base/storage.h"
#include "core/graph/primitives/fields.h"
#include "core/graph/value.h"

namespace lazuli {
namespace prim {

// Data, which is in the node's storage.
struct Input {};

// A placeholder, which a skeleton fills at each run.
struct Slot {};

// Where data enters or leaves one party's part of a secure computation. Like a slot it is never
// merged, folded or cached. It may have inputs, which only `secure/lowering.h` follows.
struct Boundary {
  enum class Role : uint8_t {
    Input,    // labels: its number
    Draw,     // one use of randomness, at no party; labels: those who can expand it
    Mask,     // one party's copy of a Draw
    Message,  // at the receiver; labels: the sender
    Check,    // its first input, unless the second is false, which ends the run; labels: its error
    Output,   // labels: its number
    Verdict,  // an output that says whether every secret check has passed
    Link,     // its input, which `connect` sets
  };

  Role role;
  int party;
  Integers labels;
  LAZULI_FIELDS(role, party, labels)
};

// Rank 0. The bits are an argument of the plan, so changing them does not plan again.
struct Constant {
  // Not a uint128_t, whose alignment makes allocating slow.
  std::array<uint32_t, 4> words;
  LAZULI_FIELDS(words)

  uint128_t bits() const { return std::bit_cast<uint128_t>(words); }
};

// A symbolic size, as a value of rank 0.
struct Size {
  Dim size;
  LAZULI_FIELDS(size)
};

// The i32 values 0, 1, 2 and so on, which are computed and never stored.
struct Iota {};

// Inputs: a u128 constant with the seed below the call's number, and a u64 constant that bounds
// UpTo. As inputs they are arguments of the plan. It is u32, u64, f32 or f64.
struct Random {
  enum class Distribution : uint8_t { UpTo, Uniform, Normal };

  Distribution distribution;
  LAZULI_FIELDS(distribution)
};

}  // namespace prim

using Distribution = prim::Random::Distribution;

Value makeInput(DType dtype, const Shape& shape, std::shared_ptr<Storage> storage);
Value makeSlot(DType dtype, const Shape& shape);
Value makeConstant(DType dtype, uint128_t bits);
Value makeSize(DType dtype, Dim size);
// Under a copy, since only an elementwise pass can read it.
Value makeIota(Dim count);
// It has no buffer, so only a Map can read it, or a Gather of single elements.
Value makeUnstoredIota(Dim count);
Value makeRandom(Distribution distribution, DType dtype, const Shape& shape, const Value& draw,
                 const Value& largest);

}  // namespace lazuli
