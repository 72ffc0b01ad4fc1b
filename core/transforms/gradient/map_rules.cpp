// Gradients of the elementwise primitives.
#include <numbers>

#include "core/ops/elementwise.h"
#include "core/transforms/gradient/rules.h"

namespace lazuli::autodiff {
namespace {

using namespace ops;

Value negated(const Value& x) { return unary(Opcode::Neg, x); }
Value isZero(const Value& x) { return binary(Opcode::Equal, x, 0.0); }

// The slope of the sigmoid. It is even, and on the left `1 - s` cannot cancel.
Value logisticSlope(const Value& x) {
  const Value s = unary(Opcode::Sigmoid, where(binary(Opcode::Less, x, 0.0), x, negated(x)));
  return mul(s, sub(1.0, s));
}

// The root of 1 - x², with no cancellation near 1.
Value otherLeg(const Value& x) { return unary(Opcode::Sqrt, mul(sub(1.0, x), add(x, 1.0))); }

// Ties share the gradient equally.
Value extremeGradient(const Value& own, const Value& other, Opcode opcode, const Value& g) {
  const Value loses = opcode == Opcode::Maximum ? binary(Opcode::Less, own, other)
                                                : binary(Opcode::Less, other, own);
  return where(loses, 0.0, where(binary(Opcode::Equal, own, other), mul(g, 0.5), g));
}

}  // namespace

Value zeroWins(const Value& factor, const Value& product) {
  // Only where it is NaN, since a second derivative still needs the product where `factor` is 0.
  return where(binary(Opcode::And, isZero(factor), isNaN(product)), 0.0, product);
}

Value mapGradient(const Value& y, const Value& g, int input) {
  const Opcode opcode = y->as<prim::Map>().opcode;
  const Value x = inputOf(y, 0);
  const Value last(y->inputs.back());
  switch (opcode) {
    case Opcode::Copy:
    case Opcode::Cast:
    case Opcode::Add:
      return g;
    case Opcode::Sub:
      return input == 0 ? g : negated(g);
    case Opcode::Neg:
      return negated(g);
    case Opcode::Where:
      return input == 1 ? where(x, g, 0.0) : where(x, 0.0, g);
    case Opcode::Maximum:
    case Opcode::Minimum:
      return extremeGradient(inputOf(y, input), inputOf(y, 1 - input), opcode, g);
    case Opcode::Mul:
      return mul(g, input == 0 ? last : x);
    case Opcode::Div:
      return input == 0 ? div(g, last) : negated(div(mul(g, y), last));
    case Opcode::Mod:
      return input == 0 ? g : negated(mul(g, binary(Opcode::FloorDiv, x, last)));
    case Opcode::Pow:
      return mul(g, input == 0 ? zeroWins(last, mul(last, binary(Opcode::Pow, x, sub(last, 1.0))))
                               : zeroWins(y, mul(y, unary(Opcode::Log, x))));
    case Opcode::Atan2: {
      // Scaled, so that the squares neither overflow nor vanish.
      const Value scale = binary(Opcode::Maximum, unary(Opcode::Abs, x), unary(Opcode::Abs, last));
      const Value rise = div(x, scale);
      const Value run = div(last, scale);
      return div(mul(g, input == 0 ? run : negated(rise)),
                 mul(add(mul(rise, rise), mul(run, run)), scale));
    }
    case Opcode::Abs:
      return mul(g, unary(Opcode::Sign, x));
    case Opcode::Exp:
      return mul(g, y);
    case Opcode::Expm1:
      return mul(g, unary(Opcode::Exp, x));
    case Opcode::Log:
      return div(g, x);
    case Opcode::Log2:
      return div(mul(g, std::numbers::log2e), x);
    case Opcode::Log10:
      return div(mul(g, std::numbers::log10e), x);
    case Opcode::Log1p:
      return div(g, add(x, 1.0));
    case Opcode::Sqrt:
      return div(g, add(y, y));
    case Opcode::Sin:
      return mul(g, unary(Opcode::Cos, x));
    case Opcode::Cos:
      return negated(mul(g, unary(Opcode::Sin, x)));
    case Opcode::Tan:
      return mul(g, add(mul(y, y), 1.0));
    case Opcode::Asin:
      return div(g, otherLeg(x));
    case Opcode::Acos:
      return negated(div(g, otherLeg(x)));
    case Opcode::Atan: {
      // Above and below are divided by a large `x`, whose square could overflow.
      const Value isLarge = binary(Opcode::Less, 1.0, unary(Opcode::Abs, x));
      const Value scale = where(isLarge, div(1.0, x), 1.0);
      return div(mul(g, scale), add(where(isLarge, x, mul(x, x)), scale));
    }
    case Opcode::Sinh:
      return mul(g, unary(Opcode::Cosh, x));
    case Opcode::Cosh:
      return mul(g, unary(Opcode::Sinh, x));
    case Opcode::Tanh:
      return mul(g, mul(logisticSlope(add(x, x)), 4.0));
    case Opcode::Erf:
      return mul(mul(g, 2 * std::numbers::inv_sqrtpi), unary(Opcode::Exp, negated(mul(x, x))));
    case Opcode::Sigmoid:
      return mul(g, logisticSlope(x));
    // The gradient of a complex value has those of its parts as its own, as in PyTorch.
    case Opcode::Complex:
      return input == 0 ? makeRealPart(g) : makeImaginaryPart(g);
    case Opcode::Real:
      return convert(g, x.dtype());
    case Opcode::Imaginary:
      return makeComplex(makeConstant(g.dtype(), 0), g);
    // Constant between their steps.
    case Opcode::FloorDiv:
    case Opcode::Sign:
    case Opcode::Floor:
    case Opcode::Ceil:
    case Opcode::Round:
    case Opcode::Trunc:
    // The pass refuses the first, and the rest give no float.
    case Opcode::Bitcast:
      LAZULI_LOGIC(LAZULI_OPCODE_CASE) break;
  }
  return {};
}

}  // namespace lazuli::autodiff
