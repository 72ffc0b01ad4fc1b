// Elementwise arithmetic and float functions. Operands broadcast.
import type { DType } from '../dtype.js';
import type { Beside, FloatOf, NumberOf } from '../inference.js';
import type { Lazy, LazyWith, Operand } from './base.js';
import { LayoutOperations } from './layout.js';

export abstract class ArithmeticOperations<
  D extends DType,
  S extends boolean,
> extends LayoutOperations<D, S> {
  add<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('add', [this, other]);
  }

  sub<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('sub', [this, other]);
  }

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

  /** An integer has no negative powers. */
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

  neg(): Lazy<D, S> {
    return this.derive('neg', [this]);
  }

  abs(): Lazy<D, S> {
    return this.derive('abs', [this]);
  }

  /** -1, 0, 1 or NaN. */
  sign(): Lazy<D, S> {
    return this.derive('sign', [this]);
  }

  /** `maximum(0)`. */
  relu(): Lazy<D, S> {
    return this.derive('relu', [this]);
  }

  floor(): Lazy<D, S> {
    return this.derive('floor', [this]);
  }

  ceil(): Lazy<D, S> {
    return this.derive('ceil', [this]);
  }

  /** To the nearest whole number, with ties to even. */
  round(): Lazy<D, S> {
    return this.derive('round', [this]);
  }

  trunc(): Lazy<D, S> {
    return this.derive('trunc', [this]);
  }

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

  log2(): Lazy<FloatOf<D>, S> {
    return this.derive('log2', [this]);
  }

  log10(): Lazy<FloatOf<D>, S> {
    return this.derive('log10', [this]);
  }

  /** `log(1 + x)`, accurate near 0. */
  log1p(): Lazy<FloatOf<D>, S> {
    return this.derive('log1p', [this]);
  }

  sqrt(): Lazy<FloatOf<D>, S> {
    return this.derive('sqrt', [this]);
  }

  sin(): Lazy<FloatOf<D>, S> {
    return this.derive('sin', [this]);
  }

  cos(): Lazy<FloatOf<D>, S> {
    return this.derive('cos', [this]);
  }

  tan(): Lazy<FloatOf<D>, S> {
    return this.derive('tan', [this]);
  }

  asin(): Lazy<FloatOf<D>, S> {
    return this.derive('asin', [this]);
  }

  acos(): Lazy<FloatOf<D>, S> {
    return this.derive('acos', [this]);
  }

  atan(): Lazy<FloatOf<D>, S> {
    return this.derive('atan', [this]);
  }

  sinh(): Lazy<FloatOf<D>, S> {
    return this.derive('sinh', [this]);
  }

  cosh(): Lazy<FloatOf<D>, S> {
    return this.derive('cosh', [this]);
  }

  tanh(): Lazy<FloatOf<D>, S> {
    return this.derive('tanh', [this]);
  }

  /** The error function. */
  erf(): Lazy<FloatOf<D>, S> {
    return this.derive('erf', [this]);
  }

  /** `1 / (1 + exp(-x))`. */
  sigmoid(): Lazy<FloatOf<D>, S> {
    return this.derive('sigmoid', [this]);
  }

  /** `maximum(min)`, then `minimum(max)`. */
  clamp<A extends Operand, B extends Operand>(
    min: A,
    max: B,
  ): LazyWith<Beside<Beside<D, A>, B>, S, A | B> {
    return this.derive('clamp', [this, min, max]);
  }

  clampMin<T extends Operand>(min: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('clampMin', [this, min]);
  }

  clampMax<T extends Operand>(max: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('clampMax', [this, max]);
  }
}
