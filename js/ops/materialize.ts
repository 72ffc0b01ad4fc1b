// Running several roots in one plan.
import { invalid } from '../base/arguments.js';
import type { RunOptions } from '../engine/async-run.js';
import { refuseSurplus } from '../base/surplus.js';
import {
  materializeAll,
  materializeAllAsync,
  type Runnable,
  type Tensor,
} from '../values/classes.js';

type Tensors<T extends readonly Runnable[]> = { -readonly [K in keyof T]: Tensor<T[K]['dtype']> };

function checkRoots(operation: string, roots: unknown): void {
  if (!Array.isArray(roots)) throw invalid(operation, 'the roots', 'an array', roots);
}

/** Computes several values in one plan, so that what they share runs once. */
export function materialize<const T extends readonly Runnable[]>(roots: T): Tensors<T> {
  refuseSurplus('materialize', arguments, 1);
  checkRoots('materialize', roots);
  return materializeAll(roots) as Tensors<T>;
}

/** Like `materialize`, but lets the event loop turn during long work. */
export async function materializeAsync<const T extends readonly Runnable[]>(
  roots: T,
  options?: RunOptions,
): Promise<Tensors<T>> {
  refuseSurplus('materializeAsync', arguments, 2);
  checkRoots('materializeAsync', roots);
  return (await materializeAllAsync(roots, options)) as Tensors<T>;
}
