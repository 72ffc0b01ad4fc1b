// Reading elements, and iterating.
import type { Complex, DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { build } from '../engine/calls.js';
import { planOf } from '../engine/plan.js';
import {
  PROMISES,
  standIn,
  Value,
  type Runnable,
  type SkeletonPromise,
  type TensorPromise,
} from '../values/classes.js';
import type { DataOf, ElementOf, Nested } from '../values/result-types.js';
import { scope } from '../values/scope.js';
import { readBytes, readData, readElements, readItem, readJson, readNested } from './copy-out.js';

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

export abstract class ReadingMethods<D extends DType> extends Value<D, false> {
  /** A copy of the elements in row-major order. `bool` gives bytes, 16-bit floats give `f32` values, and a complex element its two parts. */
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
  toJSON(): Nested<D extends 'c64' | 'c128' ? Complex : number | boolean | string> {
    return readJson(this) as never;
  }

  /** Goes along the first axis: over the elements of a vector, and otherwise over slices. It runs once. */
  [Symbol.iterator](): Iterator<ElementOf<D> | TensorPromise<D>, void> {
    const length = lengthOf(this);
    if (this.rank === 1) return readElements(this) as Iterator<ElementOf<D>, void>;
    // Each slice of a promise would compute all of it again.
    return slicesOf(planOf(this, 'cpu').length > 0 ? standIn(this, this) : this, length);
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
}

export abstract class SymbolicIterationMethod<D extends DType> extends Value<D, true> {
  /** Goes over the slices along the first axis. */
  [Symbol.iterator](): Iterator<SkeletonPromise<D>, void> {
    return slicesOf(this, lengthOf(this));
  }
}
