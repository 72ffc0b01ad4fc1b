// Elementwise arithmetic and float functions. Operands broadcast.
import type { DType } from '../base/dtype.js';
import type { Beside, FloatOf, NumberOf, PartOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith, type Operand } from '../values/value-base.js';
import { composite, term } from './composite.js';
import { roundTo } from './elementwise.js';

export abstract class ArithmeticMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /** The sum of each pair. Operands broadcast, here and in every elementwise operation. */
  add<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('add', [this, other]);
  }

  /** Each element less `other`. */
  sub<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('sub', [this, other]);
  }

  /** The product of each pair. */
  mul<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('mul', [this, other]);
  }

  /** True division: integers give `f64`. */
  div<T extends Operand>(other: T): LazyWith<FloatOf<Beside<D, T>>, S, T> {
    return this.derive('div', [this, other]);
  }

  /** Division rounded down. An integer divided by a zero element is 0. */
  floorDiv<T extends Operand>(other: T): LazyWith<NumberOf<Beside<D, T>>, S, T> {
    return this.derive('floorDiv', [this, other]);
  }

  /** The remainder of `floorDiv`, with the divisor's sign. */
  mod<T extends Operand>(other: T): LazyWith<NumberOf<Beside<D, T>>, S, T> {
    return this.derive('mod', [this, other]);
  }

  /** Each element to the power `other`. An integer has no negative powers. */
  pow<T extends Operand>(other: T): LazyWith<NumberOf<Beside<D, T>>, S, T> {
    return this.derive('pow', [this, other]);
  }

  /** The larger of each pair, or NaN if either is. */
  maximum<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('maximum', [this, other]);
  }

  /** The smaller of each pair, or NaN if either is. */
  minimum<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('minimum', [this, other]);
  }

  /** The angle of the point (`other`, this). */
  atan2<T extends Operand>(other: T): LazyWith<FloatOf<Beside<D, T>>, S, T> {
    return this.derive('atan2', [this, other]);
  }

  /** Each element with the opposite sign. */
  neg(): Lazy<D, S> {
    return this.derive('neg', [this]);
  }

  /** The absolute value, which of a complex value is real. */
  abs(): Lazy<PartOf<D>, S> {
    return this.derive('abs', [this]);
  }

  /** The sign of each element: -1, 0, 1 or NaN. */
  sign(): Lazy<D, S> {
    return this.derive('sign', [this]);
  }

  /** Each element, or 0 where it is negative. */
  relu(): Lazy<D, S> {
    return this.derive('relu', [this]);
  }

  /** Rounds down, and keeps the dtype. */
  floor(): Lazy<D, S> {
    return this.derive('floor', [this]);
  }

  /** Rounds up, and keeps the dtype. */
  ceil(): Lazy<D, S> {
    return this.derive('ceil', [this]);
  }

  /** Rounds to the nearest whole number, or to `decimals` places, with ties to even. */
  round(decimals?: number): Lazy<D, S> {
    if (decimals === undefined || decimals === 0) return this.derive('round', [this]);
    return composite('round', () => roundTo(term(this), decimals));
  }

  /** Rounds towards zero, and keeps the dtype. */
  trunc(): Lazy<D, S> {
    return this.derive('trunc', [this]);
  }

  /** e to the power of each element. */
  exp(): Lazy<FloatOf<D>, S> {
    return this.derive('exp', [this]);
  }

  /** `exp(x) - 1`, accurate near 0. */
  expm1(): Lazy<FloatOf<D>, S> {
    return this.derive('expm1', [this]);
  }

  /** The natural logarithm. */
  log(): Lazy<FloatOf<D>, S> {
    return this.derive('log', [this]);
  }

  /** The logarithm to base 2. */
  log2(): Lazy<FloatOf<D>, S> {
    return this.derive('log2', [this]);
  }

  /** The logarithm to base 10. */
  log10(): Lazy<FloatOf<D>, S> {
    return this.derive('log10', [this]);
  }

  /** `log(1 + x)`, accurate near 0. */
  log1p(): Lazy<FloatOf<D>, S> {
    return this.derive('log1p', [this]);
  }

  /** The square root, correctly rounded. */
  sqrt(): Lazy<FloatOf<D>, S> {
    return this.derive('sqrt', [this]);
  }

  /** The sine of an angle in radians. */
  sin(): Lazy<FloatOf<D>, S> {
    return this.derive('sin', [this]);
  }

  /** The cosine of an angle in radians. */
  cos(): Lazy<FloatOf<D>, S> {
    return this.derive('cos', [this]);
  }

  /** The tangent of an angle in radians. */
  tan(): Lazy<FloatOf<D>, S> {
    return this.derive('tan', [this]);
  }

  /** The inverse sine, from -π/2 to π/2. */
  asin(): Lazy<FloatOf<D>, S> {
    return this.derive('asin', [this]);
  }

  /** The inverse cosine, from 0 to π. */
  acos(): Lazy<FloatOf<D>, S> {
    return this.derive('acos', [this]);
  }

  /** The inverse tangent, from -π/2 to π/2. */
  atan(): Lazy<FloatOf<D>, S> {
    return this.derive('atan', [this]);
  }

  /** The hyperbolic sine. */
  sinh(): Lazy<FloatOf<D>, S> {
    return this.derive('sinh', [this]);
  }

  /** The hyperbolic cosine. */
  cosh(): Lazy<FloatOf<D>, S> {
    return this.derive('cosh', [this]);
  }

  /** The hyperbolic tangent. */
  tanh(): Lazy<FloatOf<D>, S> {
    return this.derive('tanh', [this]);
  }

  /** The error function. */
  erf(): Lazy<FloatOf<D>, S> {
    return this.derive('erf', [this]);
  }

  /** The logistic function, `1 / (1 + exp(-x))`. */
  sigmoid(): Lazy<FloatOf<D>, S> {
    return this.derive('sigmoid', [this]);
  }

  /** Keeps each element within bounds: `maximum(min)`, then `minimum(max)`. */
  clamp<A extends Operand, B extends Operand>(
    min: A,
    max: B,
  ): LazyWith<Beside<Beside<D, A>, B>, S, A | B> {
    return this.derive('clamp', [this, min, max]);
  }

  /** Raises each element below `min` to it. */
  clampMin<T extends Operand>(min: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('clampMin', [this, min]);
  }

  /** Lowers each element above `max` to it. */
  clampMax<T extends Operand>(max: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('clampMax', [this, max]);
  }
}
