// Quantiles, sums that skip NaN, sorted search and counts.
import { checkOptions, invalid } from '../base/arguments.js';
import { Dim, type Size } from '../values/dim.js';
import type { DType } from '../base/dtype.js';
import { NodeReference } from '../engine/references.js';
import { OpError } from '../base/errors.js';
import type { FloatOf, SumOf } from '../values/result-types.js';
import { scope } from '../values/scope.js';
import {
  ValueBase,
  type Lazy,
  type LazyWith,
  type Numbers,
  type Operand,
} from '../values/value-base.js';
import type { Runnable } from '../values/classes.js';
import type { Axes } from './layout.js';
import { asOperand, asOperandBeside, isList } from './array-operands.js';
import { composite, term } from './composite.js';
import type { Indices } from './indexing.js';
import type { ReduceOptions } from './reductions.js';

/** The least and the greatest value. */
export type Interval = readonly [low: number, high: number];

/** The options of `searchSorted`. */
export interface SearchOptions<I = Indices> {
  /** The positions that put the vector in ascending order, if it is not. */
  sorter?: I;
  /** Whether a value goes before its equals, which is the default, or after them. */
  side?: 'left' | 'right';
}

/** The options of `bincount` and `histogram`. */
export interface CountOptions<W> {
  /** What each element adds to its bin, in place of 1. The result is then `f64`. */
  weights?: W;
}

/** The options of `histogram`. */
export interface HistogramOptions<W> extends CountOptions<W> {
  /** What a count of bins covers. The default is all the finite elements. */
  range?: Interval;
}

export type CountOf<W> = W extends undefined ? 'i32' : 'f64';

const weightsOf = (operation: string, options?: CountOptions<unknown>): unknown =>
  asOperand(operation, checkOptions(operation, options, ['weights']).weights);

// The engine checks the contents of a tensor when it runs. Plain numbers can be refused sooner.
function checkQuantiles(q: unknown): void {
  for (const each of isList(q) ? Array.from(q) : [q]) {
    if (each instanceof NodeReference || Array.isArray(each)) continue;
    if (!(typeof each === 'number' && each >= 0 && each <= 1))
      throw invalid('quantile', 'q', 'from 0 to 1', each);
  }
}

function checkEdges(edges: unknown): void {
  if (edges instanceof NodeReference) return;
  if (!isList(edges))
    throw invalid('histogram', 'the edges', 'a count, an array or a tensor', edges);
  const list = edges as ArrayLike<number>;
  for (let at = 1; at < list.length; at++) {
    if (typeof list[at] !== 'number' || list[at - 1] <= list[at]) continue;
    throw new OpError(
      'InvalidArgument',
      `histogram: the edges must ascend, but ${list[at]} follows ${String(list[at - 1])}`,
    );
  }
}

const knownSorted = new WeakSet<object>();

export abstract class StatisticsMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /**
   * The value that is the fraction `q` of the way through the sorted elements, interpolated
   * linearly. A list of fractions adds a leading axis. NaN if any element is.
   */
  quantile<T extends number | Numbers>(
    q: T,
    axis?: Axes,
    options?: ReduceOptions,
  ): LazyWith<FloatOf<D>, S, T> {
    const { keepDims } = checkOptions('quantile', options, ['keepDims']);
    checkQuantiles(q);
    return this.derive('quantile', [this, asOperand('quantile', q), axis, keepDims]);
  }

  /** The middle element, or the mean of the middle two. NaN if any element is, or if there are none. */
  median(axis?: Axes, options?: ReduceOptions): Lazy<FloatOf<D>, S> {
    const { keepDims } = checkOptions('median', options, ['keepDims']);
    return this.derive('median', [this, axis, keepDims]);
  }

  /** The sum of the elements that are not NaN. */
  nanSum(axis?: Axes, options?: ReduceOptions): Lazy<SumOf<D>, S> {
    const { keepDims } = checkOptions('nanSum', options, ['keepDims']);
    return this.derive('nanSum', [this, axis, keepDims]);
  }

  /** The mean of the elements that are not NaN, or NaN if there are none. */
  nanMean(axis?: Axes, options?: ReduceOptions): Lazy<FloatOf<D>, S> {
    const { keepDims } = checkOptions('nanMean', options, ['keepDims']);
    return this.derive('nanMean', [this, axis, keepDims]);
  }

  /** For each value, where it would go in this vector, which must ascend, with any NaN last. */
  searchSorted<T extends Operand, I extends Indices = never>(
    values: T,
    options?: SearchOptions<I>,
  ): LazyWith<'i32', S, T | I> {
    const { side = 'left', sorter } = checkOptions('searchSorted', options, ['side', 'sorter']);
    if (sorter !== undefined)
      return composite('searchSorted', () =>
        term(this).take(sorter).searchSorted(values, { side }),
      );
    if (side !== 'left' && side !== 'right')
      throw invalid('searchSorted', 'side', "'left' or 'right'", side);
    const operation = 'searchSorted';
    const sought = asOperandBeside(operation, values, this.dtype);
    const places = this.derive(operation, [this, sought, side === 'right']);
    const checked = (result: unknown): never => this.derive('checkedAsSorted', [this, result]);
    if (!this.hasData) return checked(places);
    // Data is checked only once, so that a search still takes logarithmic time.
    if (!knownSorted.has(this)) scope(() => void (checked(0) as Runnable).materialize());
    knownSorted.add(this);
    return places;
  }

  /** How often each integer from 0 up to `length` occurs in this vector. Any other is `IndexOutOfBounds`. */
  bincount<T extends Size, W extends Numbers | undefined = undefined>(
    length: T,
    options?: CountOptions<W>,
  ): LazyWith<CountOf<NoInfer<W>>, S, T | W> {
    return this.derive('bincount', [this, length, weightsOf('bincount', options)]);
  }

  /**
   * How many elements lie between each edge and the next. A bin includes its lower edge, and the
   * last bin its upper one too. NaN and elements outside the edges are not counted. A count of
   * bins stands for `histogramEdges(count)`.
   */
  histogram<T extends Numbers | Size, W extends Numbers | undefined = undefined>(
    edges: T,
    options?: HistogramOptions<W>,
  ): LazyWith<CountOf<NoInfer<W>>, S, T | W> {
    if (typeof edges === 'number' || edges instanceof Dim) {
      const { range, ...rest } = checkOptions('histogram', options, ['weights', 'range']);
      const x = term(this);
      return composite('histogram', () => x.histogram(x.histogramEdges(edges, { range }), rest));
    }
    const weights = weightsOf('histogram', options);
    checkEdges(edges);
    return this.derive('histogram', [
      this,
      asOperandBeside('histogram', edges, this.dtype),
      weights,
    ]);
  }
}
