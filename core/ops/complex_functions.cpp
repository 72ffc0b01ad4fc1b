// Elementwise functions of complex values.
//
// Gradients come from differentiating these formulas, so each branch has the right slope wherever
// it is chosen, on the axes too. The sign of a zero chooses the side of a branch cut, as in NumPy.
#include <numbers>

#include "core/base/error.h"
#include "core/ops/complex.h"
#include "core/ops/formula.h"

namespace lazuli::ops {
namespace formulas {
namespace {

using E = Expression;

struct Parts {
  E re;
  E im;
};

Parts partsOf(const Operand& x, DType dtype) {
  if (const Scalar* scalar = x.scalar()) return {scalar->number(), scalar->imaginary()};
  const Value z = x.as(dtype);
  return {makeRealPart(z), makeImaginaryPart(z)};
}

Value joined(Parts z) { return makeComplex(z.re.value(), z.im.value()); }

E abs(E x) { return x.mapped(Opcode::Abs); }
E log(E x) { return x.mapped(Opcode::Log); }
E log1p(E x) { return x.mapped(Opcode::Log1p); }
E sqrt(E x) { return x.mapped(Opcode::Sqrt); }
E sin(E x) { return x.mapped(Opcode::Sin); }
E cos(E x) { return x.mapped(Opcode::Cos); }
E atan2(E y, E x) { return y.with(Opcode::Atan2, x); }
E isNaN(E x) { return x.with(Opcode::NotEqual, x); }
E isInfinite(E x) { return abs(x) == INFINITY; }
E isZero(Parts z) { return (z.re == 0) & (z.im == 0); }
// 1 or -1, for a zero too. Unlike `abs`, multiplying by it has a slope at 0.
E sideOf(E x) { return (x + 1 / x < 0).choose(-1, 1); }

// The product, but 0 where one factor is, whatever the other.
E times(E x, E y) {
  const E product = x * y;
  return (isNaN(product) & ((x == 0) | (y == 0))).choose(0, product);
}

Parts timesI(Parts z) { return {-z.im, z.re}; }
Parts overI(Parts z) { return {z.im, -z.re}; }
Parts scaled(Parts z, E factor) { return {z.re * factor, z.im * factor}; }
Parts chosen(E condition, Parts a, Parts b) {
  return {condition.choose(a.re, b.re), condition.choose(a.im, b.im)};
}

Parts product(Parts a, Parts b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }

// Smith's algorithm, which squares nothing.
Parts quotient(Parts a, Parts b) {
  // Its sums can be twice their terms.
  const E factor = isInfinite(abs(a.re) + abs(a.im) + abs(b.re) + abs(b.im)).choose(0.5, 1);
  const E turns = abs(b.re) < abs(b.im);
  const Parts above = scaled(chosen(turns, overI(a), a), factor);
  const Parts below = scaled(chosen(turns, overI(b), b), factor);
  const E ratio = (below.re == 0).choose(below.im, below.im / below.re);
  const E divisor = below.re + below.im * ratio;
  return {(above.re + above.im * ratio) / divisor, (above.im - above.re * ratio) / divisor};
}

// A magnitude, in a unit that keeps its squares in range.
struct Magnitude {
  // An odd power of two, so that half of it has an exact root.
  E unit;
  E inUnits;
};

Magnitude measure(Parts z) {
  const DTypeInfo& format = infoOf(Formula::dtype());
  const double bound = std::ldexp(1.0, format.largestExponent - 2);
  const E larger = abs(z.re).with(Opcode::Maximum, abs(z.im)).held();
  const E unit = larger.with(Opcode::Maximum, 1 / bound)
                     .with(Opcode::Minimum, bound)
                     .masked(std::ldexp(2 * format.largestExponent, format.fractionBits));
  const auto [re, im] = scaled(z, 1 / unit);
  return {unit, (isInfinite(z.re) | isInfinite(z.im)).choose(INFINITY, sqrt(re * re + im * im))};
}

E magnitude(Parts z) {
  const auto [unit, inUnits] = measure(z);
  return inUnits * unit;
}

// `excess` is the squared magnitude less 1, which near the unit circle keeps the digits.
Parts logarithm(Parts z, E excess) {
  const auto [unit, inUnits] = measure(z);
  return {(abs(excess) < 0.75).choose(log1p(excess) * 0.5, log(inUnits) + log(unit)),
          atan2(z.im, z.re)};
}

Parts logarithm(Parts z) { return logarithm(z, (z.re - 1) * (z.re + 1) + z.im * z.im); }

Parts exponential(Parts z) {
  // The magnitude can overflow where neither part does.
  const E isLarge = 64 < z.re;
  const E first = isLarge.choose(z.re * 0.5, z.re).mapped(Opcode::Exp);
  const E second = isLarge.choose(first, 1);
  return {times(first, cos(z.im)) * second, times(times(first, sin(z.im)), second)};
}

Parts root(Parts z) {
  const auto [unit, inUnits] = measure(z);
  const E isLeft = z.re < 0;
  const E larger = sqrt(isLeft.choose(-z.re, z.re) / unit + inUnits) * sqrt(unit * 0.5);
  const E smaller = ((larger == 0) | isInfinite(z.im)).choose(z.im, z.im / (larger + larger));
  return chosen(isLeft, scaled({smaller, larger}, sideOf(z.im)), {larger, smaller});
}

// sinh, or with the two functions exchanged, cosh.
Parts hyperbolic(Parts z, Opcode own, Opcode other) {
  return {times(z.re.mapped(own), cos(z.im)), times(z.re.mapped(other), sin(z.im))};
}

Parts hyperbolicTangent(Parts z) {
  const E tanh = z.re.mapped(Opcode::Tanh);
  const E twice = z.re + z.re;
  // Unlike 1 - tanh², it does not cancel, and unlike cosh it does not overflow.
  const E sechSquared = twice.mapped(Opcode::Sigmoid) * (-twice).mapped(Opcode::Sigmoid) * 4;
  const E across = cos(z.im);
  const E up = sin(z.im);
  const E divisor = across * across + (tanh * up) * (tanh * up);
  return {tanh / divisor, up * across * sechSquared / divisor};
}

E realAreaSine(E x) {
  const E side = sideOf(x);
  const E size = x * side;
  const E square = x * x;
  return side *
         (0x1p30 < size)
             .choose(log(size) + std::numbers::ln2, log1p(size + square / (1 + sqrt(1 + square))));
}

// asin or acos, by the formulas of Kahan's "Branch cuts for complex elementary functions".
Parts arcOf(Parts z, bool isSine) {
  const Parts below = root({1 - z.re, -z.im});
  const Parts above = root({1 + z.re, z.im});
  const E im = realAreaSine(times(below.re, above.im) - times(below.im, above.re));
  if (!isSine) return {atan2(below.re, above.re) * 2, -im};
  return {atan2(z.re, times(below.re, above.re) - times(below.im, above.im)), im};
}

Parts areaTangent(Parts z) {
  const E side = sideOf(z.re);
  const E size = z.re * side;
  const E distance = magnitude({1 - size, z.im});
  // So near the pole, the real part is exactly 1 and the square would underflow.
  const E re = (distance < 0x1p-60)
                   .choose((std::numbers::ln2 - log(distance)) * 0.5,
                           log1p(times(size, 1 / distance) / distance * 4) * 0.25);
  return {re * side, (atan2(z.im, 1 + z.re) + atan2(z.im, 1 - z.re)) * 0.5};
}

Parts wholePower(Parts z, int exponent) {
  if (exponent < 0) return quotient({1, 0}, wholePower(z, -exponent));
  if (exponent == 1) return z;
  const Parts half = wholePower(z, exponent / 2);
  return exponent % 2 == 0 ? product(half, half) : product(product(half, half), z);
}

Parts power(Parts z, Parts w) {
  const Parts ofPositive = chosen((w.re == 1) & (w.im == 0), z, {0, 0});
  const Parts ofZero = chosen(isZero(w), {1, 0}, chosen(0 < w.re, ofPositive, {NAN, NAN}));
  const Parts general = exponential(product(w, logarithm(z)));
  return chosen(isZero(z) | (isZero(w) & isNaN(general.re)), ofZero, general);
}

// Not a switch, so that an opcode which has no formula is refused.
Parts function(Opcode opcode, Parts z) {
  using enum Opcode;
  if (opcode == Neg) return {-z.re, -z.im};
  if (opcode == Exp) return exponential(z);
  if (opcode == Log) return logarithm(z);
  if (opcode == Log2) return scaled(logarithm(z), std::numbers::log2e);
  if (opcode == Log10) return scaled(logarithm(z), std::numbers::log10e);
  if (opcode == Log1p) return logarithm({z.re + 1, z.im}, z.re * (z.re + 2) + z.im * z.im);
  if (opcode == Sqrt) return root(z);
  if (opcode == Sinh) return hyperbolic(z, Sinh, Cosh);
  if (opcode == Cosh) return hyperbolic(z, Cosh, Sinh);
  if (opcode == Tanh) return hyperbolicTangent(z);
  if (opcode == Sin) return overI(function(Sinh, timesI(z)));
  if (opcode == Cos) return function(Cosh, timesI(z));
  if (opcode == Tan) return overI(function(Tanh, timesI(z)));
  if (opcode == Asin || opcode == Acos) return arcOf(z, opcode == Asin);
  if (opcode == Atan) return overI(areaTangent(timesI(z)));
  if (opcode != Expm1) refuse(complexDType(Formula::dtype()));
  const Parts whole = exponential(z);
  const E half = sin(z.im * 0.5);
  return {(z.re < 1).choose(z.re.mapped(Expm1) * cos(z.im) - half * half * 2, whole.re - 1),
          whole.im};
}

Parts powerOf(Parts z, const Operand& exponent, Parts w) {
  if (exponent.equals(0.5)) return root(z);
  // As in NumPy, small whole powers are products.
  const double whole = exponent.scalar() == nullptr ? 0 : std::trunc(exponent.scalar()->number());
  if (whole == 0 || !(std::abs(whole) < 100) || !exponent.equals(whole)) return power(z, w);
  return wholePower(z, static_cast<int>(whole));
}

}  // namespace
}  // namespace formulas

Value angle(const Value& x) {
  if (!isComplex(x.dtype())) return convert(angle(complexOf(x, 0.0)), floatDType(x.dtype()));
  const Formula formula(partDType(x.dtype()));
  const formulas::Parts z = formulas::partsOf(x, x.dtype());
  const Expression radians = formulas::atan2(z.im, z.re);
  // As in PyTorch, the gradient at 0 is 0.
  return isZero(z).choose(radians.held(), radians).value();
}

Value complexUnary(Opcode opcode, const Value& z) {
  const Formula formula(partDType(z.dtype()));
  const formulas::Parts parts = formulas::partsOf(z, z.dtype());
  return opcode == Opcode::Abs ? magnitude(parts).value() : joined(function(opcode, parts));
}

Value complexBinary(Opcode opcode, const Operand& a, const Operand& b) {
  const DType dtype = commonDType(a, b);
  const Formula formula(partDType(dtype));
  const formulas::Parts z = formulas::partsOf(a, dtype);
  const formulas::Parts w = formulas::partsOf(b, dtype);
  if (opcode == Opcode::Mul) return joined(product(z, w));
  if (opcode == Opcode::Pow) return joined(powerOf(z, b, w));
  if (opcode == Opcode::Div) {
    if (b.equals(0)) fail(ErrorCode::DivisionByZero, "the divisor is the scalar 0");
    return joined(isComplex(b.dtype()) ? quotient(z, w)
                                       : formulas::Parts{z.re / w.re, z.im / w.re});
  }
  const bool compares = opcode == Opcode::Equal || opcode == Opcode::NotEqual;
  if (!compares && opcode != Opcode::Add && opcode != Opcode::Sub) refuse(dtype);
  const formulas::Parts each{z.re.with(opcode, w.re), z.im.with(opcode, w.im)};
  if (!compares) return joined(each);
  return (opcode == Opcode::Equal ? each.re & each.im : each.re | each.im).value();
}

}  // namespace lazuli::ops
