// Comparisons, logic, bit operations and casts. Operands broadcast.
import type { DType } from '../dtype.js';
import type { Beside, Common, NumberOf } from '../inference.js';
import { ArithmeticOperations } from './arithmetic.js';
import type { Lazy, LazyWith, Operand } from './base.js';

export abstract class LogicOperations<
  D extends DType,
  S extends boolean,
> extends ArithmeticOperations<D, S> {
  equal<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('equal', [this, other]);
  }

  notEqual<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('notEqual', [this, other]);
  }

  greater<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('greater', [this, other]);
  }

  greaterEqual<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('greaterEqual', [this, other]);
  }

  less<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('less', [this, other]);
  }

  lessEqual<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('lessEqual', [this, other]);
  }

  isNaN(): Lazy<'bool', S> {
    return this.derive('isNaN', [this]);
  }

  isFinite(): Lazy<'bool', S> {
    return this.derive('isFinite', [this]);
  }

  /** Logical for `bool`, and bitwise for integers, as are `or`, `xor` and `not`. */
  and<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('and', [this, other]);
  }

  or<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('or', [this, other]);
  }

  xor<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('xor', [this, other]);
  }

  not(): Lazy<D, S> {
    return this.derive('not', [this]);
  }

  /** A count that is negative, or as large as the width, gives 0. */
  shiftLeft<T extends Operand>(other: T): LazyWith<NumberOf<Beside<D, T>>, S, T> {
    return this.derive('shiftLeft', [this, other]);
  }

  /** Keeps the sign of a signed integer. */
  shiftRight<T extends Operand>(other: T): LazyWith<NumberOf<Beside<D, T>>, S, T> {
    return this.derive('shiftRight', [this, other]);
  }

  /** `ifTrue` where this is true or non-zero, and `ifFalse` elsewhere. */
  where<A extends Operand, B extends Operand>(
    ifTrue: A,
    ifFalse: B,
  ): LazyWith<Common<A, B>, S, A | B> {
    return this.derive('where', [this, ifTrue, ifFalse]);
  }

  /** Integers wrap. Floats become integers by truncating and saturating, with NaN as 0. */
  cast<E extends DType>(dtype: E): Lazy<E, S> {
    return this.derive('cast', [this, dtype]);
  }

  /** The same bytes as another dtype. Between widths, the last axis changes size. */
  bitcast<E extends DType>(dtype: E): Lazy<E, S> {
    return this.derive('bitcast', [this, dtype]);
  }
}
