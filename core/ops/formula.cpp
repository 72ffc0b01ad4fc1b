#include "core/ops/formula.h"

#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"

namespace lazuli::ops {
namespace {

// Only the calling thread builds graphs.
constinit Values heldExpressions;
constinit DType formulaDType = DType::F64;

}  // namespace

Formula::Formula(DType dtype) { formulaDType = dtype; }
[[gnu::noinline]] Formula::~Formula() { heldExpressions = Values(); }
DType Formula::dtype() { return formulaDType; }

[[gnu::noinline]] Expression::Expression(const Value& x) : node_(x.get()) {
  heldExpressions.push_back(x);
}

[[gnu::noinline]] Expression::Expression(double number)
    : Expression(makeConstant(formulaDType, Scalar(number).bitsAs(formulaDType))) {}

[[gnu::noinline]] Expression Expression::with(Opcode opcode, Expression other) const {
  return binary(opcode, value(), other.value());
}

[[gnu::noinline]] Expression Expression::mapped(Opcode opcode) const {
  return unary(opcode, value());
}

[[gnu::noinline]] Expression Expression::choose(Expression ifTrue, Expression ifFalse) const {
  return where(value(), ifTrue.value(), ifFalse.value());
}

[[gnu::noinline]] Expression Expression::held() const { return stopGradient(value()); }

Expression Expression::masked(double mask) const {
  const Value bits = bitcast(value(), formulaDType == DType::F64 ? DType::I64 : DType::I32);
  return bitcast(binary(Opcode::And, bits, mask), formulaDType);
}

[[gnu::noinline]] Expression operator+(Expression a, Expression b) {
  return a.with(Opcode::Add, b);
}
[[gnu::noinline]] Expression operator-(Expression a, Expression b) {
  return a.with(Opcode::Sub, b);
}
[[gnu::noinline]] Expression operator*(Expression a, Expression b) {
  return a.with(Opcode::Mul, b);
}
[[gnu::noinline]] Expression operator/(Expression a, Expression b) {
  return a.with(Opcode::Div, b);
}
[[gnu::noinline]] Expression operator<(Expression a, Expression b) {
  return a.with(Opcode::Less, b);
}
[[gnu::noinline]] Expression operator==(Expression a, Expression b) {
  return a.with(Opcode::Equal, b);
}
[[gnu::noinline]] Expression operator&(Expression a, Expression b) {
  return a.with(Opcode::And, b);
}
[[gnu::noinline]] Expression operator|(Expression a, Expression b) { return a.with(Opcode::Or, b); }
[[gnu::noinline]] Expression operator-(Expression a) { return a.mapped(Opcode::Neg); }

}  // namespace lazuli::ops
