// Each rule is composed from operations, so it can be differentiated again. A Linalg node and its
// gradient are f64, and so is everything computed from them.
#include "core/autodiff/linalg_rules.h"

#include "core/autodiff/rules.h"
#include "core/autodiff/term.h"
#include "core/graph/view.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/fft.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"

namespace lazuli::autodiff {
namespace {

using ops::LinalgCheck;
using ops::LinalgRoutine;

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
  const Opcode opcode = gradient->opcode;
  const bool moves = kind == Kind::View || kind == Kind::Assemble || kind == Kind::Scatter ||
                     (kind == Kind::Map && (opcode == Opcode::Copy || opcode == Opcode::Cast ||
                                            opcode == Opcode::Where || opcode == Opcode::Add));
  if (!moves || --budget < 0) return makeCopy(filled(gradient->shape, 1, gradient->dtype));
  NodeList inputs;
  for (Node* input : gradient->inputs) {
    const Value part = reachOf(Value(input), budget).value();
    // Its base alone, since the rest is lineage.
    if (kind == Kind::View) return makeView(part, layoutOf(gradient.value()));
    inputs.push_back(part.get());
  }
  return makeNode(kind, gradient->dtype, gradient->shape, inputs, gradient->attributes, opcode);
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
  constexpr LinalgRoutine kFit = LinalgRoutine::LeastSquares;
  auto options = ops::LinalgOptions::decode(x->attributes);
  if (input == 0) options.check = LinalgCheck::Gradient;
  const Term at = a.t();
  const Term gb = at.solve(g, kFit, options);
  if (input == 1) return gb;
  // Two solves in a row would otherwise divide by the square of the matrix's scale.
  const Term scale = a.peak();
  return overGap(b - a * x, scale) * a.solve(gb.times(scale), kFit, options).t() +
         at.solve(x, kFit, options) * (g - at * gb).t() - gb * x.t();
}

// A triangle's inverse, and that inverse's size once each column has a peak of 1.
struct InverseTriangle {
  Term inverse;
  Term condition;

  explicit InverseTriangle(Term upper)
      : inverse(upper.apply(LinalgRoutine::Inverse)),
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
  const Term inverse =
      (a.times(isLarger) + isLone).apply(LinalgRoutine::Inverse).t().times(isLarger);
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
                                    LinalgCheck::SharedValues);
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
  return result.unless(isFaulty, LinalgCheck::SharedValues);
}

Term gradientOf(const Value& node, const Value& gradient, int input) {
  const auto routine = static_cast<LinalgRoutine>(node->attributes[0].value());
  const Term a = inputOf(node, 0);
  const GapTest gaps{a->dtype};
  if (routine >= LinalgRoutine::Qr) {
    const Values x = ops::unpackResults(*node, node);
    const Values g = ops::unpackResults(*node, gradient);
    if (routine == LinalgRoutine::Qr) return qrGradient(gaps, a, x[0], x[1], g[0], g[1]);
    int budget = 1024;
    const Values reach = ops::unpackResults(*node, reachOf(gradient, budget).value());
    return routine == LinalgRoutine::Eigh ? eighGradient(gaps, x[0], x[1], g[0], g[1], reach[1])
                                          : svdGradient(gaps, x, g, reach);
  }
  const Term x = node;
  const Term g = gradient;
  switch (routine) {
    case LinalgRoutine::Solve: {
      const Term gb = a.t().solve(g);
      return input == 1 ? gb : -gb * x.t();
    }
    case LinalgRoutine::Inverse:
      return -(x.t() * g * x.t());
    case LinalgRoutine::Determinant:
      // Unlike the determinant times the inverse, these exist for a singular matrix too.
      return a.apply(LinalgRoutine::Cofactors)
          .times(ops::unsqueeze(ops::unsqueeze(gradient, -1), -1));
    case LinalgRoutine::Cofactors:
      return cofactorsGradient(a, x, g);
    case LinalgRoutine::Cholesky:
      return choleskyGradient(gaps, x.t(), g);
    default:
      return leastSquaresGradient(a, inputOf(node, 1), x, g, input);
  }
}

}  // namespace

Value linalgGradient(const Value& node, const Value& gradient, int input) {
  Value source(node->inputs[input]);
  if (source.size() == 0) return source;
  const TermScope scope;
  return ops::convert(gradientOf(node, gradient, input).value(), source.dtype());
}

Value fftGradient(const Value& node, const Value& gradient) {
  ops::Transform adjoint = ops::Transform::decode(node->attributes);
  adjoint.isInverse = !adjoint.isInverse;
  const Dim length = node->inputs[0]->shape[adjoint.axis];
  if (!adjoint.isReal) return ops::makeFft(gradient, adjoint, length);
  // The inverse real transform counts each bin twice, for its mirror image, but for those that are
  // their own: the first, and the last of an even length.
  const Value spectrum = adjoint.isInverse ? gradient : ops::makeFft(gradient, adjoint, length);
  Shape shape(spectrum.rank() - adjoint.axis, 1);
  shape[0] = spectrum.shape()[adjoint.axis];
  const TermScope scope;
  const Term bin = ops::reshape(ops::convert(makeIota(shape[0]), DType::F64), shape);
  const Term isOwn =
      bin.times(2).with(Opcode::Mod, ops::Operand(adjoint.n).as(DType::F64)).with(Opcode::Equal, 0);
  const Value weights = ops::where(isOwn.value(), 1.0, adjoint.isInverse ? 0.5 : 2.0);
  const Value weighted = Term(spectrum).times(ops::convert(weights, node.dtype())).value();
  return adjoint.isInverse ? ops::makeFft(weighted, adjoint, length) : weighted;
}

}  // namespace lazuli::autodiff
