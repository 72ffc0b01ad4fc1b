// Reductions that skip NaN. A group with nothing else gives NaN.
import type { DType } from '../base/dtype.js';
import type { FloatOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith, type Numbers } from '../values/value-base.js';
import {
  as,
  axesOf,
  floatOf,
  iota,
  filled,
  isInexact,
  lanesOf,
  settings,
  term,
  times,
  type Term,
} from './composite.js';
import { mapped } from './elementwise.js';
import type { Axes } from './layout.js';
import type { ReduceOptions, VarianceOptions } from './reductions.js';

function extreme(x: Term, name: 'max' | 'min', axis?: Axes, options?: ReduceOptions): never {
  if (!isInexact(x)) return x[name](axis, options) as never;
  const known = x.isNaN().where(name === 'max' ? -Infinity : Infinity, x);
  const best = known[name](axis, options);
  // A sum of floats is one generated loop, and a reduction of a mask is not.
  const count = x
    .isNaN()
    .where(0, filled([], 1, x.dtype))
    .sum(axis, options);
  return count.where(best, NaN) as never;
}

function variance(x: Term, axis?: Axes, options?: VarianceOptions): Term {
  const { ddof, ...how } = settings(options, { keepDims: false, ddof: 0 });
  const deviations = x.isNaN().where(0, x.sub(x.nanMean(axis, { keepDims: true })));
  const divisor = x.equal(x).sum(axis, how).cast('f64').sub(ddof);
  return deviations.square().sum(axis, how).div(divisor.greater(0).where(divisor, NaN));
}

type Blend = (below: Term, above: Term, weight: Term) => Term;

/** `blend` goes between two neighbours. Where that is not finite, a form that cannot overflow does. */
function quantile(x: Term, q: unknown, blend: Blend, axis?: Axes, options?: ReduceOptions): never {
  const { keepDims } = settings(options, { keepDims: false });
  const axes = axesOf(x, axis);
  const shape = x.shape.flatMap((size, at) => (!axes.includes(at) ? size : keepDims ? 1 : []));
  const length = axes.map((at) => x.shape[at]).reduce(times, 1);
  const places = axes.map((_, at) => at - axes.length);
  let rows = as(x, lanesOf(floatOf(x)))
    .moveAxis(axes, places)
    .reshape([shape.reduce(times, 1), length]);
  // An empty group then reads as NaN.
  if (typeof length !== 'number' || length === 0)
    rows = rows.pad([[0, 0], [0, 1]], { value: NaN }); // prettier-ignore
  // This is q itself, and is checked as `quantile` checks it.
  const fractions = iota(2, 'f64').quantile(q as number);
  const last = rows.equal(rows).sum(1, { keepDims: true }).sub(1).maximum(0);
  const position = last.mul(fractions.reshape(fractions.size));
  const rank = position.cast('i32');
  const weight = position.sub(rank);
  // NaN sorts last.
  const sorted = rows.sort();
  const [below, above] = [rank, rank.add(1).minimum(last)].map((at) =>
    sorted.takeAlong(at, 1).cast('f64'),
  );
  const near = blend(below, above, weight);
  const far = weight.where(below.mul(weight.neg().add(1)).add(above.mul(weight)), below);
  return near
    .isFinite()
    .where(near, far)
    .transpose()
    .cast(floatOf(x))
    .reshape([...fractions.shape, ...shape]) as never;
}

export abstract class MissingValueMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /** The largest element that is not NaN. */
  nanMax(axis?: Axes, options?: ReduceOptions): Lazy<D, S> {
    return extreme(term(this), 'max', axis, options);
  }

  /** The smallest element that is not NaN. */
  nanMin(axis?: Axes, options?: ReduceOptions): Lazy<D, S> {
    return extreme(term(this), 'min', axis, options);
  }

  /** The variance of the elements that are not NaN. */
  nanVariance(axis?: Axes, options?: VarianceOptions): Lazy<FloatOf<D>, S> {
    return mapped(this, (x) => variance(x, axis, options), 'f64');
  }

  /** The standard deviation of the elements that are not NaN. */
  nanStd(axis?: Axes, options?: VarianceOptions): Lazy<FloatOf<D>, S> {
    return mapped(this, (x) => variance(x, axis, options).sqrt(), 'f64');
  }

  /** The median of the elements that are not NaN. */
  nanMedian(axis?: Axes, options?: ReduceOptions): Lazy<FloatOf<D>, S> {
    const halfway: Blend = (below, above, weight) => weight.where(below.add(above).mul(0.5), below);
    return quantile(term(this), 0.5, halfway, axis, options);
  }

  /** `quantile`, of the elements that are not NaN. */
  nanQuantile<T extends number | Numbers>(
    q: T,
    axis?: Axes,
    options?: ReduceOptions,
  ): LazyWith<FloatOf<D>, S, T> {
    // From the nearer end, so that both ends are exact.
    const linear: Blend = (below, above, weight) => {
      const isLow = weight.less(0.5);
      return isLow
        .where(below, above)
        .add(above.sub(below).mul(isLow.where(weight, weight.sub(1))));
    };
    return quantile(term(this), q, linear, axis, options);
  }
}
