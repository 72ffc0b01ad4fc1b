// Elementwise functions that are composed of the engine's.
//
// Each takes a smooth branch at every point, so that its gradient is right at 0 too.
import { dtypeInfo, type DType } from '../base/dtype.js';
import type { Beside, FloatOf, NumberOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith, type Operand } from '../values/value-base.js';
import { besideEachOther, factorBeside } from './array-operands.js';
import { complex } from './complex.js';
import {
  as,
  filled,
  floatOf,
  integer,
  isComplex,
  isInexact,
  lanesOf,
  settings,
  term,
  type Term,
} from './composite.js';

/** Options of `isClose` and `allClose`. */
export interface CloseOptions {
  /** The tolerance as a share of the other operand's magnitude. The default is 1e-5. */
  rtol?: number;
  /** A tolerance that is added to that. The default is 1e-8. */
  atol?: number;
  /** Whether NaN is close to NaN. The default is `false`. */
  equalNaN?: boolean;
}

/** Options of `nanToNum`. */
export interface NanToNumOptions {
  /** The default is 0. */
  nan?: number;
  /** The default is the dtype's greatest finite value. */
  posInf?: number;
  /** The default is the dtype's least finite value. */
  negInf?: number;
}

// From here on, 1 is nothing beside a number, whose square is still finite in f32.
const HUGE = 1e18;

/** What comes of `scalar()`s and numbers alone is one too, and takes the dtype beside it. */
const weakLike = (operands: unknown[], y: Term): never =>
  (operands.every((x) => typeof x === 'number' || (x as Term).isNumber) && y.rank === 0
    ? y.derive('asNumber', [y])
    : y) as never;

/** A float function of `operand`, computed in `lanes` or else in its own. */
export function mapped(operand: unknown, compute: (x: Term) => Term, lanes?: DType): never {
  const dtype = floatOf(term(operand));
  return weakLike([operand], as(compute(as(term(operand), lanes ?? lanesOf(dtype))), dtype));
}

/** The same for two operands, which promote and broadcast as in `atan2`. */
function paired(
  first: unknown,
  second: Operand,
  compute: (a: Term, b: Term) => Term,
  widen = lanesOf,
): never {
  const operands = besideEachOther('', [first, second], factorBeside);
  const { dtype } = term(first).atan2(operands[1] as Operand);
  const [a, b] = operands.map((x) => as(as(term(x), dtype), widen(dtype)));
  return weakLike(operands, as(compute(a, b), dtype));
}

/** An odd function, from its right half. */
function odd(x: Term, half: (magnitude: Term) => Term, isNegative: Term = x.less(0)): Term {
  const y = half(isNegative.where(x.neg(), x));
  return isNegative.where(y.neg(), y);
}

/** With its parts swapped, which turns a circular function into the hyperbolic one. */
const mirrored = (z: Term): Term => complex(z.imag(), z.real());

const bitsOf = (x: Term): Term =>
  x.stopGradient().bitcast(`i${8 * dtypeInfo(x.dtype).bytes}` as DType);

/** `log1p(whole)`. Where `x` is huge, `whole` is twice that, and may have overflowed. */
function logOfAboutTwice(x: Term, whole: Term): Term {
  const isHuge = x.greater(HUGE);
  const logarithm = isHuge.where(x, whole).log1p();
  return isHuge.where(logarithm.add(Math.LN2), logarithm);
}

function exp2(x: Term): Term {
  const [bias, unit] = x.dtype === 'f32' ? [127, 2 ** 23] : [1023, 2 ** 52];
  // Beside `unit`, a whole number lies in the lowest bits, and from there it moves to the exponent.
  const power = (n: Term): Term =>
    bitsOf(n.add(unit + bias))
      .mul(unit)
      .bitcast(x.dtype);
  const bounded = x.clamp(4 - 2 * bias, 2 * bias - 4);
  const [whole, half] = [bounded.round(), bounded.mul(0.5).round()];
  // Scaling in two halves reaches the subnormals and infinity.
  return bounded
    .sub(whole)
    .mul(Math.LN2)
    .exp()
    .mul(power(half))
    .mul(power(whole.sub(half)));
}

