// Reductions, running totals, top-k and losses.
import { dtypeInfo } from '../../base/dtype.js';
import {
  along,
  as,
  counting,
  filled,
  lanesOf,
  minus,
  plus,
  times,
  type Term,
} from '../../ops/composite.js';
import type { Size } from '../../values/dim.js';
import { isFloat, Known, numbersIn, sizesIn, tensorOf } from '../values/data.js';
import { inStoredOrder } from '../values/orders.js';
import { NUMBER, NUMBERS, oneOf } from './attributes.js';
import { axisIn, onTensors, operator, type Operator } from './operator.js';

export const KEEP = { keepDims: true };

/** `x` in the dtype that a formula should work in. */
export const widened = (x: Term): Term => (isFloat(x) ? as(x, lanesOf(x.dtype)) : x);

const reduction = (
  reduce: (x: Term, axes: number[]) => Term,
  fold?: (a: Size, b: Size) => Size,
): Operator =>
  operator({ axes: NUMBERS, keepdims: 1, noop_with_empty_axes: 0 }, ([given, list], how) => {
    if (
      fold &&
      given instanceof Known &&
      given.rank === 1 &&
      given.dtype === 'i64' &&
      given.entries.length > 0 &&
      !how.noop_with_empty_axes
    ) {
      const isModest = (entry: unknown): boolean =>
        typeof entry === 'object' || Math.abs(Number(entry)) < 2 ** (50 / given.entries.length);
      if (given.entries.every(isModest))
        return new Known('i64', how.keepdims ? [1] : [], [sizesIn(given).reduce(fold)]);
    }
    const x = tensorOf(given);
    const chosen = numbersIn(list ?? how.axes ?? []).map((axis) => axisIn(x.rank, axis));
    const axes =
      chosen.length > 0 || how.noop_with_empty_axes ? [...new Set(chosen)] : counting(x.rank);
    const y = inStoredOrder([x], ([stored], places) =>
      as(
        reduce(
          widened(stored),
          axes.map((axis) => places[axis]),
        ),
        x.dtype,
      ),
    );
    return how.keepdims ? y : y.squeeze(axes);
  });

/** The extreme of no elements is the far end of the dtype. */
const extreme = (
  name: 'max' | 'min',
  reduce = (x: Term, axes: number[]): Term => x[name](axes, KEEP),
): Operator =>
  reduction((x, axes) => {
    if (!axes.some((axis) => x.shape[axis] === 0)) return reduce(x, axes);
    const end = dtypeInfo(x.dtype)[name === 'max' ? 'min' : 'max'];
    return filled(
      x.shape.map((size, axis) => (axes.includes(axis) ? 1 : size)),
      isFloat(x) ? Number(end) * Infinity : end,
      x.dtype,
    );
  });

const position = (name: 'argmax' | 'argmin'): Operator =>
  onTensors(
    1,
    { axis: 0, keepdims: 1, select_last_index: 0 },
    ([x], { axis, keepdims, select_last_index }) => {
      const searched = select_last_index ? x.flip(axis) : x;
      const found = searched[name](axis, { keepDims: keepdims !== 0 }).cast('i64');
      return select_last_index ? found.neg().add(minus(x.shape[axisIn(x.rank, axis)], 1)) : found;
    },
  );

const running = (name: 'cumsum' | 'cumprod'): Operator =>
  operator({ exclusive: 0, reverse: 0 }, ([given, chosen], { exclusive, reverse }) => {
    const x = tensorOf(given);
    const axis = axisIn(x.rank, numbersIn(chosen)[0]);
    const y = x[name](axis, {
      reverse: reverse !== 0,
      includeInitial: exclusive !== 0,
      dtype: x.dtype,
    });
    return exclusive ? along(y, axis, reverse ? '1:' : ':-1') : y;
  });

const LOSS = { ignore_index: NUMBER, reduction: oneOf('mean', 'sum', 'none') };

function likelihoodLoss(
  logs: Term,
  labels: Term,
  weights: Term | undefined,
  ignored: number | undefined,
  how: string,
): Term {
  const counts = labels.notEqual(ignored ?? NaN);
  const classes = counts.where(labels, 0);
  const shares = counts.where(weights?.take(classes) ?? filled([], 1, logs.dtype), 0);
  const losses = counts.where(
    logs.takeAlong(classes.unsqueeze(1), 1).squeeze(1).neg().mul(shares),
    0,
  );
  return how === 'none' ? losses : how === 'sum' ? losses.sum() : losses.sum().div(shares.sum());
}

export const REDUCTIONS: Record<string, Operator> = {
  ReduceSum: reduction((x, axes) => x.sum(axes, KEEP), plus),
  ReduceProd: reduction((x, axes) => x.prod(axes, KEEP), times),
  ReduceMean: reduction((x, axes) => x.mean(axes, KEEP)),
  ReduceMax: extreme('max'),
  ReduceMin: extreme('min'),
  ReduceLogSumExp: extreme('max', (x, axes) => x.logSumExp(axes, KEEP)),
  ReduceL1: reduction((x, axes) => x.abs().sum(axes, KEEP)),
  ReduceL2: reduction((x, axes) => x.square().sum(axes, KEEP).sqrt()),
  ReduceLogSum: reduction((x, axes) => x.sum(axes, KEEP).log()),
  ReduceSumSquare: reduction((x, axes) => x.square().sum(axes, KEEP)),
  ArgMax: position('argmax'),
  ArgMin: position('argmin'),
  CumSum: running('cumsum'),
  CumProd: running('cumprod'),
  TopK: operator(
    { axis: -1, k: NUMBER, largest: 1, sorted: 1 },
    ([x, count], { axis, k, largest }) => {
      const [values, indices] = tensorOf(x).topkWithIndices(k ?? sizesIn(count)[0], axis, {
        smallest: !largest,
      });
      return [values, indices.cast('i64')];
    },
    { outputs: 2 },
  ),
  NegativeLogLikelihoodLoss: onTensors(2, LOSS, ([logs, labels, weights], how) =>
    likelihoodLoss(logs, labels, weights, how.ignore_index, how.reduction),
  ),
  SoftmaxCrossEntropyLoss: onTensors(
    2,
    LOSS,
    ([scores, labels, weights], how) => {
      const logs = scores.logSoftmax(1);
      return [likelihoodLoss(logs, labels, weights, how.ignore_index, how.reduction), logs];
    },
    { outputs: 2 },
  ),
};
