// The classes that users hold. They are in one file because each makes the others.
//
// Most of their methods are in `ops/` and `display/`, a group to a file. `../methods.ts` lists the
// groups, and puts them on these prototypes.
import { checkOptions } from '../base/arguments.js';
import { typeText, type DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { guardMethods } from '../base/surplus.js';
import { runInSlices, type KeepOptions, type RunOptions } from '../engine/async-run.js';
import { build, buildAll, type Wrappers } from '../engine/calls.js';
import type { Cell } from '../engine/cells.js';
import type { Native } from '../engine/native.js';
import { handleOf, Owned } from '../engine/references.js';
import { withData } from '../engine/sending.js';
import { takeTensors, tensorFrom } from '../engine/tensors.js';
import type { RunnableMethods, SkeletonPromiseMethods, ValueMethods } from '../methods.js';
import { ValueBase } from './value-base.js';

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging, @typescript-eslint/no-empty-object-type -- methods.ts supplies them */
export interface Value<D extends DType, S extends boolean> extends ValueMethods<D, S> {}
export interface Runnable<D extends DType> extends RunnableMethods<D> {}
export interface SkeletonPromise<D extends DType> extends SkeletonPromiseMethods<D> {}
/* eslint-enable @typescript-eslint/no-empty-object-type */

/** Any value of dtype `D`. `S` says whether a slot is beneath it. */
export abstract class Value<D extends DType = DType, S extends boolean = boolean> extends ValueBase<
  D,
  S
> {
  /** @internal */
  derive(operation: string, items: unknown[]): never {
    return build(PROMISES, operation, items) as never;
  }

  /** @internal */
  derivePair(operation: string, items: unknown[]): never {
    return buildAll(PROMISES, operation, items, 2) as never;
  }

  /** @internal */
  get hasData(): boolean {
    if (this.handle.isDisposed) return false;
    return this instanceof Tensor || (this instanceof CachedTensorPromise && this.hasRun);
  }

  /** A placeholder with this shape and dtype. */
  toSlot(): SkeletonSlot<D> {
    handleOf('toSlot', this);
    const items = [this.shape, this.dtype, this.isNumber];
    return build(SLOTS, 'slot', items, 'toSlot') as SkeletonSlot<D>;
  }

  /** @internal Only a template or `String()` may turn a value into a primitive. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new OpError(
      'InvalidArgument',
      `${headingOf(this)} is not a JavaScript number; in place of an operator use a method such as add(), mul() or greater(), or read it with item()`,
    );
  }
}

/** The class, dtype and shape. */
export function headingOf(value: ValueBase<DType, boolean>): string {
  // Subclasses come first. The keys survive a minifier, which the classes' own names do not.
  const classes = {
    SkeletonSlot,
    SkeletonPromise,
    BakedPromise,
    CachedTensorPromise,
    TensorPromise,
    DeviceTensor,
  };
  const name = Object.entries(classes).find(([, type]) => value instanceof type)?.[0] ?? 'Tensor';
  return `${name} ${value.handle.isDisposed ? '(disposed)' : typeText(value)}`;
}

/** A value without a slot beneath it, which can therefore be computed and read. */
export abstract class Runnable<D extends DType = DType> extends Value<D, false> {
  /** Computes this on the CPU, and returns a new handle to the result. */
  materialize(): Tensor<D> {
    return materializeAll([this])[0] as Tensor<D>;
  }

  /** Like `materialize`, but lets the event loop turn during long work. */
  async materializeAsync<K extends boolean = false>(
    options?: KeepOptions<K>,
  ): Promise<Result<D, NoInfer<K>>> {
    return (await materializeAllAsync([this], options))[0] as Result<D, K>;
  }

  /** An equal tensor that also keeps the packed form that `matmul` wants of its right operand. */
  packed(): Tensor<D> {
    return tensorFrom(Tensor<D>, 'packed', [this], ({ Tensors }) => Tensors.packed());
  }
}

/** Data that has been computed or uploaded. It never changes. */
export class Tensor<D extends DType = DType> extends Runnable<D> {
  /** A promise of this data, which is not copied. */
  toPromise(): TensorPromise<D> {
    return this.derive('toPromise', [this]);
  }
}

/**
 * A result that stays where it was computed, which may be the GPU. It has every lazy operation, and
 * never changes. Only asynchronous calls can use it, or what is built from it.
 */
export class DeviceTensor<D extends DType = DType> extends Runnable<D> {
  /** A copy that can be read at once. */
  async read(options?: Omit<RunOptions, 'device'>): Promise<Tensor<D>> {
    const request = { operation: 'read', items: [[this]], source: 'Promises' as const };
    const how = checkOptions('read', options, ['signal', 'onProgress']);
    return (await runInSlices(RESULTS, request, how))[0] as Tensor<D>;
  }
}

/** What an asynchronous run gives: a `DeviceTensor` if it keeps its results, and otherwise a `Tensor`. */
export type Result<D extends DType, K extends boolean> = K extends true
  ? DeviceTensor<D>
  : Tensor<D>;

/** A graph that has not run. Each `materialize()` runs it again. */
export class TensorPromise<D extends DType = DType> extends Runnable<D> {
  /** A promise that keeps its first result. */
  cache(): CachedTensorPromise<D> {
    return tensorFrom(CachedTensorPromise<D>, 'cache', [this], ({ Tensors }) => Tensors.cache());
  }
}

/** Keeps its first result, whether it ran alone or under another graph, and then drops its inputs. */
export class CachedTensorPromise<D extends DType = DType> extends TensorPromise<D> {
  /** @internal */
  get hasRun(): boolean {
    return (handleOf('getCache', this).items[0] as Cell).pending === undefined;
  }

  /** This same promise, which already keeps its result. */
  override cache(): this {
    return this;
  }

  /** The result, if it has been computed. */
  getCache(): Tensor<D> | undefined {
    return this.hasRun ? this.materialize() : undefined;
  }

  /** The result, computed now if it has not been. */
  snapshot(): Tensor<D> {
    return this.materialize();
  }
}

/** The result of `compose`: a skeleton's graph, spliced into a larger one. */
export class BakedPromise<D extends DType = DType> extends TensorPromise<D> {}

/** A result with a slot or a symbolic size beneath it. Only a skeleton can run it. */
export class SkeletonPromise<D extends DType = DType> extends Value<D, true> {
  /** @internal */
  toJSON(): never {
    throw new OpError('InvalidArgument', `toJSON: ${headingOf(this)} has no values to write`);
  }
}

/** A placeholder for an input of a skeleton. */
export class SkeletonSlot<D extends DType = DType> extends SkeletonPromise<D> {
  // Keeps TypeScript from taking any SkeletonPromise for a slot.
  declare private readonly isSlot: true;
}

// `derive` and its pair are not public, and are called most.
for (const type of [
  Owned,
  Value,
  Runnable,
  Tensor,
  DeviceTensor,
  TensorPromise,
  CachedTensorPromise,
])
  guardMethods(type.prototype, ['derive', 'derivePair']);

export const PROMISES: Wrappers<Value> = [TensorPromise, SkeletonPromise];
export const RESULTS: Wrappers<Runnable> = [Tensor, DeviceTensor];
export const SLOTS: Wrappers<SkeletonSlot> = [SkeletonSlot, SkeletonSlot];

const runRoots = (native: Native): Tensor[] =>
  takeTensors(Tensor, 'materialize', native.Promises.materialize(), true);

export const materializeAll = (roots: readonly Runnable[]): Tensor[] =>
  withData('materialize', [roots], runRoots);

/** Materializes `result`. A gradient through it then fails for want of `source`, and does not stop. */
export const standIn = (result: Value, source: Value): Tensor =>
  tensorFrom(Tensor, 'materialize', [result, source], ({ Tensors }) => Tensors.standIn());

export function materializeAllAsync<K extends boolean = false>(
  roots: readonly Runnable[],
  options?: KeepOptions<K>,
): Promise<Result<DType, K>[]> {
  const request = { operation: 'materializeAsync', items: [roots], source: 'Promises' as const };
  return runInSlices(RESULTS, request, options) as Promise<Result<DType, K>[]>;
}