function cubeRoot(x: Term): Term {
  const rough = x
    .log()
    .mul(1 / 3)
    .exp();
  const root = rough.add(
    x
      .div(rough.square())
      .sub(rough)
      .mul(1 / 3),
  );
  // Newton's step fails at 0 and infinity, where the square root has the same value and slope.
  return root.isNaN().where(x.sqrt(), root);
}

function hypot(a: Term, b: Term): Term {
  // A power of two keeps the squares in range, and changes no digit.
  const bulk = a.abs().add(b.abs());
  const scale = bulk
    .greater(2 ** 400)
    .where(2 ** -600, bulk.less(2 ** -400).where(2 ** 600, 1)) as Term;
  const length = a.mul(scale).square().add(b.mul(scale).square()).sqrt().div(scale);
  return a.isInf().or(b.isInf()).where(Infinity, length);
}

function logAddExp(a: Term, b: Term): Term {
  const isFirst = a.greater(b);
  const larger = isFirst.where(a, b);
  const y = larger.add(isFirst.where(b, a).sub(larger).exp().log1p());
  return y.isNaN().where(a.maximum(b), y);
}

function nextAfter(from: Term, to: Term): Term {
  const [a, b] = [from.stopGradient(), to.stopGradient()];
  const bits = bitsOf(a.equal(0).where(b.sign().mul(0), a));
  const moved = a.less(b).xor(bits.less(0)).where(bits.add(1), bits.sub(1)).bitcast(a.dtype);
  const next = a.less(b).or(a.greater(b)).where(moved, a.equal(b).where(b, NaN));
  // This subtracts 0, and gives the slope of 1.
  return next.sub(a.isFinite().where(a.sub(from), 0));
}

export function roundTo(x: Term, decimals: number): Term {
  const unit = Number(`1e${Math.abs(integer('decimals', decimals))}`);
  if (isInexact(x)) {
    return mapped(x, (wide) => {
      const bounded = Math.min(unit, dtypeInfo(wide.dtype).max as number);
      if (decimals < 0) return wide.div(bounded).round().mul(bounded);
      const rounded = wide.mul(unit).round().div(unit);
      // What overflows has no digits so far down.
      return rounded.isFinite().where(rounded, wide.stopGradient());
    });
  }
  if (decimals >= 0) return x.round();
  // Only the remainder passes through f64. By twice the unit, it still says which way is even.
  const wide = as(x, x.dtype === 'u64' ? 'u64' : 'i64');
  const rest = wide.mod(2 * unit);
  return wide.sub(rest).add(rest.div(unit).round().mul(unit).cast(wide.dtype)).cast(x.dtype);
}

