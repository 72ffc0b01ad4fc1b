// Operations along one axis, which defaults to the last: scans, softmax, sorts and top-k.
import { checkOptions } from '../base/arguments.js';
import type { Size } from '../values/dim.js';
import type { DType } from '../base/dtype.js';
import type { FloatOf, Or, ProductOf, SumOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith } from '../values/value-base.js';
import type { WithIndices } from './reductions.js';

/** Options of a sort. */
export interface SortOptions {
  /** Puts the largest first. The default is `false`. */
  descending?: boolean;
}

const descendingOf = (operation: string, options?: SortOptions): unknown =>
  checkOptions(operation, options, ['descending']).descending;

export abstract class OrderingMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The running sum along an axis, by default the last. */
  cumsum(axis?: number): Lazy<SumOf<D>, S> {
    return this.derive('cumsum', [this, axis]);
  }

  /** The running product along an axis, by default the last. */
  cumprod(axis?: number): Lazy<ProductOf<D>, S> {
    return this.derive('cumprod', [this, axis]);
  }

  /** The running maximum along an axis, by default the last. */
  cummax(axis?: number): Lazy<D, S> {
    return this.derive('cummax', [this, axis]);
  }

  /** The running minimum along an axis, by default the last. */
  cummin(axis?: number): Lazy<D, S> {
    return this.derive('cummin', [this, axis]);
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
  topk<T extends Size>(k: T, axis?: number): LazyWith<D, S, T> {
    return this.derive('topk', [this, k, axis]);
  }

  /** The positions that `topk` takes its values from. */
  argtopk<T extends Size>(k: T, axis?: number): LazyWith<'i32', S, T> {
    return this.derive('argtopk', [this, k, axis]);
  }

  /** `[topk, argtopk]`, from one selection. */
  topkWithIndices<T extends Size>(k: T, axis?: number): WithIndices<D, Or<S, T>> {
    return this.derivePair('topkWithIndices', [this, k, axis]);
  }
}
