// Gradients, as lazy graphs.
import { invalid } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { build, buildAll, type Wrappers } from '../engine/calls.js';
import type { HasSlot } from '../values/result-types.js';
import { refuseSurplus } from '../base/surplus.js';
import { ValueBase, type Lazy } from '../values/value-base.js';
import { PROMISES, SkeletonPromise, Value } from '../values/classes.js';
import { check, composite } from './composite.js';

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
 * The gradient of a one-element float `loss` with respect to each of `values`, in that value's shape
 * and dtype. The results are lazy, and can be differentiated again.
 */
export function grad<L extends Value, const T extends readonly Value[]>(
  loss: L,
  values: T,
): { -readonly [K in keyof T]: Lazy<T[K]['dtype'], HasSlot<L>> };
export function grad(loss: Value, values: readonly Value[]): Value[] {
  refuseSurplus('grad', arguments, 2);
  if (!Array.isArray(values)) throw invalid('grad', 'the values', 'an array', values);
  if (values.length === 0) return [];
  return buildAll<Value>(wrappersLike(loss), 'grad', [loss, values], values.length);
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
