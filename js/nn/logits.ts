// What is done with a model's scores for each class: a loss, or a draw.
import { refuseSurplus } from '../base/surplus.js';
import {
  as,
  check,
  checkRank,
  checkSame,
  composite,
  doubles,
  integer,
  isInexact,
  settings,
  term,
  type Term,
} from '../ops/composite.js';
import { streamOf, type Rng } from '../ops/random.js';
import type { Value } from '../values/classes.js';
import type { HasSlot } from '../values/result-types.js';
import type { Lazy, Numbers } from '../values/value-base.js';
import { layer, tensorArgument, type Activations } from './floats.js';

/** Options of `sample`. */
export interface SampleOptions {
  /** Divides the logits. The default is 1, and 0 takes the largest. */
  temperature?: number;
  /** Draws among this many of the likeliest. */
  topK?: number;
  /** Then draws among the fewest of the likeliest that have this much of the probability. */
  topP?: number;
}

/**
 * The mean negative log-likelihood of `labels` under `logits`, whose last axis is the classes. The
 * labels are class numbers, or probabilities in the shape of the logits.
 */
export function crossEntropy<X extends Value, T extends Numbers | number>(
  logits: X,
  labels: T,
): Activations<X, T> {
  return layer('crossEntropy', arguments, 2, (scores) => {
    const logs = checkRank(scores, 'the logits', 1, Infinity).logSoftmax();
    const given = term(labels);
    if (String(given.shape) === String(logs.shape)) {
      const shares = as(given, logs.dtype);
      return shares.equal(0).where(0, logs).mul(shares).sum(-1).mean().neg();
    }
    checkSame(String(given.shape) === String(logs.shape.slice(0, -1)), logs, given);
    // `takeAlong` would count a negative label from the end, so it is moved out of range.
    const numbers = doubles(given);
    const isClass = numbers
      .greaterEqual(0)
      .and(!isInexact(given) || numbers.floor().equal(numbers));
    const classes = isClass.where(numbers, logs.shape[logs.rank - 1]).cast('i32');
    return logs.takeAlong(classes.unsqueeze(-1), -1).mean().neg();
  });
}

/** Draws a class for each vector of `logits` along the last axis. */
export function sample<X extends Value>(
  logits: X,
  random: Rng,
  options?: SampleOptions,
): Lazy<'i32', HasSlot<X>> {
  refuseSurplus('sample', arguments, 3);
  return composite('sample', () => {
    const { temperature, topK, topP } = settings(options, {
      temperature: 1,
      topK: undefined,
      topP: 1,
    });
    check(
      temperature >= 0 && temperature < Infinity,
      'temperature',
      'a number from 0 up',
      temperature,
    );
    check(topP > 0 && topP <= 1, 'topP', 'above 0 and at most 1', topP);
    check(streamOf(random) !== undefined, 'the generator', 'an rng()', random);
    const all = checkRank(tensorArgument('the logits', logits), 'the logits', 1, Infinity);
    const count = all.shape[all.rank - 1];
    const most =
      topK === undefined
        ? count
        : Math.min(integer('topK', topK, 1), typeof count === 'number' ? count : topK);
    if (temperature === 0) return all.argmax(-1);

    const [scores, classes] = most === count && topP === 1 ? [all] : all.topkWithIndices(most);
    const wide = doubles(scores);
    let shares = wide
      .sub(wide.max(-1, { keepDims: true }))
      .div(temperature)
      .softmax();
    if (topP < 1) shares = shares.cumsum().sub(shares).less(topP).where(shares, 0);
    const totals = shares.cumsum();
    const point = totals.slice('...', '-1:').mul(random.uniform(all.shape.with(-1, 1)));
    const drawn: Term = totals.lessEqual(point).sum(-1, { keepDims: true });
    return (classes?.takeAlong(drawn, -1) ?? drawn).squeeze(-1);
  });
}
