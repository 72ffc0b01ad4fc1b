// Membership and counts, and what of that kind must run at once.
import type { DType } from '../base/dtype.js';
import { materializeAll, Runnable, standIn, type Tensor } from '../values/classes.js';
import { ValueBase, type Lazy, type LazyWith, type Operand } from '../values/value-base.js';
import { asOperandBeside } from './array-operands.js';
import { fail, filled, flat, settings, term, type Term } from './composite.js';
import type { CloseOptions } from './elementwise.js';
import type { Axes } from './layout.js';
import type { ReduceOptions } from './reductions.js';

/** What `uniqueAll` gives. */
export interface UniqueAll<D extends DType> {
  /** The distinct elements, in ascending order. Each NaN is distinct. */
  values: Tensor<D>;
  /** The row-major position at which each first occurs. */
  indices: Tensor<'i32'>;
  /** For each element, its place among `values`. It has the tensor's shape. */
  inverse: Tensor<'i32'>;
  /** How often each occurs. */
  counts: Tensor<'i32'>;
}

export function runnable(x: unknown): Runnable {
  if (x instanceof Runnable) return x as Runnable;
  return fail(
    'needs values at once, and a slot has none, as in a skeleton or a compiled function; return the tensor, and read it outside',
  );
}

/** `searchSorted`, for a vector that is known to ascend. */
export const placesIn = (sorted: Term, values: Term, afterEquals: boolean): Term =>
  sorted.derive('searchSorted', [sorted, values, afterEquals]);

const EACH_ELEMENT = {
  updateWindowDims: [],
  insertedWindowDims: [0],
  scatterDimsToOperandDims: [0],
  indexVectorDim: 1,
};

export abstract class SetMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** Whether each element is among `values`, or with `invert`, is not. NaN never is. */
  isIn<T extends Operand>(values: T, options?: { invert?: boolean }): LazyWith<'bool', S, T> {
    const { invert } = settings(options, { invert: false });
    const x = term(this);
    const listed = typeof values === 'object' ? values : [values];
    const sorted = flat(term(asOperandBeside('', listed, x.dtype))).sort();
    const places = placesIn(sorted, x, false);
    const isIn = sorted.pad([0, 1]).take(places).equal(x).and(places.less(sorted.size));
    return (invert ? isIn.not() : isIn) as never;
  }

  /** How many elements are not zero, over some axes or all. */
  countNonzero(axis?: Axes, options?: ReduceOptions): Lazy<'i32', S> {
    const how = settings(options, { keepDims: false });
    return term(this).cast('bool').sum(axis, how) as never;
  }
}

export abstract class ImmediateSetMethods<D extends DType> extends ValueBase<D, false> {
  /** The distinct elements, with where and how often they occur. It runs at once. */
  uniqueAll(): UniqueAll<D> {
    const x = runnable(this);
    const [sorted, order] = materializeAll(flat(x).sortWithIndices().map(runnable));
    const isNew = filled(x.size, true, 'bool').withSlice(
      ['1:'],
      sorted.slice('1:').notEqual(sorted.slice(':-1')),
    );
    const starts = runnable(isNew).nonzero().squeeze(1);
    const [indices, inverse, counts] = materializeAll(
      [
        order.take(starts),
        order.scatter(order, isNew.cumsum().sub(1), EACH_ELEMENT).reshape(x.shape),
        starts.diff(0, { append: x.size }),
      ].map(runnable),
    );
    return { values: standIn(sorted.take(starts), x), indices, inverse, counts } as never;
  }

  /** Whether every element `isClose` to `other`. It runs at once. */
  allClose(other: Operand, options?: CloseOptions): boolean {
    return runnable(term(this).isClose(other, options).all()).item() as boolean;
  }
}
