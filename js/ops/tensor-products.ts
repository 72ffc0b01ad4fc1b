// Products that are composed of `mul` and `matmul`.
import type { DType } from '../base/dtype.js';
import type { Size } from '../values/dim.js';
import type { WithFactor } from '../values/result-types.js';
import { ValueBase, type LazyWith, type Numbers } from '../values/value-base.js';
import {
  as,
  axesOf,
  check,
  checkSame,
  counting,
  fail,
  flat,
  integer,
  isInexact,
  lanesOf,
  listOf,
  shapeText,
  stacked,
  term,
  times,
  type Term,
} from './composite.js';

/** How many of the last and first axes to sum over, or the axes of each operand. */
export type TensordotAxes =
  number | readonly [number | readonly number[], number | readonly number[]];

/** Runs `combine` on vectors that lie along the last axis. Narrow floats are rounded once. */
function ofVectors(
  first: unknown,
  second: unknown,
  axis: number,
  combine: (a: Term, b: Term) => Term,
): Term {
  const given = [term(first), term(second, term(first))];
  const [a, b] = given.map((x) => x.moveAxis([axis], -1));
  checkSame(a.shape.at(-1) === b.shape.at(-1), given[0], given[1]);
  const { dtype } = a.mul(b);
  return as(combine(isInexact(a) ? as(a, lanesOf(a.dtype)) : a, b), dtype);
}

export abstract class TensorProductMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /** The matrix of the products of each element with each of `other`. Both are flattened. */
  outer<T extends Numbers>(other: T): LazyWith<WithFactor<D, T>, S, T> {
    const x = flat(this);
    return x.unsqueeze(1).mul(flat(term(other, x))) as never;
  }

  /** Sums products over pairs of axes: by default, the last 2 of this and the first 2 of `other`. */
  tensordot<T extends Numbers>(other: T, axes?: TensordotAxes): LazyWith<WithFactor<D, T>, S, T> {
    const a = term(this);
    const b = term(other, a);
    axes ??= 2;
    if (typeof axes !== 'object') {
      const leading = counting(Math.min(integer('the count of axes', axes, 0), a.rank + 1));
      axes = [leading.map((axis) => axis - leading.length), leading];
    }
    check(axes.length === 2, 'the axes', 'a count or a pair', axes);
    const [left, right] = [a, b].map((x, which) => {
      const summed = axesOf(x, listOf(axes[which]));
      const moved = x.moveAxis(summed, counting(summed.length));
      const [inner, outer] = [
        moved.shape.slice(0, summed.length),
        moved.shape.slice(summed.length),
      ];
      return { inner, outer, matrix: moved.reshape([inner, outer].map((s) => s.reduce(times, 1))) };
    });
    checkSame(left.inner.join() === right.inner.join(), a, b);
    const product = left.matrix.transpose().matmul(right.matrix);
    return product.reshape([...left.outer, ...right.outer]) as never;
  }

  /**
   * The dot products of vectors along an axis, by default the last. The other axes broadcast. It
   * conjugates this, if it is complex.
   */
  vecdot<T extends Numbers>(other: T, axis?: number): LazyWith<WithFactor<D, T>, S, T> {
    return ofVectors(this, other, axis ?? -1, (a, b) => a.conj().mul(b).sum(-1)) as never;
  }

  /** The cross products of vectors of 3 along an axis, by default the last. */
  cross<T extends Numbers>(other: T, axis?: number): LazyWith<WithFactor<D, T>, S, T> {
    return ofVectors(this, other, axis ?? -1, (a, b) => {
      if (a.shape.at(-1) !== 3) fail(`needs vectors of 3, got shape ${shapeText(term(this))}`);
      const [u, v] = [a.unstack(-1), b.unstack(-1)];
      const part = (i: number, j: number): Term => u[i].mul(v[j]).sub(u[j].mul(v[i]));
      return stacked([part(1, 2), part(2, 0), part(0, 1)], axis ?? -1);
    }) as never;
  }

  /** The Kronecker product: each element becomes its multiple of `other`. */
  kron<T extends Numbers>(other: T): LazyWith<WithFactor<D, T>, S, T> {
    const a = term(this);
    const b = term(other, a);
    const rank = Math.max(a.rank, b.rank);
    const [blocks, within] = [a, b].map((x) =>
      counting(rank).map((axis): Size => x.shape[axis - rank + x.rank] ?? 1),
    );
    return a
      .reshape(blocks.flatMap((size) => [size, 1]))
      .mul(b.reshape(within.flatMap((size) => [1, size])))
      .reshape(blocks.map((size, axis) => times(size, within[axis]))) as never;
  }
}
