// Optimizers, as pure functions of trees.
import { isPlainObject } from '../base/arguments.js';
import { typeText } from '../base/dtype.js';
import { guardMethods, refuseSurplus } from '../base/surplus.js';
import { withLeaves } from '../base/tree.js';
import {
  as,
  check,
  composite,
  fail,
  filled,
  isInexact,
  lanesOf,
  settings,
  term,
  type Term,
} from '../ops/composite.js';
import { materialize, type TensorTree } from '../ops/materialize.js';
import {
  inOrderOf,
  valuesIn,
  type HasSlotIn,
  type LazyTree,
  type ValueTree,
} from '../ops/value-trees.js';
import { SkeletonPromise, Value } from '../values/classes.js';
import { beside } from './floats.js';

/** What every optimizer takes. */
export interface OptimizerOptions {
  /** A number, a `scalar()`, or a function of the count of earlier updates, an `f64` tensor. The default is 0.001. */
  learningRate?: number | Value | ((step: Value<'f64'>) => Value | number);
}

/** Options of `sgd`. */
export interface SgdOptions extends OptimizerOptions {
  /** The share of the last step that the next one keeps. The default is 0. */
  momentum?: number;
}

/** Options of `adam`. */
export interface AdamOptions extends OptimizerOptions {
  /** The decay of the gradient's mean. The default is 0.9. */
  beta1?: number;
  /** The decay of its mean square. The default is 0.999. */
  beta2?: number;
  /** Is added to the root of that. The default is 1e-8. */
  eps?: number;
}

/** Options of `adamW`. */
export interface AdamWOptions extends AdamOptions {
  /** Each update takes this times the rate off a parameter. The default is 0.01. */
  weightDecay?: number;
}

/** What an optimizer carries from one update to the next. It is a tree. */
export interface OptimizerState<Params> {
  /** The count of updates so far. */
  step: Value<'f64'>;
  /** Running means, each a tree like the parameters. */
  moments: readonly Params[];
}

/** `P` after an update. */
export type Updated<P> = HasSlotIn<P> extends true ? LazyTree<P, true> : TensorTree<P>;

/** A rule for stepping a tree of parameters. With no slot beneath them, its results are computed at once. */
export interface Optimizer {
  /** The state before the first update. */
  init<P>(params: P): OptimizerState<Updated<P>>;
  /** The parameters and the state after one step against `gradients`. */
  update<P>(
    params: P,
    gradients: NoInfer<ValueTree<P>>,
    state: NoInfer<OptimizerState<ValueTree<P>>>,
  ): { params: Updated<P>; state: OptimizerState<Updated<P>> };
}

/** Gives a parameter's next value and moments. `step` counts this update too. */
type Rule = (parameter: Term, gradient: Term, moments: Term[], rate: Term, step: Term) => Term[];

function floatsIn(name: string, tree: unknown): Map<string, Term> {
  const values = valuesIn('', name, tree) as Map<string, Term>;
  for (const [place, value] of values)
    if (!isInexact(value))
      fail(`${name}${place} is ${typeText(value)}, which has no gradient`, 'UnsupportedDType');
  return values;
}

/** The leaves of `tree`, in the order of the parameters. */
const matching = (params: Map<string, Term>, name: string, tree: unknown): Term[] =>
  inOrderOf(params, floatsIn(name, tree), (place, has, got) =>
    fail(`params${place} is ${has}, but ${name}${place} is ${got}`),
  );

// A loop that left them lazy would run every earlier step again at each read.
const computed = (tree: unknown): unknown =>
  [...valuesIn('', '', tree).values()].some((value) => value instanceof SkeletonPromise)
    ? tree
    : materialize(tree as never);

