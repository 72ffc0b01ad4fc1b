// Each rule is composed from operations, so it can be differentiated again. A solver's or a
// decomposition's results and their gradients are f64, and so is everything computed from them.
#include "core/transforms/gradient/linalg_rules.h"

#include "core/base/error.h"
#include "core/graph/view.h"
#include "core/ops/complex.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/transforms/gradient/rules.h"
#include "core/transforms/gradient/term.h"

namespace lazuli::autodiff {
namespace {

using Method = prim::Solver::Method;

// 2 below the diagonal of a square like `x`, 1 on it and 0 above.
Term lowerWeights(Term x) {
  const Term column = ops::unsqueeze(ops::convert(makeIota(x->shape.back()), DType::F64), 0);
  return (column.t() - column).mapped(Opcode::Sign).with(Opcode::Add, 1);
}

// Of a square, or with a row along it.
Term diagonalOf(Term x) { return x.times(lowerWeights(x).with(Opcode::Equal, 1)); }

// For a routine that computes from the lower triangle, each of whose elements stands for two.
Term foldToLower(Term x) { return (x + x.t()).times(lowerWeights(x)).times(0.5); }

// The symmetric matrix that has the lower triangle of `x`.
Term mirrorLower(Term x) {
  const Term doubled = x.times(lowerWeights(x));
  return (doubled + doubled.t()).times(0.5);
}

// Rules divide by gaps: between two values, or between a matrix and one of lower rank. This says
// which of them the rounding of a dtype has made meaningless.
struct GapTest {
  DType dtype;

  // Whether a gap may be nothing but the rounding of the input and of its decomposition.
  Term closes(Term gap, Term scale) const {
    return gap.with(Opcode::LessEqual, scale.times(dtype == DType::F32 ? 0x1p-21 : 0x1p-44));
  }

  // Also whether the rounding of the incoming `slopes`, over a narrow gap, shows in a gradient of
  // that `size`. It does where they nearly cancel.
  Term spoils(Term gap, Term scale, Term slopes, Term size) const {
    // The error that is borne, 0.4% in f32 and a millionth in f64, over the rounding unit.
    const Term widened = gap.times(dtype == DType::F32 ? 0x1p15 : 0x1p32);
    return closes(gap, scale) | ((widened < scale) & (widened.times(size) < slopes));
  }

  // Equal values leave their vectors undetermined, which is a fault if the loss uses one of those.
  // `uses` is a row that is not 0 for each vector that it does.
  Term sharesUsedValue(Term values, Term uses, Term slopes, Term result) const {
    const Term gaps = (values - values.t()).mapped(Opcode::Abs);
    return (uses - diagonalOf(uses)).isNotZero() &
           spoils(gaps, values.peak(), slopes, result.peak());
  }
};

// Like `gradient`, but 0 only where no path from the loss leads, whatever the values are. A slope
// that merely is 0 at this point can still have a finite ratio to a gap of 0, as in the logarithm
// of the identity. So this follows what only moves gradients about, for at most `budget` nodes, and
// takes anything else to be 1.
Term reachOf(Term gradient, int& budget) {
  const Kind kind = gradient->kind;
  if (kind == Kind::Constant || !isFloat(gradient->dtype)) return gradient;
  const Node& node = *gradient.value();
  const bool moves = kind == Kind::View || kind == Kind::Assemble || kind == Kind::Scatter ||
                     isMap(node, Opcode::Copy) || isMap(node, Opcode::Cast) ||
                     isMap(node, Opcode::Where) || isMap(node, Opcode::Add);
  if (!moves || --budget < 0) return makeCopy(filled(gradient->shape, 1, gradient->dtype));
  NodeList inputs;
  for (Node* input : gradient->inputs) {
    const Value part = reachOf(Value(input), budget).value();
    // Its base alone, since the rest is lineage.
    if (kind == Kind::View) return makeView(part, layoutOf(gradient.value()));
    inputs.push_back(part.get());
  }
  return remakeNode(node, inputs);
}

// A gap of 0 is refused if it matters. Elsewhere `x` is 0 too, and stays so.
Term overGap(Term x, Term gap) { return x.with(Opcode::Div, gap + gap.with(Opcode::Equal, 0)); }

// How the loss changes as each vector turns towards each other one.
Term turnsOf(Term vectors, Term gradient) {
  const Term product = vectors.t() * gradient;
  return product - diagonalOf(product);
}

// It takes the singular values that were dropped to be 0, and refuses one that is not nearly so.
Term leastSquaresGradient(Term a, Term b, Term x, Term g, int input) {
  prim::Solver fit = x->as<prim::Solver>();
  if (input == 0) fit.refusal = prim::Solver::Refusal::Gradient;
  const Term at = a.t();
  const Term gb = at.solve(g, fit);
  if (input == 1) return gb;
  // Two solves in a row would otherwise divide by the square of the matrix's scale.
  const Term scale = a.peak();
  return overGap(b - a * x, scale) * a.solve(gb.times(scale), fit).t() +
         at.solve(x, fit) * (g - at * gb).t() - gb * x.t();
}

// A triangle's inverse, and that inverse's size once each column has a peak of 1.
struct InverseTriangle {
  Term inverse;
  Term condition;

