// Turning a graph with slots into a skeleton.
import { invalid } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { refuseSurplus } from '../base/surplus.js';
import type { SkeletonSlot, Value } from '../values/classes.js';
import { createSkeleton, type Skeleton } from '../values/skeleton.js';
import { ValueBase } from '../values/value-base.js';

export abstract class IntoSkeletonMethod<D extends DType> extends ValueBase<D, true> {
  /** Plans this once, as a function of `slots`. */
  intoSkeleton(slots: readonly SkeletonSlot[]): Skeleton<D> {
    return createSkeleton(this, slots);
  }
}

/** Plans several outputs once, as a function of `slots`. A slot may be unused, and an output repeated. */
export function intoSkeleton<const T extends readonly Value[]>(
  outputs: T,
  slots: readonly SkeletonSlot[],
): Skeleton<{ [K in keyof T]: T[K]['dtype'] }> {
  refuseSurplus('intoSkeleton', arguments, 2);
  if (!Array.isArray(outputs)) throw invalid('intoSkeleton', 'the outputs', 'an array', outputs);
  return createSkeleton(outputs, slots);
}
