#include "core/secure/shares.h"

#include "core/graph/node.h"
#include "core/graph/view.h"
#include "core/ops/layout.h"
#include "core/ops/matmul.h"

namespace lazuli::secure {
namespace {

bool isAlwaysZero(const Value& x) {
  const Node& base = *baseOf(*x);
  return base.kind == Kind::Constant && base.as<prim::Constant>().bits() == 0;
}

Value stretched(const Value& x, const Value& like) {
  return x.shape() == like.shape() ? x : ops::broadcast(x, like.shape());
}

}  // namespace

Value zerosLike(const Value& like) { return stretched(makeConstant(like.dtype(), 0), like); }

Value combine(Opcode opcode, const Value& a, const Value& b) {
  Value result = makeMap(opcode, a.dtype(), {a.get(), b.get()});
  const bool multiplies = opcode == Opcode::Mul || opcode == Opcode::And;
  if (isAlwaysZero(b)) return stretched(multiplies ? b : a, result);
  if (!isAlwaysZero(a) || opcode == Opcode::Sub) return result;
  return stretched(opcode == Opcode::Add || opcode == Opcode::Xor ? b : a, result);
}

Value combine(Opcode opcode, const Value& a, uint128_t b) {
  const uint128_t allOnes = ~uint128_t{0} >> (128 - 8 * bytesOf(a.dtype()));
  return combine(opcode, a, makeConstant(a.dtype(), b & allOnes));
}

Value matrixProduct(const Value& a, const Value& b) {
  Value product = ops::matmul(a, b, std::nullopt);
  return isAlwaysZero(a) || isAlwaysZero(b) ? zerosLike(product) : product;
}

Shared each(Opcode opcode, const Shared& a, const Shared& b) {
  Shared result = a;
  for (size_t i = 0; i < a.size(); ++i) result[i] = combine(opcode, a[i], b[i]);
  return result;
}

Shared each(Opcode opcode, const Shared& a, uint128_t b) {
  Shared result = a;
  for (Value& share : result) share = combine(opcode, share, b);
  return result;
}

Shared castEach(const Shared& x, DType dtype) {
  Shared result = x;
  for (Value& share : result) {
    const Value cast = ops::convert(share, dtype);
    share = isAlwaysZero(share) ? zerosLike(cast) : cast;
  }
  return result;
}

Shared known(const Value& value) {
  Shared result(6, zerosLike(value));
  result[0] = result[5] = value;
  return result;
}

Shared offset(const Shared& x, uint128_t constant, const Algebra& algebra) {
  Shared result = x;
  for (const int copy : {0, 5}) result[copy] = combine(algebra.add, x[copy], constant);
  return result;
}

bool isPublic(const Values& values) {
  for (const Value& value : values) {
    if (value->symbolic) return false;
  }
  return true;
}

}  // namespace lazuli::secure
