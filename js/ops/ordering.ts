// Operations along one axis, which defaults to the last: scans, softmax, sorts and top-k.
import { checkOptions } from '../base/arguments.js';
import type { Size } from '../values/dim.js';
import type { DType } from '../base/dtype.js';
import type { FloatOf, Or, ProductOf, SumOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith } from '../values/value-base.js';
import { as, axisOf, composite, filled, joined, settings, term } from './composite.js';
import type { WithIndices } from './reductions.js';

/** Options of a sort. */
export interface SortOptions {
  /** Puts the largest first. The default is `false`. */
  descending?: boolean;
}

/** Options of a running total or extreme. */
export interface ScanOptions {
  /** Runs from the end of the axis. The default is `false`. */
  reverse?: boolean;
}

/** Options of `cumsum` and `cumprod`. */
export interface RunningTotalOptions<E> extends ScanOptions {
  /** Starts with the total of no elements, so the axis grows by 1. The default is `false`. */
  includeInitial?: boolean;
  /** The elements are cast to this, and the result has it. */
  dtype?: E;
}

/** Options of top-k. */
export interface TopOptions {
  /** Takes the first `k` of the ascending sort. The default is `false`. */
  smallest?: boolean;
}

/** `initial` is the total of no elements. Extremes have none. */
function scan(
  operation: string,
  source: ValueBase<DType, boolean>,
  axis?: number,
  options?: RunningTotalOptions<DType>,
  initial?: number,
): never {
  if (options === undefined) return source.derive(operation, [source, axis]);
  return composite(operation, () => {
    const ofTotals = initial === undefined ? {} : { includeInitial: false, dtype: undefined };
    const { reverse, includeInitial, dtype } = settings(options, { reverse: false, ...ofTotals });
    const x = as(term(source), dtype ?? source.dtype);
    const at = axisOf(x, axis ?? -1);
    let y = term(scan(operation, reverse ? x.flip(at) : x, at));
    if (includeInitial) y = joined([filled(y.shape.with(at, 1), initial, y.dtype), y], at);
    return (reverse ? y.flip(at) : y).cast(dtype ?? y.dtype);
  });
}

const smallestOf = (operation: string, options?: TopOptions): unknown =>
  checkOptions(operation, options, ['smallest']).smallest;

const descendingOf = (operation: string, options?: SortOptions): unknown =>
  checkOptions(operation, options, ['descending']).descending;

export abstract class OrderingMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The running sum along an axis, by default the last. */
  cumsum<E extends DType = SumOf<D>>(
    axis?: number,
    options?: RunningTotalOptions<E>,
  ): Lazy<NoInfer<E>, S> {
    return scan('cumsum', this, axis, options, 0);
  }

  /** The running product along an axis, by default the last. */
  cumprod<E extends DType = ProductOf<D>>(
    axis?: number,
    options?: RunningTotalOptions<E>,
  ): Lazy<NoInfer<E>, S> {
    return scan('cumprod', this, axis, options, 1);
  }

  /** The running maximum along an axis, by default the last. */
  cummax(axis?: number, options?: ScanOptions): Lazy<D, S> {
    return scan('cummax', this, axis, options);
  }

  /** The running minimum along an axis, by default the last. */
  cummin(axis?: number, options?: ScanOptions): Lazy<D, S> {
    return scan('cummin', this, axis, options);
  }

  /** The exponentials divided by their sum along an axis, by default the last, without overflow. */
  softmax(axis?: number): Lazy<FloatOf<D>, S> {
    return this.derive('softmax', [this, axis]);
  }

  /** The logarithm of `softmax`, without underflow. */
  logSoftmax(axis?: number): Lazy<FloatOf<D>, S> {
    return this.derive('logSoftmax', [this, axis]);
  }

  /** Sorts stably along an axis, by default the last. NaN is the largest value, and -0 ties with 0. */
  sort(axis?: number, options?: SortOptions): Lazy<D, S> {
    return this.derive('sort', [this, axis, descendingOf('sort', options)]);
  }

  /** The positions that `sort` takes its values from. */
  argsort(axis?: number, options?: SortOptions): Lazy<'i32', S> {
    return this.derive('argsort', [this, axis, descendingOf('argsort', options)]);
  }

  /** `[sort, argsort]`, from one sort. */
  sortWithIndices(axis?: number, options?: SortOptions): WithIndices<D, S> {
    return this.derivePair('sortWithIndices', [
      this,
      axis,
      descendingOf('sortWithIndices', options),
    ]);
  }

  /** The first `k` of the descending sort. */
  topk<T extends Size>(k: T, axis?: number, options?: TopOptions): LazyWith<D, S, T> {
    return this.derive('topk', [this, k, axis, smallestOf('topk', options)]);
  }

  /** The positions that `topk` takes its values from. */
  argtopk<T extends Size>(k: T, axis?: number, options?: TopOptions): LazyWith<'i32', S, T> {
    return this.derive('argtopk', [this, k, axis, smallestOf('argtopk', options)]);
  }

  /** `[topk, argtopk]`, from one selection. */
  topkWithIndices<T extends Size>(
    k: T,
    axis?: number,
    options?: TopOptions,
  ): WithIndices<D, Or<S, T>> {
    return this.derivePair('topkWithIndices', [
      this,
      k,
      axis,
      smallestOf('topkWithIndices', options),
    ]);
  }
}