export abstract class ElementwiseMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /** The inverse hyperbolic sine. */
  asinh(): Lazy<FloatOf<D>, S> {
    if (isComplex(this)) return mirrored(mirrored(term(this)).asin()) as never;
    const half = (x: Term): Term =>
      logOfAboutTwice(x, x.mul(x.div(x.square().add(1).sqrt().add(1)).add(1)));
    return mapped(this, (x) => odd(x, half));
  }

  /** The inverse hyperbolic cosine, which is NaN below 1. */
  acosh(): Lazy<FloatOf<D>, S> {
    if (isComplex(this)) {
      const turned = mirrored(term(this).acos());
      return term(this).imag().signBit().where(turned.conj(), turned.conj().neg()) as never;
    }
    return mapped(this, (x) =>
      logOfAboutTwice(x, x.sub(1).add(x.sub(1).sqrt().mul(x.add(1).sqrt()))),
    );
  }

  /** The inverse hyperbolic tangent. */
  atanh(): Lazy<FloatOf<D>, S> {
    if (isComplex(this)) return mirrored(mirrored(term(this)).atan()) as never;
    return mapped(this, (x) => x.log1p().sub(x.neg().log1p()).mul(0.5));
  }

  /** The real cube root. */
  cbrt(): Lazy<FloatOf<D>, S> {
    return mapped(this, (x) => odd(x, cubeRoot, x.signBit()));
  }

  /** 2 to the power of each element, exact for whole numbers. */
  exp2(): Lazy<FloatOf<D>, S> {
    return mapped(this, exp2);
  }

  /** Each element times itself. */
  square(): Lazy<NumberOf<D>, S> {
    return (this.dtype === 'bool' ? term(this).cast('i8') : term(this).pow(2)) as never;
  }

  /** 1 divided by each element. Integers give `f64`, as in `div`. */
  reciprocal(): Lazy<FloatOf<D>, S> {
    return as(term(this), term(this).div(1).dtype).pow(-1) as never;
  }

  /** The root of the sum of two squares, which neither overflow nor underflow. */
  hypot<T extends Operand>(other: T): LazyWith<FloatOf<Beside<D, T>>, S, T> {
    return paired(this, other, hypot, () => 'f64');
  }

  /** `log(exp(x) + exp(other))`, without overflow. */
  logAddExp<T extends Operand>(other: T): LazyWith<FloatOf<Beside<D, T>>, S, T> {
    return paired(this, other, logAddExp);
  }

  /** Each element's magnitude, with the sign of `other`. */
  copySign<T extends Operand>(other: T): LazyWith<FloatOf<Beside<D, T>>, S, T> {
    return paired(this, other, (a, b) => b.signBit().where(a.abs().neg(), a.abs()));
  }

  /** The float next to each element, towards `other`. */
  nextAfter<T extends Operand>(other: T): LazyWith<FloatOf<Beside<D, T>>, S, T> {
    return paired(this, other, nextAfter, (dtype) => dtype);
  }

  /** Whether each element is negative or -0. */
  signBit(): Lazy<'bool', S> {
    const x = term(this);
    return (floatOf(x) === x.dtype ? bitsOf(x) : x).less(0) as never;
  }

  /** Whether each element is infinite. */
  isInf(): Lazy<'bool', S> {
    const x = term(this);
    if (isComplex(x)) return x.real().isInf().or(x.imag().isInf()) as never;
    return (isInexact(x) ? x.abs().equal(Infinity) : filled(x.shape, false, 'bool')) as never;
  }

  /** Replaces NaN and the infinities with numbers. */
  nanToNum(options?: NanToNumOptions): Lazy<D, S> {
    const x = term(this);
    const max = Number(dtypeInfo(x.dtype).max);
    const { nan, posInf, negInf } = settings(options, { nan: 0, posInf: max, negInf: -max });
    if (!isInexact(x)) return x.cast(x.dtype) as never;
    const bounded = x.greater(max).where(posInf, x.less(-max).where(negInf, x));
    return x.isNaN().where(nan, bounded) as never;
  }

  /** Whether each element is within `atol + rtol * |other|` of `other`, or is the same infinity. */
  isClose<T extends Operand>(other: T, options?: CloseOptions): LazyWith<'bool', S, T> {
    const { rtol, atol, equalNaN } = settings(options, { rtol: 1e-5, atol: 1e-8, equalNaN: false });
    const x = as(term(this), term(this).div(1).dtype);
    const y = term(other, x);
    const [a, b] = [x, y].map((each) => as(each, lanesOf(x.add(y).dtype)));
    const isNear = a.sub(b).abs().lessEqual(b.abs().mul(rtol).add(atol));
    const isClose = isNear.and(b.isFinite()).or(a.equal(b));
    return (equalNaN ? isClose.or(a.isNaN().and(b.isNaN())) : isClose) as never;
  }
}
