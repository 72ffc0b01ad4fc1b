// Gradients, as lazy graphs.
import type { DType } from '../base/dtype.js';
import { leavesOf, withLeaves } from '../base/tree.js';
import { build, buildAll, type Wrappers } from '../engine/calls.js';
import type { HasSlot } from '../values/result-types.js';
import { refuseSurplus } from '../base/surplus.js';
import { ValueBase, type Lazy } from '../values/value-base.js';
import { PROMISES, SkeletonPromise, Value } from '../values/classes.js';
import { check, composite } from './composite.js';
import type { LazyTree, Tree } from './value-trees.js';

export abstract class GradientMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** An equal value that `grad` treats as a constant. */
  stopGradient(): Lazy<D, S> {
    return this.derive('stopGradient', [this]);
  }
}

// The types cannot know which gradients need the slot, so all are alike.
const wrappersLike = (loss: Value): Wrappers<Value> =>
  loss instanceof SkeletonPromise ? [SkeletonPromise, SkeletonPromise] : PROMISES;

/**
 * The gradient of a one-element float `loss` with respect to each of a tree of `values`, in that
 * value's shape and dtype. The results have the same structure, are lazy, and can be differentiated again.
 */
export function grad<L extends Value, const T extends Tree>(
  loss: L,
  values: T,
): LazyTree<T, HasSlot<L>>;
export function grad(loss: Value, values: Tree): unknown {
  refuseSurplus('grad', arguments, 2);
  const leaves = leavesOf('grad', values);
  const gradients =
    leaves.length === 0
      ? []
      : buildAll<Value>(wrappersLike(loss), 'grad', [loss, leaves], leaves.length);
  return withLeaves('grad', values, gradients);
}

/**
 * The derivative of each element of `y` in each element of `x`, with the shape
 * `[...y.shape, ...x.shape]`. It is 0 wherever `y` is not computed from `x`.
 */
export function jacobian<Y extends Value, X extends Value>(
  y: Y,
  x: X,
): Lazy<X['dtype'], HasSlot<Y>> {
  refuseSurplus('jacobian', arguments, 2);
  return build<Value>(wrappersLike(y), 'jacobian', [y, x]) as never;
}

/** The second derivatives of a one-element `loss`, with the shape `[...x.shape, ...x.shape]`. */
export function hessian<L extends Value, X extends Value>(
  loss: L,
  x: X,
): Lazy<X['dtype'], HasSlot<L>> {
  refuseSurplus('hessian', arguments, 2);
  return composite('hessian', () => {
    check(loss instanceof Value && loss.size === 1, 'the loss', 'a tensor of one element', loss);
    return jacobian(jacobian(loss.reshape([]), x), x);
  });
}
