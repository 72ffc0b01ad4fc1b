// Plans that are made once and run many times.
import type { DType } from '../base/dtype.js';
import { runInSlices, type RunOptions } from '../engine/async-run.js';
import { expectTensors, takeTensors, wrapPromise } from '../engine/calls.js';
import { cellFor, type Sources } from '../engine/cells.js';
import { checked, results, withData } from '../engine/exchange.js';
import { Handle } from '../engine/handles.js';
import { lastMessage } from '../engine/native.js';
import { Owned } from '../engine/references.js';
import type { SkeletonMethods } from '../methods.js';
import type { HasSlot } from './result-types.js';
import { guardMethods } from '../base/surplus.js';
import { BakedPromise, SkeletonPromise, Tensor, type Runnable, type Value } from './classes.js';

/** The dtype of a skeleton's one output, or those of its several. */
export type Outputs = DType | readonly DType[];

type TensorsOf<O extends Outputs> = O extends DType
  ? Tensor<O>
  : { -readonly [K in keyof O]: Tensor<O[K] & DType> };
type Composed<D extends DType, S> = S extends true ? SkeletonPromise<D> : BakedPromise<D>;
type ComposedOf<O extends Outputs, S> = O extends DType
  ? Composed<O, S>
  : { -readonly [K in keyof O]: Composed<O[K] & DType, S> };

const hasSlot = (operand: unknown): boolean => operand instanceof SkeletonPromise;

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
  constructor(handle: Handle, sources: Sources, outputCount: number, givesArray: boolean) {
    super(handle, sources);
    this.#outputCount = outputCount;
    this.#givesArray = givesArray;
  }

  #shaped(outputs: unknown[]): never {
    return (this.#givesArray ? outputs : outputs[0]) as never;
  }

  /** Runs the plan on one input for each slot, in order. */
  run(inputs: readonly Runnable[]): TensorsOf<O> {
    const id = this.handle.idFor('run');
    expectTensors('run', this.#outputCount);
    return this.#shaped(
      withData(
        'run',
        [inputs],
        (native) => takeTensors(Tensor, 'run', native.Skeletons.run(id)),
        this.sources,
      ),
    );
  }

  /** Like `run`, but lets the event loop turn during long work. */
  async runAsync(inputs: readonly Runnable[], options?: RunOptions): Promise<TensorsOf<O>> {
    const operation = 'runAsync';
    const id = this.handle.idFor(operation);
    const { sources } = this;
    return this.#shaped(
      await runInSlices(
        Tensor,
        {
          operation,
          inputs,
          outputCount: this.#outputCount,
          start: (native) => native.Skeletons.start(id),
          sources,
        },
        options,
      ),
    );
  }

  /** Splices the skeleton's graph over `operands`, so that it fuses with what is around it. */
  compose<T extends readonly Value[]>(operands: T): ComposedOf<O, HasSlot<T>> {
    const operation = 'compose';
    const id = this.handle.idFor(operation);
    expectTensors(operation, this.#outputCount);
    const outputs = withData(
      operation,
      [operands],
      (native, beneath) => {
        const count = checked(operation, native.Skeletons.compose(id));
        // The types cannot know which outputs use the operand with the slot, so all are alike.
        const wrapper = operands.some(hasSlot) ? SkeletonPromise : BakedPromise;
        return Array.from(results().subarray(0, count), (promise) =>
          wrapPromise<Value>([wrapper, SkeletonPromise], promise, beneath),
        );
      },
      this.sources,
    );
    return this.#shaped(outputs);
  }
}

guardMethods(Skeleton.prototype);

export function createSkeleton<O extends Outputs>(outputs: unknown, slots: unknown): Skeleton<O> {
  const list: readonly unknown[] = Array.isArray(outputs) ? outputs : [outputs];
  return withData('intoSkeleton', [list, slots], ({ Skeletons }) => {
    const handle = new Handle('Skeletons', checked('intoSkeleton', Skeletons.create()));
    const ownBytes = results()[0];
    const storages = lastMessage().match(/\d+/g) ?? [];
    const skeleton = new Skeleton<O>(
      handle,
      storages.map((id) => cellFor(Number(id))),
      list.length,
      list === outputs,
    );
    skeleton.ownBytes = ownBytes;
    return skeleton;
  });
}
