// Plans that are made once and run many times.
import type { DType } from '../base/dtype.js';
import { runInSlices, type KeepOptions } from '../engine/async-run.js';
import { buildAll } from '../engine/calls.js';
import { results } from '../engine/exchange.js';
import { SKELETON, SkeletonHandle, type Handle } from '../engine/handles.js';
import type { Native } from '../engine/native.js';
import { handleOf, Owned } from '../engine/references.js';
import { makeSkeleton, withData } from '../engine/sending.js';
import { takeTensors } from '../engine/tensors.js';
import type { SkeletonMethods } from '../methods.js';
import type { HasSlot } from './result-types.js';
import { guardMethods } from '../base/surplus.js';
import {
  BakedPromise,
  RESULTS,
  SkeletonPromise,
  Tensor,
  type Result,
  type Runnable,
  type Value,
} from './classes.js';

/** The dtype of a skeleton's one output, or those of its several. */
export type Outputs = DType | readonly DType[];

type TensorsOf<O extends Outputs, Keeps extends boolean = false> = O extends DType
  ? Result<O, Keeps>
  : { -readonly [K in keyof O]: Result<O[K] & DType, Keeps> };
type Composed<D extends DType, S> = S extends true ? SkeletonPromise<D> : BakedPromise<D>;
type ComposedOf<O extends Outputs, S> = O extends DType
  ? Composed<O, S>
  : { -readonly [K in keyof O]: Composed<O[K] & DType, S> };

const hasSlot = (operand: unknown): boolean => operand instanceof SkeletonPromise;

const runSkeleton = (native: Native): Tensor[] =>
  takeTensors(Tensor, 'run', native.Skeletons.run(), true);

/* eslint-disable @typescript-eslint/no-unsafe-declaration-merging -- methods.ts supplies them */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type, @typescript-eslint/no-unused-vars -- it must repeat the class's parameter
export interface Skeleton<O extends Outputs> extends SkeletonMethods {}

/** A plan made once. Its results are an array if it was made from an array of outputs. */
export class Skeleton<O extends Outputs = Outputs> extends Owned {
  /** @internal What it has computed ahead, and no earlier skeleton shares. */
  ownBytes = 0;
  readonly #outputCount: number;
  readonly #givesArray: boolean;

  /** @internal */
  constructor(handle: Handle, outputCount: number, givesArray: boolean) {
    super(handle);
    this.#outputCount = outputCount;
    this.#givesArray = givesArray;
  }

  #shaped(outputs: unknown[]): never {
    return (this.#givesArray ? outputs : outputs[0]) as never;
  }

  /** Runs the plan on one input for each slot, in order. */
  run(inputs: readonly Runnable[]): TensorsOf<O> {
    return this.#shaped(withData('run', [handleOf('run', this), inputs], runSkeleton));
  }

  /** @internal Whether inputs of these dtypes and shapes would run. */
  accepts(inputs: readonly Value[]): boolean {
    const items = [handleOf('run', this), inputs];
    return withData('run', items, (native) => native.Skeletons.check() >= 0);
  }

  /** Like `run`, but lets the event loop turn during long work. */
  async runAsync<K extends boolean = false>(
    inputs: readonly Runnable[],
    options?: KeepOptions<K>,
  ): Promise<TensorsOf<O, NoInfer<K>>> {
    const operation = 'runAsync';
    const items = [handleOf(operation, this), inputs];
    return this.#shaped(
      await runInSlices(RESULTS, { operation, items, source: 'Skeletons' }, options),
    );
  }

  /** Splices the skeleton's graph over `operands`, so that it fuses with what is around it. */
  compose<T extends readonly Value[]>(operands: T): ComposedOf<O, HasSlot<T>> {
    const items = [handleOf('compose', this), operands];
    // The types cannot know which outputs use the operand with the slot, so all are alike.
    const isSlotted = Array.isArray(operands) && operands.some(hasSlot);
    const wrappers = [isSlotted ? SkeletonPromise : BakedPromise, SkeletonPromise] as const;
    return this.#shaped(buildAll<Value>(wrappers, 'compose', items, this.#outputCount));
  }
}

guardMethods(Skeleton.prototype);

export function createSkeleton<O extends Outputs>(outputs: unknown, slots: unknown): Skeleton<O> {
  const list: readonly unknown[] = Array.isArray(outputs) ? outputs : [outputs];
  const items = [list, slots];
  const handle = new SkeletonHandle(makeSkeleton('intoSkeleton', items), SKELETON, items);
  const skeleton = new Skeleton<O>(handle, list.length, list === outputs);
  [skeleton.ownBytes] = results();
  return skeleton;
}
