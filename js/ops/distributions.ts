// Weighted means, covariance, and histograms with even bins.
import type { DType } from '../base/dtype.js';
import { Dim, type Size } from '../values/dim.js';
import type { FloatOf, WithFactor } from '../values/result-types.js';
import { ValueBase, type LazyWith, type Numbers } from '../values/value-base.js';
import { asOperandBeside, isList } from './array-operands.js';
import {
  axesOf,
  check,
  checkRank,
  checkSame,
  counting,
  doubles,
  filled,
  flat,
  floatOf,
  integer,
  iota,
  joined,
  plus,
  settings,
  term,
  times,
  type Term,
} from './composite.js';
import { linspace } from './creation.js';
import { mapped } from './elementwise.js';
import type { Axes } from './layout.js';
import { inexactly } from './numerics.js';
import type { ReduceOptions } from './reductions.js';
import { placesIn } from './sets.js';
import type { CountOf, CountOptions, Interval } from './statistics.js';

/** Options of `corrcoef`. */
export interface CorrelationOptions<T> {
  /** More variables, in the same form. */
  y?: T;
  /** Whether each row is a variable, which is the default, or each column. */
  rowVar?: boolean;
}

/** Options of `cov`. */
export interface CovarianceOptions<T> extends CorrelationOptions<T> {
  /** The divisor is the count of observations less this. The default is 1. */
  ddof?: number;
}

/** Options of `average`. */
export interface AverageOptions<W> extends ReduceOptions {
  /** Of the tensor's shape, or of that of the reduced axes. The default is equal weights. */
  weights?: W;
}

/** Options of `histogram2d`. */
export interface Histogram2dOptions<W> extends CountOptions<W> {
  /** For each coordinate, what a count of bins covers. The default is all its finite elements. */
  range?: readonly [Interval | undefined, Interval | undefined];
}

function covariance(x: unknown, y: unknown, rowVar: boolean, ddof: number): Term {
  const parts = (y === undefined ? [x] : [x, y]).map((given) => {
    const part = checkRank(doubles(term(given)), 'the variables', 1, 2);
    return part.rank === 1 ? part.unsqueeze(0) : rowVar ? part : part.transpose();
  });
  const rows = parts.length > 1 ? joined(parts, 0) : parts[0];
  const deviations = rows.sub(rows.mean(1, { keepDims: true }));
  return deviations.matmul(deviations.transpose()).div(filled([], rows.shape[1]).sub(ddof).relu());
}

function evenEdges(x: Term, count: Size, range?: Interval): Term {
  if (!(count instanceof Dim)) integer('the count of bins', count, 1);
  if (range !== undefined) {
    const [low, high] = Array.isArray(range) && range.length === 2 ? range : [NaN, NaN];
    check(low <= high && Number.isFinite(high - low), 'range', 'a finite [low, high]', range);
    const margin = low === high ? 0.5 : 0;
    return term(linspace(low - margin, high + margin, plus(count, 1), { dtype: floatOf(x) }));
  }
  return mapped(x, (wide) => {
    // Unlike `max`, these give something for no elements.
    const finite = (otherwise: number): Term => wide.isFinite().where(wide, otherwise);
    const mayBeEmpty = typeof x.size !== 'number' || x.size === 0;
    const all = (end: number): Term =>
      mayBeEmpty ? flat(finite(end)).pad(1, { value: end }) : finite(end);
    const [least, most] = [all(Infinity).min(), all(-Infinity).max()];
    const margin = least.equal(most).cast(wide.dtype).mul(0.5);
    const low = least.isFinite().where(least.sub(margin), 0);
    const high = least.isFinite().where(most.add(margin), 1);
    const lower = iota(count, wide.dtype).mul(high.sub(low).div(count)).add(low);
    return joined([lower, high.unsqueeze(0)], 0);
  });
}

