// Running several roots in one plan.
import { invalid } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { refuseSurplus } from '../base/surplus.js';
import { leavesOf, withLeaves } from '../base/tree.js';
import type { KeepOptions } from '../engine/async-run.js';
import {
  materializeAll,
  materializeAllAsync,
  Value,
  type Result,
  type Runnable,
} from '../values/classes.js';
import type { Tree } from './value-trees.js';

/** A tree like `T` with a `Tensor` for each leaf, or if `Keeps` a `DeviceTensor`. */
export type TensorTree<T, Keeps extends boolean = false> = T extends {
  readonly dtype: infer D extends DType;
}
  ? Result<D, Keeps>
  : T extends ReadonlyMap<infer K, infer V>
    ? Map<K, TensorTree<V, Keeps>>
    : { -readonly [K in keyof T]: TensorTree<T[K], Keeps> };

const isValue = (item: unknown): boolean => item instanceof Value;

function rootsOf(operation: string, tree: unknown): Runnable[] {
  const roots = leavesOf(operation, tree);
  for (const root of roots)
    if (!isValue(root)) throw invalid(operation, 'each root', 'a tensor', root);
  return roots as Runnable[];
}

/**
 * Computes several values in one plan, so that what they share runs once. They may be in arrays,
 * plain objects and `Map`s, and the results have the same structure.
 */
export function materialize<const T extends Tree<Runnable>>(roots: T): TensorTree<T>;
export function materialize(roots: unknown): unknown {
  const operation = 'materialize';
  refuseSurplus(operation, arguments, 1);
  if (Array.isArray(roots) && roots.every(isValue)) return materializeAll(roots as Runnable[]);
  return withLeaves(operation, roots, materializeAll(rootsOf(operation, roots)));
}

/** Like `materialize`, but lets the event loop turn during long work. */
export function materializeAsync<const T extends Tree<Runnable>, K extends boolean = false>(
  roots: T,
  options?: KeepOptions<K>,
): Promise<TensorTree<T, NoInfer<K>>>;
export async function materializeAsync(
  roots: unknown,
  options?: KeepOptions<boolean>,
): Promise<unknown> {
  const operation = 'materializeAsync';
  refuseSurplus(operation, arguments, 2);
  const leaves = rootsOf(operation, roots);
  // A copy, since the caller may change its own while this waits.
  const structure = withLeaves(operation, roots, leaves);
  return withLeaves(operation, structure, await materializeAllAsync(leaves, options));
}
