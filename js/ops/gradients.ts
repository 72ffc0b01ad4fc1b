// Gradients, as lazy graphs.
import { invalid } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { buildAll } from '../engine/calls.js';
import type { HasSlot } from '../values/result-types.js';
import { refuseSurplus } from '../base/surplus.js';
import { ValueBase, type Lazy } from '../values/value-base.js';
import { PROMISES, SkeletonPromise, type Value } from '../values/classes.js';

export abstract class GradientMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** An equal value that `grad` treats as a constant. */
  stopGradient(): Lazy<D, S> {
    return this.derive('stopGradient', [this]);
  }
}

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
  // The types cannot know which gradients need the slot, so all are alike.
  const wrappers =
    loss instanceof SkeletonPromise ? ([SkeletonPromise, SkeletonPromise] as const) : PROMISES;
  return buildAll<Value>(wrappers, 'grad', [loss, values], values.length);
}
