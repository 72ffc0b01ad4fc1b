// A value with operators, which lets the rules of linear algebra read as formulas.
#pragma once

#include "core/ops/linalg.h"

namespace lazuli::autodiff {

// It does not own its node: the TermScope that is open does. A destructor at each operator of a
// formula would treble the rules' code.
class Term {
 public:
  Term(const Value& x);  // NOLINT(google-explicit-constructor)

  Value value() const { return Value(node_); }
  const Node* operator->() const { return node_; }

  Term with(Opcode opcode, Term other) const;
  Term with(Opcode opcode, double number) const;
  Term times(Term other) const { return with(Opcode::Mul, other); }
  Term times(double number) const { return with(Opcode::Mul, number); }
  Term operator+(Term other) const { return with(Opcode::Add, other); }
  Term operator-(Term other) const { return with(Opcode::Sub, other); }
  Term operator-() const { return times(-1); }
  Term operator<(Term other) const { return with(Opcode::Less, other); }
  Term operator&(Term other) const { return with(Opcode::And, other); }
  Term operator|(Term other) const { return with(Opcode::Or, other); }
  Term isNotZero() const { return with(Opcode::NotEqual, 0); }
  Term mapped(Opcode opcode) const;

  // The rest work on the last two axes.
  Term t() const;
  // The matrix product.
  Term operator*(Term other) const;
  Term columns(Dim start, Dim stop) const;
  // The largest magnitude in each column, and in each matrix.
  Term columnPeaks() const;
  Term peak() const { return columnPeaks().t().columnPeaks(); }
  // These two refuse no matrix for its condition, since only the rule knows what accuracy it needs.
  Term apply(prim::Solver::Method method) const;
  Term solve(Term b, const prim::Solver& solver = {prim::Solver::Method::Solve,
                                                   prim::Solver::Refusal::Gradient}) const;
  // The same value, whose run fails if any of `isFaulty` is set.
  Term unless(Term isFaulty, Requirement requirement = Requirement::FarFromSingular) const;

 private:
  Node* node_;
};

// Terms are valid while it lives. Scopes do not nest.
struct TermScope {
  ~TermScope();
};

}  // namespace lazuli::autodiff
