#include "core/transforms/gradient/term.h"

#include "core/ops/checked.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/ops/matmul.h"

namespace lazuli::autodiff {
namespace {

// Only the calling thread builds graphs.
constinit Values heldTerms;

}  // namespace

TermScope::~TermScope() { heldTerms = Values(); }

[[gnu::noinline]] Term::Term(const Value& x) : node_(x.get()) { heldTerms.push_back(x); }

[[gnu::noinline]] Term Term::with(Opcode opcode, Term other) const {
  return ops::binary(opcode, value(), other.value());
}

[[gnu::noinline]] Term Term::with(Opcode opcode, double number) const {
  return ops::binary(opcode, value(), number);
}

[[gnu::noinline]] Term Term::mapped(Opcode opcode) const { return ops::unary(opcode, value()); }

[[gnu::noinline]] Term Term::t() const { return ops::transposeMatrices(value()); }

[[gnu::noinline]] Term Term::operator*(Term other) const {
  return ops::matmul(value(), other.value(), std::nullopt);
}

[[gnu::noinline]] Term Term::columns(Dim start, Dim stop) const {
  return ops::selectRun(value(), node_->shape.size() - 1, start, stop - start);
}

[[gnu::noinline]] Term Term::columnPeaks() const {
  return ops::maxAbs(value(), {ops::Integers{-2}, true});
}

[[gnu::noinline]] Term Term::apply(prim::Solver::Method method) const {
  return makeSolver({method, prim::Solver::Refusal::Gradient}, value());
}

[[gnu::noinline]] Term Term::solve(Term b, const prim::Solver& solver) const {
  return makeSolver(solver, value(), b.value());
}

[[gnu::noinline]] Term Term::unless(Term isFaulty, Requirement requirement) const {
  return ops::requiring(value(), requirement, isFaulty.mapped(Opcode::Not).value());
}

}  // namespace lazuli::autodiff
