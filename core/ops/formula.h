// Real values with operators, so that elementwise composites read as formulas.
#pragma once

#include "core/ops/operand.h"

namespace lazuli::ops {

// It does not own its node: the Formula that is open does. A destructor at each operator would
// treble the code.
class Expression {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Expression(const Value& x);
  // In the dtype of the Formula.
  Expression(double number);
  // NOLINTEND(google-explicit-constructor)

  Value value() const { return Value(node_); }

  Expression with(Opcode opcode, Expression other) const;
  Expression mapped(Opcode opcode) const;
  // Of a bool.
  Expression choose(Expression ifTrue, Expression ifFalse) const;
  // An equal value, through which no gradient passes.
  Expression held() const;
  // Keeps the bits that are set in `mask`.
  Expression masked(double mask) const;

 private:
  Node* node_;
};

Expression operator+(Expression a, Expression b);
Expression operator-(Expression a, Expression b);
Expression operator*(Expression a, Expression b);
Expression operator/(Expression a, Expression b);
Expression operator-(Expression a);
Expression operator<(Expression a, Expression b);
Expression operator==(Expression a, Expression b);
Expression operator&(Expression a, Expression b);
Expression operator|(Expression a, Expression b);

// Expressions are valid while it lives. Formulas do not nest.
class Formula {
 public:
  // f32 or f64.
  explicit Formula(DType dtype);
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;
  ~Formula();

  static DType dtype();
};

}  // namespace lazuli::ops