function optimizer(
  learningRate: OptimizerOptions['learningRate'] = 0.001,
  count: number,
  rule: Rule,
): Optimizer {
  const isRate =
    learningRate instanceof Value ||
    typeof learningRate === 'function' ||
    (typeof learningRate === 'number' && learningRate >= 0);
  check(isRate, 'learningRate', 'a number from 0 up, a tensor or a function', learningRate);
  return guardMethods<Optimizer>({
    init: (params) =>
      composite('init', () => {
        const zeros = [...floatsIn('params', params).values()].map((x) =>
          filled(x.shape, 0, lanesOf(x.dtype)),
        );
        return computed({
          step: filled([], 0, 'f64'),
          moments: Array.from({ length: count }, () => withLeaves('', params, zeros)),
        });
      }),
    update: (params, gradients, state) =>
      composite('update', () => {
        const isState =
          isPlainObject(state) &&
          state.step instanceof Value &&
          Array.isArray(state.moments) &&
          state.moments.length === count;
        check(isState, 'the state', "what this optimizer's init() or update() gave", state);
        const leaves = floatsIn('params', params);
        const slopes = matching(leaves, 'gradients', gradients);
        const moments = state.moments.map((tree, at) =>
          matching(leaves, `state.moments[${at}]`, tree),
        );
        const rate = term(
          typeof learningRate === 'function' ? learningRate(state.step) : learningRate,
        );
        const step = term(state.step).add(1);
        const next = [...leaves.values()].map((leaf, at) => {
          const x = as(leaf, lanesOf(leaf.dtype));
          const own = moments.map((each) => beside(x, each[at]));
          const results = rule(x, beside(x, slopes[at]), own, rate, step);
          return results.with(0, as(results[0], leaf.dtype));
        });
        const tree = (at: number): unknown =>
          withLeaves(
            '',
            params,
            next.map((results) => results[at]),
          );
        return computed({
          params: tree(0),
          state: { step, moments: moments.map((_, at) => tree(at + 1)) },
        });
      }),
  });
}

function checkShares(shares: Record<string, number>): void {
  for (const [name, share] of Object.entries(shares))
    check(share >= 0 && share < 1, name, 'from 0 up to 1', share);
}

/** Gradient descent, with momentum if it is asked for. */
export function sgd(options?: SgdOptions): Optimizer {
  refuseSurplus('sgd', arguments, 1);
  return composite('sgd', () => {
    const { learningRate, momentum } = settings(options, { learningRate: undefined, momentum: 0 });
    checkShares({ momentum });
    return optimizer(learningRate, momentum === 0 ? 0 : 1, (x, gradient, moments, rate) => {
      const velocity = moments.map((last) => last.mul(momentum).add(gradient));
      return [x.sub((velocity[0] ?? gradient).mul(beside(x, rate))), ...velocity];
    });
  });
}

const ADAM = { learningRate: undefined, beta1: 0.9, beta2: 0.999, eps: 1e-8 };

function adamWith(
  options: Required<Omit<AdamWOptions, 'learningRate'>> & OptimizerOptions,
): Optimizer {
  const { learningRate, beta1, beta2, eps, weightDecay } = options;
  checkShares({ beta1, beta2, eps });
  return optimizer(learningRate, 2, (x, gradient, [lastMean, lastSquare], rate, step) => {
    const mean = lastMean.mul(beta1).add(gradient.mul(1 - beta1));
    const square = lastSquare.mul(beta2).add(gradient.square().mul(1 - beta2));
    const weight = (beta: number): Term => term(beta).pow(step).neg().add(1);
    const spread = square
      .sqrt()
      .mul(beside(x, weight(beta2).pow(-0.5)))
      .add(eps);
    const decayed = weightDecay === 0 ? x : x.mul(beside(x, rate.mul(-weightDecay).add(1)));
    return [decayed.sub(mean.div(spread).mul(beside(x, rate.div(weight(beta1))))), mean, square];
  });
}

/** Kingma and Ba's Adam. */
export function adam(options?: AdamOptions): Optimizer {
  refuseSurplus('adam', arguments, 1);
  return composite('adam', () => adamWith({ ...settings(options, ADAM), weightDecay: 0 }));
}

/** Adam with Loshchilov and Hutter's decoupled weight decay. */
export function adamW(options?: AdamWOptions): Optimizer {
  refuseSurplus('adamW', arguments, 1);
  return composite('adamW', () => adamWith(settings(options, { ...ADAM, weightDecay: 0.01 })));
}

/** Scales a tree down, if it must, so that all its elements together have a norm of at most `maxNorm`. */
export function clipByNorm<T>(tree: T, maxNorm: number): LazyTree<T, HasSlotIn<T>> {
  refuseSurplus('clipByNorm', arguments, 2);
  return composite('clipByNorm', () => {
    check(typeof maxNorm === 'number' && maxNorm > 0, 'the norm', 'a number above 0', maxNorm);
    const leaves = [...floatsIn('the tree', tree).values()];
    // In f64, where the squares of gradients that have exploded still fit.
    const total = leaves.reduce((sum: Term, x) => sum.add(as(x, 'f64').square().sum()), term(0));
    const factor = total.sqrt().div(maxNorm).maximum(1).reciprocal();
    const scaled = (x: Term): Term => as(x.mul(as(factor, lanesOf(x.dtype))), x.dtype);
    return withLeaves('', tree, leaves.map(scaled));
  });
}