  explicit InverseTriangle(Term upper)
      : inverse(upper.apply(Method::Inverse)),
        condition(inverse.times(upper.columnPeaks().t()).peak()) {}
};

Term oneLike(Term x) { return x.with(Opcode::Pow, 0); }

Term tallQrGradient(GapTest gaps, Term q, Term r, Term gq, Term gr) {
  const auto [inverse, condition] = InverseTriangle(r);
  const Term pulls = r * gr.t();
  const Term result = (gq + q * mirrorLower(pulls - gq.t() * q)) * inverse.t();
  return result.unless(gaps.spoils(condition.with(Opcode::Pow, -1), oneLike(condition),
                                   gq.peak() + pulls.peak(), result.times(r.columnPeaks()).peak()));
}

Term qrGradient(GapTest gaps, Term a, Term q, Term r, Term gq, Term gr) {
  const Dim k = q->shape.back();
  const Dim n = r->shape.back();
  if (k == n) return tallQrGradient(gaps, q, r, gq, gr);
  // The first k columns alone determine Q, and the rest of R is Q' times the others.
  const Term rest = gr.columns(k, n);
  const Term first =
      tallQrGradient(gaps, q, r.columns(0, k), gq + a.columns(k, n) * rest.t(), gr.columns(0, k));
  return ops::concat({first.value(), (q * rest).value()}, -1);
}

Term choleskyGradient(GapTest gaps, Term upper, Term g) {
  const auto [inverse, condition] = InverseTriangle(upper);
  return foldToLower(inverse * mirrorLower(upper * g) * inverse.t())
      .times(0.5)
      .unless(gaps.closes(oneLike(condition), condition.times(condition)));
}

// It is the difference of two terms that grow without bound as `a` nears a singular matrix.
Term cofactorsGradient(Term a, Term cofactors, Term g) {
  // The cofactor of a lone element is 1, whatever that is.
  const Term isLone = Term(makeSize(DType::F64, a->shape.back())).with(Opcode::Equal, 1);
  const Term isLarger = isLone.mapped(Opcode::Not);
  const Term inverse = (a.times(isLarger) + isLone).apply(Method::Inverse).t().times(isLarger);
  const Term term = cofactors * g.t() * inverse;
  const Term result =
      inverse.times(ops::sum(cofactors.times(g).value(), {Integers{-2, -1}, true})) - term;
  return result.unless(result.peak().times(0x1p32) < term.peak());
}

Term eighGradient(GapTest gaps, Term w, Term v, Term gw, Term gv, Term reach) {
  const Term turns = turnsOf(v, gv);
  const Term result =
      v * (diagonalOf(gw) + overGap(turns - turns.t(), w - w.t()).times(0.5)) * v.t();
  return foldToLower(result).unless(gaps.sharesUsedValue(w, reach.columnPeaks(), gv.peak(), result),
                                    Requirement::DistinctValues);
}

Term svdGradient(GapTest gaps, const Values& results, const Values& gradients,
                 const Values& reach) {
  const Term u = results[0];
  const Term s = results[1];
  const Term v = results[2];
  const Term gu = gradients[0];
  const Term gv = gradients[2];
  const Term left = turnsOf(u, gu);
  const Term right = turnsOf(v, gv);
  const Term together = left + right;
  const Term apart = left - right;
  const Term turns =
      overGap(together - together.t(), s - s.t()) + overGap(apart - apart.t(), s + s.t());
  const bool isTall = u->shape != v->shape;
  Term result = u * (diagonalOf(gradients[1]) + turns.times(0.5));
  if (isTall) result = result + overGap(gu - u * (u.t() * gu), s);
  result = result * v.t();
  const Term usesU = Term(reach[0]).columnPeaks();
  const Term slopes = gu.peak() + gv.peak();
  Term isFaulty = gaps.sharesUsedValue(s, usesU + Term(reach[2]).columnPeaks(), slopes, result);
  // The directions that a tall U leaves out have the value 0.
  if (isTall)
    isFaulty = isFaulty | (usesU.isNotZero() & gaps.spoils(s, s.peak(), slopes, result.peak()));
  return result.unless(isFaulty, Requirement::DistinctValues);
}

Term conjugated(Term x) { return ops::conjugate(x.value()); }
Term realOf(Term x) { return ops::realPart(x.value()); }
Term columnSums(Term x) { return ops::sum(x.value(), {Integers{-2}, true}); }

// All of it is conjugated, which the real part of the result does not see.
Term eigGradient(GapTest gaps, Term a, Term w, Term v, Term gw, Term gv, Term reach) {
  // What would change a vector's length, or turn the element that is kept real, has no effect.
  const Term slopes = conjugated(gv);
  const Term along = columnSums(v.times(slopes));
  const Term reals = realOf(v).times(v.with(Opcode::Equal, conjugated(v)));
  const Term isAnchor = reals.with(Opcode::Equal, reals.columnPeaks());
  const Term effective =
      slopes - conjugated(v).times(realOf(along)) -
      overGap(along - realOf(along), columnSums(reals.times(isAnchor))).times(isAnchor);
  const Term inverse =
      ops::squareFunction({Method::Inverse, prim::Solver::Refusal::Gradient}, v.value());
  const Term inner = diagonalOf(conjugated(gw)) + overGap(turnsOf(v, effective), w - w.t());
  // How far each value moves for a relative change in the elements, and for an absolute one.
  const Term left = inverse.t().mapped(Opcode::Abs);
  const Term drift = columnSums(left.times(a.mapped(Opcode::Abs) * v.mapped(Opcode::Abs)));
  const Term isDefective = oneLike(drift).times(0x1p12) < left.columnPeaks();
  const Term matters = reach.mapped(Opcode::Abs).columnPeaks().isNotZero() | isDefective;
  const Term isClose =
      gaps.closes((w - w.t()).mapped(Opcode::Abs), drift + w.mapped(Opcode::Abs).peak());
  return realOf(inverse.t() * inner * v.t())
      .unless(isClose & matters & lowerWeights(v).with(Opcode::NotEqual, 1),
              Requirement::DistinctValues);
}

Term triangleGradient(Term a, Term x, Term g, int input) {
  const bool isLower = x->as<prim::Solver>().method == Method::SolveLower;
  const Term gb = a.t().solve(g, {isLower ? Method::SolveUpper : Method::SolveLower});
  if (input == 1) return gb;
  const Term weights = isLower ? lowerWeights(a) : lowerWeights(a).t();
  return ops::where(weights.isNotZero().value(), (-gb * x.t()).value(), 0.0);
}

// The exponential of [[A', G], [0, A']] has it in its corner. It is linear in G, which is brought
// to a size of 1 so that it adds no squarings.
Term exponentialGradient(Term a, Term g) {
  const Term size = ops::stopGradient(g.peak().value());
  const Term scale = size + size.with(Opcode::Equal, 0);
  const auto beside = [](Term left, Term right) -> Term {
    return ops::concat({left.value(), right.value()}, -1);
  };
  const Term top = beside(a.t(), g.with(Opcode::Div, scale));
  const Term bottom = beside(filled(a->shape, 0, DType::F64), a.t());
  const Dim n = a->shape.back();
  const Term turned = beside(top.t(), bottom.t()).apply(Method::Exponential);
  return turned.columns(0, n).t().columns(n, n + n).times(scale);
}

// The inverse is not from the determinant's own factors, so their errors do not cancel, and it must
// refuse a matrix that is nearly singular.
Term complexDeterminantGradient(Term a, Term determinant, Term g) {
  const Term inverse =
      ops::squareFunction({Method::Inverse, prim::Solver::Refusal::Condition}, a.value());
  const Term weight = determinant.times(ops::conjugate(g.value()));
  return ops::conjugate(
      inverse.t().times(ops::unsqueeze(ops::unsqueeze(weight.value(), -1), -1)).value());
}

Term gradientOfSolver(const Value& node, const Value& gradient, int input) {
  const Term a = inputOf(node, 0);
  const Term x = node;
  const Term g = gradient;
  switch (node->as<prim::Solver>().method) {
    case Method::Solve: {
      const Term gb = a.t().solve(g);
      return input == 1 ? gb : -gb * x.t();
    }
    case Method::Inverse:
      return -(x.t() * g * x.t());
    case Method::Determinant:
      if (isComplex(a->dtype)) return complexDeterminantGradient(a, x, g);
      // Unlike the determinant times the inverse, these exist for a singular matrix too.
      return a.apply(Method::Cofactors).times(ops::unsqueeze(ops::unsqueeze(gradient, -1), -1));
    case Method::SplitDeterminant:
      // The exponent is constant nearby.
      return Term(makeSolver({Method::Inverse, prim::Solver::Refusal::Condition}, a.value()))
          .t()
          .times(g.times(x).columns(0, 1));
    case Method::Exponential:
      return exponentialGradient(a, g);
    case Method::SolveLower:
    case Method::SolveUpper:
      return triangleGradient(a, x, g, input);
    case Method::Cofactors:
      return cofactorsGradient(a, x, g);
    case Method::Cholesky:
      return choleskyGradient({a->dtype}, x.t(), g);
    case Method::LeastSquares:
      break;
  }
  return leastSquaresGradient(a, inputOf(node, 1), x, g, input);
}

Term gradientOfDecomposition(const Value& node, Values g) {
  const Term a = inputOf(node, 0);
  const GapTest gaps{a->dtype};
  Values x = resultsOf(node);
  Values reach;
  for (size_t index = 0; index < x.size(); ++index) {
    x[index] = ops::transposeMatrices(x[index]);
    g[index] =
        g[index] ? ops::transposeMatrices(g[index]) : filled(x[index].shape(), 0, DType::F64);
    int budget = 1024;
    reach.push_back(reachOf(g[index], budget).value());
  }
  switch (node->as<prim::Decomposition>().method) {
    case prim::Decomposition::Method::Eig:
      return eigGradient(gaps, a, x[0], x[1], g[0], g[1], reach[1]);
    case prim::Decomposition::Method::EigValues: {
      // The values come in the same order beside their vectors.
      const Term vt = resultsOf(makeDecomposition(prim::Decomposition::Method::Eig, a.value()))[1];
      const Term none = filled(a->shape, 0, DType::F64);
      return eigGradient(gaps, a, x[0], vt.t(), g[0], none, none);
    }
    case prim::Decomposition::Method::EighValues: {
      const Term vt = resultsOf(makeDecomposition(prim::Decomposition::Method::Eigh, a.value()))[1];
      return foldToLower(vt.t().times(g[0]) * vt);
    }
    case prim::Decomposition::Method::SvdValues:
      x = resultsOf(makeDecomposition(prim::Decomposition::Method::Svd, a.value()));
      return Term(x[0]).t().times(g[0]) * x[2];
    case prim::Decomposition::Method::Complement:
      fail(ErrorCode::InvalidArgument, "the vectors that { full: true } adds have no gradient");
    case prim::Decomposition::Method::Qr:
      return qrGradient(gaps, a, x[0], x[1], g[0], g[1]);
    case prim::Decomposition::Method::Eigh:
      return eighGradient(gaps, x[0], x[1], g[0], g[1], reach[1]);
    case prim::Decomposition::Method::Svd:
      break;
  }
  return svdGradient(gaps, x, g, reach);
}

}  // namespace

Value solverGradient(const Value& node, const Value& gradient, int input) {
  const TermScope scope;
  return gradientOfSolver(node, gradient, input).value();
}

Value decompositionGradient(const Value& node, const Values& gradients) {
  const TermScope scope;
  return gradientOfDecomposition(node, gradients).value();
}

Value fftGradient(const Value& node, const Value& gradient) {
  prim::Fft adjoint = node->as<prim::Fft>();
  adjoint.isInverse = !adjoint.isInverse;
  const Dim length = node->inputs[0]->shape[adjoint.axis];
  if (!adjoint.isReal) return makeFft(adjoint, gradient, length);
  // The inverse real transform counts each bin twice, for its mirror image, but for those that are
  // their own: the first, and the last of an even length.
  const Value spectrum = adjoint.isInverse ? gradient : makeFft(adjoint, gradient, length);
  Shape shape(spectrum.rank() - adjoint.axis, 1);
  shape[0] = spectrum.shape()[adjoint.axis];
  const TermScope scope;
  const Term bin = ops::reshape(ops::convert(makeIota(shape[0]), DType::F64), shape);
  const Term isOwn =
      bin.times(2).with(Opcode::Mod, ops::Operand(adjoint.n).as(DType::F64)).with(Opcode::Equal, 0);
  const Value weights = ops::where(isOwn.value(), 1.0, adjoint.isInverse ? 0.5 : 2.0);
  const Value weighted =
      Term(spectrum).times(ops::convert(weights, partDType(node.dtype()))).value();
  return adjoint.isInverse ? makeFft(adjoint, weighted, length) : weighted;
}

}  // namespace lazuli::autodiff
