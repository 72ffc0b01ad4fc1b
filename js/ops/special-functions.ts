// Relatives of the error and gamma functions, computed in f64.
import type { DType } from '../base/dtype.js';
import type { FloatOf } from '../values/result-types.js';
import { ValueBase, type Lazy } from '../values/value-base.js';
import type { Term } from './composite.js';
import { mapped } from './elementwise.js';

// From the highest power down. `scripts/fit_special_functions.py` prints them, and says of what.
const ERFC = [
  9e-10, 1.6e-9, -1.217e-8, -1.652e-8, 1.059e-7, 7.152e-8, -8.20469e-7, 2.97494e-7, 5.706038e-6,
  -1.12246372e-5, -2.43974046e-5, 0.0001506228251, -0.00019925728642, -0.00075777360252,
  0.0050319701063, -0.01619773400708, 0.037167515519543, -0.066330365816564, 0.09373283499987,
  -0.1010390660361511, 0.0680970542546246, 0.015379652102619, -0.13962111684056133,
  1.2329951186255526,
];
const ERF_INV = [
  -0.0003, 0.0005, 0.00305, -0.00572, -0.01352, 0.02993, 0.032731, -0.093921, -0.04071, 0.1938397,
  0.0017958, -0.2692855, 0.08263141, 0.24399648, -0.139172, -0.13040723, 0.100177075, 0.043028421,
  -0.016843484, -0.0474234539, 0.003932304, 0.0590478553, -0.05349297377, 0.00651596286,
  0.03635275361, -0.05942934776, 0.055609330295, -0.016600702146, -0.051242898627, 0.1063895761073,
  -0.0889105092753, -0.0136266111768, 0.12641021754365, -0.14769701829702, 0.05411590575111,
  0.07622398603274, -0.147328135914328, 0.129926254626728, -0.059897720768687, -0.0109520105797724,
  0.1514641068236809, 0.1661157079200382, 2.4586122414346736, 3.1212402775683437,
];
const LGAMMA = [
  -5e-11, 4e-11, 4.52e-10, -8.92e-10, -1.306e-9, 7.6272e-9, -7.4932e-9, -2.85452e-8, 7.393099e-8,
  3.782657e-8, 4.7202037e-7, -3.61190262e-6, -1.6792189345e-5, 0.000140571871244, 0.000231203625154,
  -0.0037425349179443, -0.0028098543641135, 0.1330054644295764, 0.6741969637550409,
  1.1194178177456031,
];
const DIGAMMA = [
  -9e-11, 2.4e-10, 5.9e-10, -2.85e-9, 8.41e-10, 1.5102e-8, -3.3486e-8, -1.49212e-8, 2.199671e-7,
  -4.153799e-7, -2.9484248e-7, 3.12692374e-6, -5.85667844e-6, -2.04747604e-6, 2.5405197884e-5,
  -7.5649318279e-5, 0.000595557687537, -0.0019640670816916, -0.0123287589735163, 0.1315562952252493,
  0.7833050130181688, 1.8924541502707801,
];
const DIGAMMA_ROOT = [1.4616321449683622, 9.549995429965697e-17];

// The asymptotic series, in powers of 1 / z^2, which serve from here on.
const ASYMPTOTIC = 12;
const LGAMMA_TAIL = [-691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12];
const DIGAMMA_TAIL = [-691 / 32760, 1 / 132, -1 / 240, 1 / 252, -1 / 120, 1 / 12];

const horner = (t: Term, coefficients: readonly number[]): Term =>
  coefficients
    .slice(2)
    .reduce((sum: Term, next) => sum.mul(t).add(next), t.mul(coefficients[0]).add(coefficients[1]));

function erfc(x: Term): Term {
  const isNegative = x.less(0);
  // Past 30 the result is 0.
  const size = isNegative.where(x.neg(), x).minimum(30);
  // The square of `high` is exact. A rounded square would cost the exponential many digits.
  const high = size
    .mul(2 ** 20)
    .round()
    .mul(2 ** -20);
  const tail = horner(size.sub(4).div(size.add(4)), ERFC)
    .div(size.mul(2).add(1))
    .mul(high.sub(size).mul(high.add(size)).exp())
    .mul(high.square().neg().exp());
  return isNegative.where(tail.neg().add(2), tail);
}

function erfInv(x: Term): Term {
  const depth = x.neg().add(1).mul(x.add(1)).log().neg();
  const t = depth.mul(0.125).log1p().mul(1.17).sub(1);
  // The second is infinite at the ends, as is its slope, and NaN beyond them.
  return depth.isFinite().where(x.mul(horner(t, ERF_INV)), x.div(x.abs().neg().add(1).sqrt()));
}

/** Moves `x` to a `z` of at least 1: by reflection if it is negative, and by one step if it is small. */
function gammaParts(x: Term, polynomial: number[], tail: number[]): Term[] {
  const z = x.less(1).where(x.less(0).where(x.neg(), x).add(1), x);
  const [logarithm, inverse] = [z.log(), z.reciprocal()];
  const near = horner(logarithm.mul(0.8).sub(1), polynomial).mul(inverse);
  const far = horner(inverse.square(), tail).mul(inverse);
  return [z, logarithm, inverse, near, far, x.sub(x.round()).mul(Math.PI)];
}

function lgamma(x: Term): Term {
  const [z, logarithm, , near, far, angle] = gammaParts(x, LGAMMA, LGAMMA_TAIL);
  const stirling = z
    .sub(0.5)
    .mul(logarithm.sub(1))
    .add(far.add(Math.log(2 * Math.PI) / 2 - 0.5));
  // The factors are z - 1 and z - 2, taken from x where rounding z has lost their digits.
  const roots = x.sub(1).mul(x.less(1).where(x, x.sub(2)));
  const isNegative = x.less(0);
  const y = z.less(ASYMPTOTIC).where(near.mul(isNegative.where(x.mul(x.add(1)), roots)), stirling);
  const divisor = isNegative.where(angle.sin().abs().div(Math.PI), x.less(1).where(x, 1));
  const isPole = x.isInf().or(isNegative.and(angle.equal(0)));
  // Adding 0 turns the -0 at 1 into 0.
  return isPole.where(Infinity, isNegative.where(y.neg(), y).sub(divisor.log()).add(0));
}

function digamma(x: Term): Term {
  const [z, logarithm, inverse, near, far, angle] = gammaParts(x, DIGAMMA, DIGAMMA_TAIL);
  const y = z
    .less(ASYMPTOTIC)
    .where(
      near.mul(z.sub(DIGAMMA_ROOT[0]).sub(DIGAMMA_ROOT[1])),
      logarithm.sub(far.add(0.5).mul(inverse)),
    );
  const reflection = angle.equal(0).where(NaN, angle.cos().mul(Math.PI).div(angle.sin()));
  return y.sub(x.less(0).where(reflection, x.less(1).where(x.reciprocal(), 0)));
}

export abstract class SpecialMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** `1 - erf(x)`, accurate where that is small. */
  erfc(): Lazy<FloatOf<D>, S> {
    return mapped(this, erfc, 'f64');
  }

  /** The inverse of `erf`, which is infinite at -1 and 1, and NaN beyond them. */
  erfInv(): Lazy<FloatOf<D>, S> {
    return mapped(this, erfInv, 'f64');
  }

  /** The logarithm of the gamma function's magnitude. */
  lgamma(): Lazy<FloatOf<D>, S> {
    return mapped(this, lgamma, 'f64');
  }

  /** The derivative of `lgamma`. */
  digamma(): Lazy<FloatOf<D>, S> {
    return mapped(this, digamma, 'f64');
  }
}
