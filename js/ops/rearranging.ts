// Layout operations that are composed of the engine's.
import type { DType } from '../base/dtype.js';
import { accessBytes, allocate } from '../engine/tensors.js';
import { Tensor } from '../values/classes.js';
import { Dim } from '../values/dim.js';
import type { SumOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith } from '../values/value-base.js';
import { isList } from './array-operands.js';
import {
  along,
  axesOf,
  axisOf,
  checkRank,
  checkSame,
  counting,
  excess,
  fail,
  flat,
  floorDiv,
  integer,
  iota,
  joined,
  listOf,
  minus,
  plainSize,
  plus,
  regrouped,
  settings,
  shapeText,
  term,
  times,
  type Term,
} from './composite.js';
import { asIndices, type Indices } from './indexing.js';
import { einsum } from './products.js';
import { runnable } from './sets.js';

/** Options of `tril`, `triu` and `diag`. */
export interface BandOptions {
  /** How far above the main diagonal, or below it if negative. The default is 0. */
  k?: number;
}

/** Options of `diagonal` and `trace`. */
export interface DiagonalOptions {
  /** How far above the main diagonal, or below it if negative. The default is 0. */
  offset?: number;
  /** The axis of the rows. The default is 0. */
  axis1?: number;
  /** The axis of the columns. The default is 1. */
  axis2?: number;
}

/** One item, or a list of them. */
type OneOrMore<T> = T | readonly T[];

const bandOf = (options?: BandOptions): number => integer('k', settings(options, { k: 0 }).k);

/** How far above the diagonal `k` each element of a matrix is. */
function heights(x: Term, options?: BandOptions): Term {
  const [columns, rows = columns] = [...checkRank(x, 'the tensor', 1, Infinity).shape].reverse();
  return iota(columns).sub(bandOf(options)).sub(iota(rows).unsqueeze(1));
}

/** Python's `start:stop` on an axis, which is empty where `slice` would refuse it. */
function between(x: Term, axis: number, start: number, stop?: number): Term {
  const size = x.shape[axis];
  if (size instanceof Dim) return along(x, axis, [start, stop ?? null]);
  const [from, to] = [start, stop ?? size].map((at) =>
    at < 0 ? Math.max(at + size, 0) : Math.min(at, size),
  );
  return along(x, axis, [from, Math.max(from, to)]);
}

function rolled(x: Term, shift: number, axis: number): Term {
  const size = x.shape[axis];
  if (size instanceof Dim) return x.take(iota(size, 'i64').sub(shift).mod(size), axis);
  const cut = (size - (shift % size)) % size || 0;
  return joined([along(x, axis, [cut, null]), along(x, axis, [0, cut])], axis);
}

/** The position that each element of the result comes from. */
function repeatedPositions(x: Term, axis: number, counts: Term): Term {
  checkSame(counts.rank < 2 && [1, x.shape[axis]].includes(counts.size), x, counts);
  const each = runnable(counts).broadcast(x.shape[axis]) as Term;
  const numbers = runnable(each.cast('f64')).data() as Float64Array;
  if (!/^[biu]/.test(counts.dtype) || counts.dtype === 'bf16')
    fail(`the counts must be integers, got ${counts.dtype}`, 'UnsupportedDType');
  if (numbers.some((count) => count < 0)) fail('a count is negative');
  const total = numbers.reduce((sum, count) => sum + count, 0);
  if (total >= 2 ** 31) fail(`${total} elements are too many`, 'LimitExceeded');
  const positions = allocate(Tensor, '', [total], 'i32');
  accessBytes('', positions, 4 * total, ({ buffer, byteOffset }) => {
    const places = new Int32Array(buffer, byteOffset, total);
    for (let at = 0, end = 0; at < numbers.length; at++) {
      // A call of `fill` costs as much as storing some dozens.
      if (numbers[at] > 32) places.fill(at, end, (end += numbers[at]));
      else for (let left = numbers[at]; left > 0; left--) places[end++] = at;
    }
  });
  return term(positions);
}

