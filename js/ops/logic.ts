// Comparisons, logic, bit operations and casts. Operands broadcast.
import type { DType } from '../base/dtype.js';
import type { Beside, Common, NumberOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith, type Operand } from '../values/value-base.js';

export abstract class LogicMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** Whether each element equals `other`. NaN equals nothing. */
  equal<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('equal', [this, other]);
  }

  /** Whether each element differs from `other`. NaN differs from everything. */
  notEqual<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('notEqual', [this, other]);
  }

  /** Whether each element is greater than `other`. */
  greater<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('greater', [this, other]);
  }

  /** Whether each element is at least `other`. */
  greaterEqual<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('greaterEqual', [this, other]);
  }

  /** Whether each element is less than `other`. */
  less<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('less', [this, other]);
  }

  /** Whether each element is at most `other`. */
  lessEqual<T extends Operand>(other: T): LazyWith<'bool', S, T> {
    return this.derive('lessEqual', [this, other]);
  }

  /** Whether each element is NaN. */
  isNaN(): Lazy<'bool', S> {
    return this.derive('isNaN', [this]);
  }

  /** Whether each element is neither infinite nor NaN. */
  isFinite(): Lazy<'bool', S> {
    return this.derive('isFinite', [this]);
  }

  /** Logical AND for `bool`, and bitwise for integers. */
  and<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('and', [this, other]);
  }

  /** Logical OR for `bool`, and bitwise for integers. */
  or<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('or', [this, other]);
  }

  /** Exclusive OR: logical for `bool`, and bitwise for integers. */
  xor<T extends Operand>(other: T): LazyWith<Beside<D, T>, S, T> {
    return this.derive('xor', [this, other]);
  }

  /** Logical NOT for `bool`, and bitwise for integers. */
  not(): Lazy<D, S> {
    return this.derive('not', [this]);
  }

  /** Shifts the bits left. A count that is negative, or as large as the width, gives 0. */
  shiftLeft<T extends Operand>(other: T): LazyWith<NumberOf<Beside<D, T>>, S, T> {
    return this.derive('shiftLeft', [this, other]);
  }

  /** Shifts the bits right, keeping the sign of a signed integer. */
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

  /** Converts to another dtype. Integers wrap; floats truncate and saturate, with NaN as 0. */
  cast<E extends DType>(dtype: E): Lazy<E, S> {
    return this.derive('cast', [this, dtype]);
  }

  /** The same bytes as another dtype. Between widths, the last axis changes size. */
  bitcast<E extends DType>(dtype: E): Lazy<E, S> {
    return this.derive('bitcast', [this, dtype]);
  }
}
