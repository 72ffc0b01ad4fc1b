// The classes that users hold. They are in one file because each makes the others.
import { drawImage, type DrawnImage } from '../display/image.js';
import { bundleOf, elementOf, frame, typeText, type PageElement } from '../display/markup.js';
import { drawPlan } from '../display/plan-picture.js';
import { formatValues } from '../display/text.js';
import { chooseForm, drawValues, type DisplayOptions } from '../display/values.js';
import type { DType } from '../dtype.js';
import { runInSlices, type RunOptions } from '../engine/async-run.js';
import { build, buildAll, expectTensors, takeTensors, type Wrappers } from '../engine/calls.js';
import { cellForCache, type Cell } from '../engine/cells.js';
import { withData } from '../engine/exchange.js';
import { engine } from '../engine/native.js';
import { OpError } from '../errors.js';
import type { DataOf, ElementOf, Nested } from '../inference.js';
import { scope } from '../scope.js';
import { createSkeleton, type Skeleton } from '../skeleton.js';
import { guardMethods } from '../surplus.js';
import { readBytes, readData, readElements, readItem, readJson, readNested } from './read.js';
import { Statistics, type Mask } from './statistics.js';

/** Any value of dtype `D`. `S` says whether a slot is beneath it. */
export abstract class Value<
  D extends DType = DType,
  S extends boolean = boolean,
> extends Statistics<D, S> {
  /** @internal */
  derive(operation: string, items: readonly unknown[]): never {
    return build(PROMISES, operation, items) as never;
  }

  /** @internal */
  get hasData(): boolean {
    return hasData(this);
  }

  /** @internal */
  derivePair(operation: string, items: readonly unknown[]): never {
    return buildAll(PROMISES, operation, items, 2) as never;
  }

  /** A placeholder with this shape and dtype. */
  toSlot(): SkeletonSlot<D> {
    const slot = build(SLOTS, 'toSlot', [this]);
    slot.sources = undefined;
    return slot as SkeletonSlot<D>;
  }

  /** The class, dtype and shape, and the values if they are known. It runs nothing. */
  override toString(): string {
    const heading = headingOf(this);
    return hasData(this) ? `${heading}\n${scope(() => formatValues(this))}` : heading;
  }

  /**
   * HTML for a notebook: a table or heat map of the values if they are known, and otherwise a
   * picture of the graph and its fused plan. It runs nothing.
   */
  toHtml(options?: DisplayOptions): string {
    return drawValue('toHtml', this, options);
  }

  /** What `toHtml` gives, as a DOM element. */
  toElement(options?: DisplayOptions): PageElement {
    return elementOf(drawValue('toElement', this, options));
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): object {
    return bundleOf(this);
  }

  /** @internal Only a template or `String()` may turn a value into a primitive. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new OpError(
      'InvalidArgument',
      `${headingOf(this)} is not a JavaScript number; in place of an operator use a method such as add(), mul() or greater(), or read it with item()`,
    );
  }

  /** @internal */
  abstract toJSON(): unknown;
}

function lengthOf(value: Value): number {
  const [length] = value.shape;
  if (typeof length === 'number') return length;
  throw new OpError(
    'InvalidArgument',
    `cannot iterate over shape [${value.shape.join(', ')}], which needs a first axis of a plain size`,
  );
}

function* slicesOf<T extends Value>(value: Value, length: number): Generator<T, void> {
  for (let at = 0; at < length; at++) yield value.slice(at) as Value as T;
}

const hasData = (value: Value): value is Runnable =>
  !value.handle.isReleased &&
  (value instanceof Tensor || (value instanceof CachedTensorPromise && value.hasRun));

function headingOf(value: Value): string {
  // Subclasses come first. The keys survive a minifier, which the classes' own names do not.
  const classes = {
    SkeletonSlot,
    SkeletonPromise,
    BakedPromise,
    CachedTensorPromise,
    TensorPromise,
  };
  const name = Object.entries(classes).find(([, type]) => value instanceof type)?.[0] ?? 'Tensor';
  return `${name} ${value.handle.isReleased ? '(disposed)' : typeText(value)}`;
}

function drawValue(operation: string, value: Value, options?: DisplayOptions): string {
  const form = chooseForm(operation, options);
  const heading = headingOf(value);
  if (hasData(value))
    return frame(
      heading,
      scope(() => drawValues(operation, value, form)),
    );
  return frame(heading, value.handle.isReleased ? '' : drawPlan(value.explain().steps));
}

/** A value without a slot beneath it, which can therefore be computed and read. */
export abstract class Runnable<D extends DType = DType> extends Value<D, false> {
  /** Computes this on the CPU, and returns a new handle to the result. */
  materialize(): Tensor<D> {
    return materializeAll([this])[0] as Tensor<D>;
  }

  /** Like `materialize`, but lets the event loop turn during long work. */
  async materializeAsync(options?: RunOptions): Promise<Tensor<D>> {
    return (await materializeAllAsync([this], options))[0] as Tensor<D>;
  }

  /** An equal tensor that also keeps the packed form that `matmul` wants of its right operand. */
  packed(): Tensor<D> {
    expectTensors('packed', 1);
    return withData('packed', [this], (native) =>
      takeTensors(Tensor<D>, 'packed', native.Tensors.packed()),
    )[0];
  }

  /** The indices of the elements that are not zero, with shape `[count, rank]`. It runs at once. */
  override nonzero(): Tensor<'i32'> {
    return super.nonzero();
  }