export abstract class RearrangingMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /** Moves one axis, or several, to new places. The others keep their order. */
  moveAxis(source: OneOrMore<number>, destination: OneOrMore<number>): Lazy<D, S> {
    const x = term(this);
    const [from, to] = [source, destination].map((axes) => axesOf(x, listOf(axes)));
    if (from.length !== to.length) fail(`${from.length} axes cannot go to ${to.length} places`);
    const rest = counting(x.rank).filter((axis) => !from.includes(axis));
    const order = counting(x.rank).map((axis) => from[to.indexOf(axis)] ?? rest.shift());
    return x.transpose(order) as never;
  }

  /** Exchanges two axes. `swapAxes(-1, -2)` transposes each matrix of a batch. */
  swapAxes(first: number, second: number): Lazy<D, S> {
    const x = term(this);
    const [a, b] = [axisOf(x, first), axisOf(x, second)];
    const order = counting(x.rank).map((axis) => (axis === a ? b : axis === b ? a : axis));
    return x.transpose(order) as never;
  }

  /** Shifts elements towards the end, from which they come round. With no axis, in row-major order. */
  roll(shift: OneOrMore<number>, axis?: OneOrMore<number> | null): Lazy<D, S> {
    let x: Term = term(this).slice();
    if (axis === undefined || axis === null)
      return flat(x).roll(shift, 0).reshape(x.shape) as never;
    const lists = [listOf(shift), listOf(axis)];
    const count = lists.find((list) => list.length !== 1)?.length ?? 1;
    for (const list of lists)
      if (![1, count].includes(list.length)) fail(`${count} shifts do not match the axes`);
    for (const at of counting(count)) {
      const [by, around] = lists.map((list) => list[at % list.length]);
      x = rolled(x, integer('the shift', by), axisOf(x, around));
    }
    return x as never;
  }

  /**
   * Repeats each element in place along an axis, or with none, in the flattened value. A count for
   * each element decides the shape, so those are computed at once.
   */
  repeat<T extends Indices>(counts: T, axis?: number | null): LazyWith<D, S, T> {
    const x = axis === undefined || axis === null ? flat(this) : term(this);
    const at = axisOf(x, axis ?? 0);
    if (isList(counts) || counts instanceof ValueBase)
      return x.take(repeatedPositions(x, at, term(asIndices('', counts))), at) as never;
    const count = counts instanceof Dim ? counts : integer('the count', counts, 0);
    const spread = x.unsqueeze(at + 1);
    const copies = spread.broadcast(spread.shape.with(at + 1, count));
    return regrouped(copies, at, 2, times(x.shape[at], count)) as never;
  }

  /** Cuts an axis, by default the first, into a number of equal parts or at a list of positions. */
  split(sections: OneOrMore<number>, axis?: number): Lazy<D, S>[] {
    const x = term(this);
    const at = axisOf(x, axis ?? 0);
    const size = x.shape[at];
    if (!isList(sections)) {
      const length = floorDiv(size, integer('the count', sections, 1));
      if (typeof size === 'number' && size % sections > 0)
        fail(`axis ${at} of ${shapeText(x)} is not ${sections} equal parts`);
      return regrouped(x, at, 1, sections, length).unstack(at) as never;
    }
    const cuts = Array.from(sections as number[], (cut) => integer('a position', cut));
    return [0, ...cuts].map((start, part) => between(x, at, start, cuts[part])) as never;
  }

  /** The slices along an axis, by default the first. It undoes `stack`. */
  unstack(axis?: number): Lazy<D, S>[] {
    const x = term(this);
    const at = axisOf(x, axis ?? 0);
    return counting(plainSize(x, at)).map((index) => along(x, at, index)) as never;
  }

  /** Each matrix in the last two axes, with zeros above its diagonal. */
  tril(options?: BandOptions): Lazy<D, S> {
    const x = term(this);
    return heights(x, options).greater(0).where(false, x) as never;
  }

  /** Each matrix in the last two axes, with zeros below its diagonal. */
  triu(options?: BandOptions): Lazy<D, S> {
    const x = term(this);
    return heights(x, options).less(0).where(false, x) as never;
  }

  /** Of a vector, the matrix with that diagonal. Of a matrix, its diagonal. */
  diag(options?: BandOptions): Lazy<D, S> {
    const x = checkRank(term(this), 'the tensor', 1, 2);
    const offset = bandOf(options);
    if (x.rank === 2) return x.diagonal({ offset }) as never;
    // In row-major order, a whole row of zeros follows each element.
    const side = plus(x.size, Math.abs(offset));
    const spread = flat(
      x.unsqueeze(1).pad([
        [0, 0],
        [0, side],
      ]),
    );
    const before = offset < 0 ? times(side, -offset) : offset;
    const shifted = offset === 0 ? spread : spread.pad([before, times(side, Math.abs(offset))]);
    return shifted.slice([0, times(side, side)]).reshape([side, side]) as never;
  }

  /** The diagonal of two axes, on a new last axis. */
  diagonal(options?: DiagonalOptions): Lazy<D, S> {
    const { offset, axis1, axis2 } = settings(options, { offset: 0, axis1: 0, axis2: 1 });
    const whole = term(this).moveAxis([axis1, axis2], [-2, -1]);
    const x = between(
      whole,
      whole.rank - (integer('offset', offset) < 0 ? 2 : 1),
      Math.abs(offset),
    );
    const [rows, columns] = x.shape.slice(-2);
    const length = minus(rows, excess(rows, columns));
    const square = x.slice('...', [0, length], [0, length]);
    return einsum('...ii->...i', square) as never;
  }

  /** The sum of `diagonal`. */
  trace<E extends DType = SumOf<D>>(
    options?: DiagonalOptions & { dtype?: E },
  ): Lazy<NoInfer<E>, S> {
    const { dtype, ...place } = settings(options, {
      offset: 0,
      axis1: 0,
      axis2: 1,
      dtype: undefined,
    });
    return term(this).diagonal(place).sum(-1, { dtype }) as never;
  }
}
