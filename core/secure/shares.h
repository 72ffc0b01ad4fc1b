// Arithmetic on shares that needs no messages.
#pragma once

#include "core/base/arithmetic.h"
#include "core/graph/node.h"

namespace lazuli::secure {

// How shares combine: as integers that wrap, or as words of independent bits.
struct Algebra {
  Opcode add;
  Opcode sub;
  Opcode mul;
};
inline constexpr Algebra kRing{Opcode::Add, Opcode::Sub, Opcode::Mul};
inline constexpr Algebra kBits{Opcode::Xor, Opcode::Xor, Opcode::And};
constexpr const Algebra& algebraOf(DType dtype) { return dtype == DType::Bool ? kBits : kRing; }

// A secret x0 + x1 + x2, as six values of one shape. Party i has x_i at 2i, and x_(i+1) at 2i + 1.
using Shared = Values;

inline int widthOf(const Shared& x) { return 8 * bytesOf(x[0].dtype()); }
constexpr uint128_t bitAt(int position) { return uint128_t{1} << position; }

Value zerosLike(const Value& like);
// A share that is zero by construction, which is public knowledge, costs no work in these.
Value combine(Opcode opcode, const Value& a, const Value& b);
Value combine(Opcode opcode, const Value& a, uint128_t b);
Value matrixProduct(const Value& a, const Value& b);

// Share by share.
Shared each(Opcode opcode, const Shared& a, const Shared& b);
Shared each(Opcode opcode, const Shared& a, uint128_t b);
Shared castEach(const Shared& x, DType dtype);

inline Shared plus(const Shared& a, const Shared& b) { return each(Opcode::Add, a, b); }
inline Shared minus(const Shared& a, const Shared& b) { return each(Opcode::Sub, a, b); }
inline Shared times(const Shared& a, uint128_t b) { return each(Opcode::Mul, a, b); }
inline Shared exclusiveOr(const Shared& a, const Shared& b) { return each(Opcode::Xor, a, b); }

// A public value, as x0.
Shared known(const Value& value);
// Adds or exclusive-ors a public constant.
Shared offset(const Shared& x, uint128_t constant, const Algebra& algebra = kRing);
// Whether no input or mask is beneath any of the values.
bool isPublic(const Values& values);

}  // namespace lazuli::secure
