// Functions that make values from other values, or from a formula.
import type { DType } from '../base/dtype.js';
import { refuseSurplus } from '../base/surplus.js';
import type { Size } from '../values/dim.js';
import type { DTypeOf, HasSlot } from '../values/result-types.js';
import type { Lazy, Numbers, Operand, Shape } from '../values/value-base.js';
import { Value } from '../values/classes.js';
import { operandBeside } from './array-operands.js';
import {
  as,
  check,
  checkSame,
  choice,
  composite,
  fail,
  filled,
  flat,
  iota,
  minus,
  settings,
  term,
  type Term,
} from './composite.js';
import { linspace, type DTypeOption, type LinspaceOptions, type Made } from './creation.js';

/** Options of `logspace`. */
export interface LogspaceOptions<D extends DType> extends LinspaceOptions<D> {
  /** The default is 10. */
  base?: number;
}

type Each<T extends readonly unknown[]> = {
  -readonly [K in keyof T]: Lazy<DTypeOf<T[K]>, HasSlot<T>>;
};

/** A top-level `composite`, whose caller takes `most` arguments. */
function call(operation: string, given: IArguments, most: number, make: () => unknown): never {
  refuseSurplus(operation, given, most);
  return composite(operation, make);
}

function like(operand: unknown, value: unknown, options?: DTypeOption<DType>): Term {
  const x = term(operand);
  const { dtype = x.dtype } = settings(options, { dtype: undefined });
  return filled(x.shape, operandBeside('', value, dtype), dtype);
}

function termsOf(list: unknown): Term[] {
  check(Array.isArray(list), 'the list', 'an array', list);
  return list.map((each) => term(each));
}

const commonShape = (shapes: readonly unknown[]): Shape =>
  shapes.reduce((all: Term, shape) => all.add(filled(shape, 0)), filled([], 0)).shape;

/** Zeros with the shape and dtype of `x`, which is not computed. */
export function zerosLike<T extends Operand, D extends DType = DTypeOf<T>>(
  x: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  return call('zerosLike', arguments, 2, () => like(x, 0, options));
}

/** Ones with the shape and dtype of `x`, which is not computed. */
export function onesLike<T extends Operand, D extends DType = DTypeOf<T>>(
  x: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  return call('onesLike', arguments, 2, () => like(x, 1, options));
}

/** `value` everywhere, with the shape and dtype of `x`, which is not computed. */
export function fullLike<T extends Operand, V extends Operand, D extends DType = DTypeOf<T>>(
  x: T,
  value: V,
  options?: DTypeOption<D>,
): Made<D, T | V> {
  return call('fullLike', arguments, 3, () => like(x, value, options));
}

/** `base` to the power of each value of `linspace`. */
export function logspace<T extends Size, D extends DType = 'f64'>(
  start: number,
  stop: number,
  count: T,
  options?: LogspaceOptions<D>,
): Made<D, T> {
  return call('logspace', arguments, 4, () => {
    const { base, endpoint, dtype } = settings(options, { base: 10, endpoint: true, dtype: 'f64' });
    return as(term(base).pow(linspace(start, stop, count, { endpoint })), dtype);
  });
}

/** `count` values from `start` to `stop`, each the same multiple of the one before. */
export function geomspace<T extends Size, D extends DType = 'f64'>(
  start: number,
  stop: number,
  count: T,
  options?: LinspaceOptions<D>,
): Made<D, T> {
  return call('geomspace', arguments, 4, () => {
    const { endpoint, dtype } = settings(options, { endpoint: true, dtype: 'f64' });
    const sign = typeof start === 'number' && typeof stop === 'number' ? Math.sign(start) : 0;
    if (!(sign && sign * stop > 0)) fail('start and stop must be numbers of one sign, and not 0');
    const [from, to] = [start, stop].map((end) => Math.log10(sign * end));
    const inner = term(logspace(from, to, count, { endpoint })).mul(sign);
    const place = iota(count);
    const rest = endpoint ? place.equal(minus(count, 1)).where(stop, inner) : inner;
    return as(place.where(rest, start), dtype);
  });
}

/** A sum of cosines, which peaks in the middle. */
function window(count: Size, weights: number[], options?: DTypeOption<DType>): Term {
  const { dtype } = settings(options, { dtype: 'f64' });
  const intervals = filled([], count).sub(1);
  const angles = iota(count, 'f64').mul(2).sub(intervals).mul(Math.PI).div(intervals.maximum(1));
  const [level, ...waves] = weights;
  const add = (sum: Term, weight: number, at: number): Term =>
    sum.add(
      angles
        .mul(at + 1)
        .cos()
        .mul(weight),
    );
  return as(waves.reduce(add, term(level)), dtype);
}

/** The symmetric Hann window. */
export function hanning<T extends Size, D extends DType = 'f64'>(
  count: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  return call('hanning', arguments, 2, () => window(count, [0.5, 0.5], options));
}

/** The symmetric Hamming window. */
export function hamming<T extends Size, D extends DType = 'f64'>(
  count: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  return call('hamming', arguments, 2, () => window(count, [0.54, 0.46], options));
}

/** The symmetric Blackman window. */
export function blackman<T extends Size, D extends DType = 'f64'>(
  count: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  return call('blackman', arguments, 2, () => window(count, [0.42, 0.5, 0.08], options));
}

/**
 * Each vector, repeated over a grid with an axis for each. With `'xy'`, the default, the first runs
 * along the columns and the second down the rows. With `'ij'`, the axes are in the list's order.
 */
export function meshgrid<const T extends readonly Numbers[]>(
  vectors: T,
  options?: { indexing?: 'xy' | 'ij' },
): Each<T> {
  return call('meshgrid', arguments, 2, () => {
    const { indexing } = settings(options, { indexing: 'xy' });
    const swaps = choice('indexing', indexing, ['ij', 'xy']) === 1;
    const lines = termsOf(vectors).map((x, axis, all) =>
      flat(x).reshape(all.map((_, at) => (at === axis ? x.size : 1))),
    );
    return broadcastAll(lines).map((x) => (swaps && x.rank > 1 ? x.swapAxes(0, 1) : x));
  });
}

/** The shape that values of these shapes broadcast to. */
export function broadcastShapes<T extends readonly (Shape | Size)[]>(
  ...shapes: T
): HasSlot<T> extends true ? Shape : readonly number[] {
  return composite('broadcastShapes', () => commonShape(shapes));
}

/** Each value, broadcast to the shape that they have together. */
export function broadcastAll<const T extends readonly Operand[]>(values: T): Each<T> {
  return call('broadcastAll', arguments, 1, () => {
    const all = termsOf(values);
    const shape = commonShape(all.map((x) => x.shape));
    return all.map((x) => x.broadcast(shape));
  });
}

/** The positions that sort by the last key, then by the one before it, and so on, along an axis. */
export function lexsort<T extends readonly Numbers[] | Value>(
  keys: T,
  axis?: number,
): Lazy<'i32', HasSlot<T>> {
  return call('lexsort', arguments, 2, () => {
    const [first, ...rest] = keys instanceof Value ? term(keys).unstack() : termsOf(keys);
    check(first !== undefined, 'the keys', 'one or more', keys);
    return rest.reduce((order: Term, key) => {
      checkSame(key.shape.join() === first.shape.join(), first, key);
      return order.takeAlong(key.takeAlong(order, axis ?? -1).argsort(axis), axis ?? -1);
    }, first.argsort(axis));
  });
}
