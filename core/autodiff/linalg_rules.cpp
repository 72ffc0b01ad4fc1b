// Each rule is composed from operations, so it can be differentiated again. A Linalg node and its
// gradient are f64, and so is everything computed from them.
#include "core/autodiff/linalg_rules.h"

#include "core/graph/primitives.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/fft.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/ops/linalg.h"
#include "core/ops/matmul.h"

namespace lazuli::autodiff {
namespace {

using ops::LinalgRoutine;

// Lets the rules read as formulas. Each operator is one call, which also keeps them small.
struct Term {
  Value value;

  [[gnu::noinline]] Term(const Value& x) : value(x) {}  // NOLINT(google-explicit-constructor)
  Term(const Term& other) : Term(other.value) {}
  Term& operator=(const Term&) = default;
  [[gnu::noinline]] ~Term() {}  // NOLINT(modernize-use-equals-default)

  [[gnu::noinline]] Term t() const { return ops::transposeMatrices(value); }
  [[gnu::noinline]] Term with(Opcode opcode, const Term& other) const {
    return ops::binary(opcode, value, other.value);
  }
  [[gnu::noinline]] Term with(Opcode opcode, double number) const {
    return ops::binary(opcode, value, number);
  }
  Term times(const Term& other) const { return with(Opcode::Mul, other); }
  Term times(double number) const { return with(Opcode::Mul, number); }
  Term operator+(const Term& other) const { return with(Opcode::Add, other); }
  Term operator-(const Term& other) const { return with(Opcode::Sub, other); }
  Term operator-() const { return times(-1); }
  // The matrix product.
  [[gnu::noinline]] Term operator*(const Term& other) const {
    return ops::matmul(value, other.value, std::nullopt);
  }
  [[gnu::noinline]] Term solve(const Term& b, LinalgRoutine routine = LinalgRoutine::Solve) const {
    return ops::makeLinalg(routine, value, b.value);
  }
  [[gnu::noinline]] Term apply(LinalgRoutine routine) const {
    return ops::makeLinalg(routine, value);
  }
  [[gnu::noinline]] Term columns(Dim start, std::optional<Dim> stop) const {
    return ops::selectRun(value, value.rank() - 1, start,
                          stop.value_or(value.shape().back()) - start);
  }
};

// 2 below the diagonal of a square like `x`, 1 on it and 0 above.
Term lowerWeights(const Term& x) {
  const Term column = ops::unsqueeze(ops::convert(makeIota(x.value.shape().back()), DType::F64), 0);
  return Term(ops::unary(Opcode::Sign, (column.t() - column).value)).with(Opcode::Add, 1);
}

// Of a square, or with a row along it.
Term diagonalOf(const Term& x) { return x.times(lowerWeights(x).with(Opcode::Equal, 1)); }

// For a routine that reads only the lower triangle, each of whose elements stands for two.
Term foldToLower(const Term& x) { return (x + x.t()).times(lowerWeights(x)).times(0.5); }

// The symmetric matrix that has the lower triangle of `x`.
Term mirrorLower(const Term& x) {
  const Term doubled = x.times(lowerWeights(x));
  return (doubled + doubled.t()).times(0.5);
}

// Equal values leave their vectors undetermined, and a gap of 0. That is an error only where `use`
// shows that the loss depends on those vectors. Elsewhere `x` is 0 too, and stays so.
Term overGap(const Term& x, const Term& gap, const Term& use) {
  const Term isClosed = gap.with(Opcode::Equal, 0);
  const Term isFaulty = isClosed.with(Opcode::And, ops::convert(use.value, DType::Bool));
  return x.with(Opcode::Div, gap + isClosed.times(ops::refuseSharedValues(isFaulty.value)));
}

// How the loss changes as each vector turns towards each other one.
Term turnsOf(const Term& vectors, const Term& gradient) {
  const Term product = vectors.t() * gradient;
  return product - diagonalOf(product);
}

// It holds wherever the rank does not change.
Term leastSquaresGradient(const Term& a, const Term& b, const Term& x, const Term& g, int input) {
  constexpr LinalgRoutine kFit = LinalgRoutine::LeastSquares;
  const Term at = a.t();
  const Term gb = at.solve(g, kFit);
  if (input == 1) return gb;
  return (b - a * x) * a.solve(gb, kFit).t() + at.solve(x, kFit) * (g - at * gb).t() - gb * x.t();
}

Term tallQrGradient(const Term& q, const Term& r, const Term& gq, const Term& gr) {
  return r.solve((gq + q * mirrorLower(r * gr.t() - gq.t() * q)).t()).t();
}

Term qrGradient(const Term& a, const Term& q, const Term& r, const Term& gq, const Term& gr) {
  const Dim k = q.value.shape().back();
  if (k == r.value.shape().back()) return tallQrGradient(q, r, gq, gr);
  // The first k columns alone determine Q, and the rest of R is Q' times the others.
  const Term rest = gr.columns(k, {});
  const Term first =
      tallQrGradient(q, r.columns(0, k), gq + a.columns(k, {}) * rest.t(), gr.columns(0, k));
  return ops::concat({first.value, (q * rest).value}, -1);
}

Term eighGradient(const Term& w, const Term& v, const Term& gw, const Term& gv) {
  const Term turns = turnsOf(v, gv);
  const Term within = overGap(turns - turns.t(), w - w.t(), turns).times(0.5);
  return foldToLower(v * (diagonalOf(gw) + within) * v.t());
}

Term svdGradient(const Values& results, const Values& gradients) {
  const Term u = results[0];
  const Term s = results[1];
  const Term v = results[2];
  const Term gu = gradients[0];
  const Term left = turnsOf(u, gu);
  const Term right = turnsOf(v, gradients[2]);
  const Term use = left.with(Opcode::NotEqual, 0).with(Opcode::Or, right.with(Opcode::NotEqual, 0));
  const Term together = left + right;
  const Term apart = left - right;
  const Term turns =
      overGap(together - together.t(), s - s.t(), use) + overGap(apart - apart.t(), s + s.t(), use);
  const Term within = u * (diagonalOf(gradients[1]) + turns.times(0.5));
  if (u.value.shape() == v.value.shape()) return within * v.t();
  const Term outside = gu - u * (u.t() * gu);
  return (within + overGap(outside, s, outside)) * v.t();
}

Term gradientOf(const Value& node, const Value& gradient, int input) {
  const auto routine = static_cast<LinalgRoutine>(node->attributes[0].value());
  const Term a = Value(node->inputs[0]);
  if (routine >= LinalgRoutine::Qr) {
    const Values x = ops::unpackResults(*node, node);
    const Values g = ops::unpackResults(*node, gradient);
    if (routine == LinalgRoutine::Qr) return qrGradient(a, x[0], x[1], g[0], g[1]);
    return routine == LinalgRoutine::Eigh ? eighGradient(x[0], x[1], g[0], g[1])
                                          : svdGradient(x, g);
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
    case LinalgRoutine::Cofactors: {
      const Term inverse = a.apply(LinalgRoutine::Inverse).t();
      return inverse.times(ops::sum(x.times(g).value, {Integers{-2, -1}, true})) -
             x * g.t() * inverse;
    }
    case LinalgRoutine::Cholesky: {
      const Term upper = x.t();
      return foldToLower(upper.solve(upper.solve(mirrorLower(upper * g)).t())).times(0.5);
    }
    default:
      return leastSquaresGradient(a, Value(node->inputs[1]), x, g, input);
  }
}

}  // namespace

Value linalgGradient(const Value& node, const Value& gradient, int input) {
  Value source(node->inputs[input]);
  if (source.size() == 0) return source;
  return ops::convert(gradientOf(node, gradient, input).value, source.dtype());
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
  const Term bin = ops::reshape(ops::convert(makeIota(shape[0]), DType::F64), shape);
  const Term isOwn =
      bin.times(2).with(Opcode::Mod, ops::Operand(adjoint.n).as(DType::F64)).with(Opcode::Equal, 0);
  const Value weights = ops::where(isOwn.value, 1.0, adjoint.isInverse ? 0.5 : 2.0);
  const Value weighted = Term(spectrum).times(ops::convert(weights, node.dtype())).value;
  return adjoint.isInverse ? ops::makeFft(weighted, adjoint, length) : weighted;
}

}  // namespace lazuli::autodiff