export abstract class DistributionMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /** The covariance of each pair of variables, which are rows. One variable gives rank 0. */
  cov<T extends Numbers = never>(options?: CovarianceOptions<T>): LazyWith<'f64', S, T> {
    const { y, rowVar, ddof } = settings(options, { y: undefined, rowVar: true, ddof: 1 });
    return covariance(this, y, rowVar, ddof).squeeze() as never;
  }

  /** Pearson's correlation of each pair of variables, which are rows. */
  corrcoef<T extends Numbers = never>(options?: CorrelationOptions<T>): LazyWith<'f64', S, T> {
    const { y, rowVar } = settings(options, { y: undefined, rowVar: true });
    const products = covariance(this, y, rowVar, 1);
    const spreads = products.diagonal().sqrt();
    return products.div(spreads.unsqueeze(1)).div(spreads).clamp(-1, 1).squeeze() as never;
  }

  /** The weighted mean. Weights that add up to 0 are `DivisionByZero`. */
  average<W extends Numbers = never>(
    axis?: Axes,
    options?: AverageOptions<W>,
  ): LazyWith<FloatOf<[W] extends [never] ? D : WithFactor<D, W>>, S, W> {
    const { weights, ...how } = settings(options, { weights: undefined, keepDims: false });
    const x = term(this);
    if (weights === undefined) return x.mean(axis, how) as never;
    let shares = term(weights, x);
    if (shares.shape.join() !== x.shape.join()) {
      const axes = axesOf(x, axis);
      checkSame(shares.shape.join() === axes.map((at) => x.shape[at]).join(), x, shares);
      const others = x.shape.slice(axes.length).fill(1);
      shares = shares.reshape([...shares.shape, ...others]).moveAxis(counting(axes.length), axes);
    }
    return inexactly(x, shares, (values, each) => {
      const total = each.sum(axis, how);
      const divisor: Term = x.derive('requiringWeightsHaveSum', [total, total.notEqual(0)]);
      return values.mul(each).sum(axis, how).div(divisor);
    }) as never;
  }

  /** The edges of `count` equal bins over `range`, or over all the finite elements. */
  histogramEdges<T extends Size>(
    count: T,
    options?: { range?: Interval },
  ): LazyWith<FloatOf<D>, S, T> {
    return evenEdges(term(this), count, settings(options, { range: undefined }).range) as never;
  }

  /**
   * How many points (this, `y`) are in each cell of a grid, with a row for each bin of this.
   * `bins` is a count or edges, as in `histogram`, or a pair of those.
   */
  histogram2d<
    Y extends Numbers,
    B extends Size | Numbers | readonly [Size | Numbers, Size | Numbers],
    W extends Numbers | undefined = undefined,
  >(y: Y, bins: B, options?: Histogram2dOptions<W>): LazyWith<CountOf<NoInfer<W>>, S, Y | B | W> {
    const { range, weights } = settings(options, { range: undefined, weights: undefined });
    const points = [this, y].map((each) => checkRank(term(each), 'each coordinate', 1));
    checkSame(points[0].size === points[1].size, points[0], points[1]);
    const [[row, rows], [column, columns]] = points.map((x, at): [Term, Size] => {
      const given: unknown = Array.isArray(bins) && bins.length === 2 ? bins[at] : bins;
      const edges =
        isList(given) || given instanceof ValueBase
          ? term(asOperandBeside('', given, x.dtype))
          : evenEdges(x, given as Size, range?.[at]);
      // Counting nothing checks the edges, and adds 0.
      const zero = filled(0, 0, x.dtype).histogram(edges).slice(0);
      // The last bin includes its upper edge. An extra first bin takes NaN and all that is outside.
      const places = placesIn(edges.slice(':-1'), x, true);
      return [x.lessEqual(edges.slice(-1)).where(places, zero), edges.size];
    });
    const counts = row.mul(columns).add(column).bincount(times(rows, columns), { weights });
    return counts.reshape([rows, columns]).slice('1:', '1:').asContiguous() as never;
  }
}