  /** The elements, or rows, where `mask` is true. The mask has the shape of the first axes. It runs at once. */
  override filter(mask: Mask): Tensor<D> {
    return super.filter(mask);
  }

  /** The distinct elements, in ascending order and with at most one NaN. It runs at once. */
  override unique(): Tensor<D> {
    return super.unique();
  }

  /** A copy of the elements in row-major order. `bool` gives bytes, and `f16` gives `f32` values. */
  data(): DataOf[D] {
    return readData('data', this) as DataOf[D];
  }

  /** A copy of the elements as raw little-endian bytes. */
  bytes(): Uint8Array {
    return readBytes('bytes', this);
  }

  /** The elements as nested arrays, or one element at rank 0. */
  toArray(): Nested<ElementOf<D>> {
    return readNested(this) as Nested<ElementOf<D>>;
  }

  /** What `JSON.stringify` writes: `toArray()`, with a bigint as a number, or past 2^53 as a string. */
  toJSON(): Nested<number | boolean | string> {
    return readJson(this);
  }

  /** Goes along the first axis: over the elements of a vector, and otherwise over slices. It runs once. */
  [Symbol.iterator](): Iterator<ElementOf<D> | TensorPromise<D>, void> {
    const length = lengthOf(this);
    if (this.rank === 1) return readElements(this) as Iterator<ElementOf<D>, void>;
    // Each slice of a promise would compute all of it again.
    return slicesOf(this.explain().steps.length > 0 ? standIn(this, this) : this, length);
  }

  /** The only element. */
  item(): ElementOf<D> {
    return readItem('item', this) as ElementOf<D>;
  }

  /** One element, by one index for each axis. Negative indices count from the end. */
  get(...index: number[]): ElementOf<D> {
    if (index.length < this.rank || !index.every((position) => typeof position === 'number')) {
      throw new OpError(
        'InvalidArgument',
        `get: needs one number for each axis of shape [${this.shape.join(', ')}]`,
      );
    }
    return scope(() =>
      readItem('get', build(PROMISES, 'slice', [this, index], 'get') as Runnable),
    ) as ElementOf<D>;
  }

  /**
   * Draws a `[height, width]` or `[height, width, channels]` value as RGBA pixels. One to four
   * channels are grey, grey and alpha, RGB, or RGBA. Floats run from 0 to 1, and integers to 255.
   */
  toImageData(): DrawnImage {
    return drawImage(this);
  }
}

/** Data that has been computed or uploaded. It never changes. */
export class Tensor<D extends DType = DType> extends Runnable<D> {
  /** A promise of this data, which is not copied. */
  toPromise(): TensorPromise<D> {
    return this.derive('toPromise', [this]);
  }
}

/** A graph that has not run. Each `materialize()` runs it again. */
export class TensorPromise<D extends DType = DType> extends Runnable<D> {
  /** A promise that keeps its first result. */
  cache(): CachedTensorPromise<D> {
    const cached = build(CACHES, 'cache', [this]);
    cached.sources = cellForCache(
      engine().native.Promises.storageOf(cached.handle.id),
      cached.sources,
    );
    return cached as CachedTensorPromise<D>;
  }
}

/** Keeps its first result, whether it ran alone or under another graph, and then drops its inputs. */
export class CachedTensorPromise<D extends DType = DType> extends TensorPromise<D> {
  /** @internal */
  get hasRun(): boolean {
    this.handle.idFor('getCache');
    return (this.sources as Cell).pending === undefined;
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
  /** Plans this once, as a function of `slots`. */
  intoSkeleton(slots: readonly SkeletonSlot[]): Skeleton<D> {
    return createSkeleton(this, slots);
  }

  /** Goes over the slices along the first axis. */
  [Symbol.iterator](): Iterator<SkeletonPromise<D>, void> {
    return slicesOf(this, lengthOf(this));
  }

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

// Each class guards its own methods. `derive` and its pair are ours alone, and are called most.
const UNGUARDED = ['slice', 'get', 'toJSON', 'derive', 'derivePair'];
for (const type of [Tensor, TensorPromise, CachedTensorPromise, SkeletonPromise, Runnable])
  guardMethods(type.prototype, UNGUARDED);
for (
  let owner: object = Value.prototype;
  owner !== Object.prototype;
  owner = Object.getPrototypeOf(owner) as object
)
  guardMethods(owner, UNGUARDED);

export const PROMISES: Wrappers<Value> = [TensorPromise, SkeletonPromise];
export const SLOTS: Wrappers<SkeletonSlot> = [SkeletonSlot, SkeletonSlot];
const CACHES: Wrappers<CachedTensorPromise> = [CachedTensorPromise, CachedTensorPromise];

export function materializeAll(roots: readonly Runnable[]): Tensor[] {
  expectTensors('materialize', roots.length);
  return withData('materialize', [roots], (native) =>
    takeTensors(Tensor, 'materialize', native.Promises.materialize()),
  );
}

/** Materializes `result`. A gradient through it then fails for want of `source`, and does not stop. */
export function standIn(result: Value, source: Value): Tensor {
  const operation = 'materialize';
  expectTensors(operation, 1);
  return withData(operation, [result, source], (native) =>
    takeTensors(Tensor, operation, native.Tensors.standIn()),
  )[0];
}

export function materializeAllAsync(
  roots: readonly Runnable[],
  options?: RunOptions,
): Promise<Tensor[]> {
  return runInSlices(
    Tensor,
    {
      operation: 'materializeAsync',
      inputs: roots,
      outputCount: roots.length,
      start: (native) => native.Promises.start(),
    },
    options,
  );
}
