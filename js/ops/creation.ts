// Functions that make values.
import { checkOptions, invalid, isPlainObject } from '../base/arguments.js';
import type { Dim, Size } from '../values/dim.js';
import { bytesOf, checkedInfo, type DType, type TypedArray } from '../base/dtype.js';
import { build } from '../engine/calls.js';
import { accessBytes, allocate } from '../engine/tensors.js';
import { OpError } from '../base/errors.js';
import type { HasSlot, Nested, PromoteAll } from '../values/result-types.js';
import { scope } from '../values/scope.js';
import { refuseSurplus } from '../base/surplus.js';
import { fitShape, upload, uploadBytes, type NestedValues } from '../values/upload.js';
import type { Lazy, Operand, RealScalar, Scalar, Shape } from '../values/value-base.js';
import {
  PROMISES,
  SLOTS,
  Tensor,
  type SkeletonPromise,
  type SkeletonSlot,
  type Value,
} from '../values/classes.js';

/** The options of a function that makes `f64` values unless told otherwise. */
export interface DTypeOption<D extends DType> {
  /** The dtype of the result. */
  dtype?: D;
}

/** Options of `tensor`. */
export interface TensorOptions<D extends DType> extends DTypeOption<D> {
  /** Another shape for the same elements, in which one size may be -1. */
  shape?: readonly number[];
}

interface ArrayDTypes {
  Int8Array: 'i8';
  Int16Array: 'i16';
  Int32Array: 'i32';
  BigInt64Array: 'i64';
  Uint8Array: 'u8';
  Uint8ClampedArray: 'u8';
  Uint16Array: 'u16';
  Uint32Array: 'u32';
  BigUint64Array: 'u64';
  Float32Array: 'f32';
  Float64Array: 'f64';
}

type DefaultDType<T> = [T] extends [Nested<never>]
  ? 'f64'
  : [T] extends [Nested<boolean>]
    ? 'bool'
    : [T] extends [Nested<bigint | boolean>]
      ? 'i64'
      : [T] extends [Nested<{ readonly [Symbol.toStringTag]: infer Tag extends keyof ArrayDTypes }>]
        ? ArrayDTypes[Tag]
        : [T] extends [Nested<RealScalar | TypedArray>]
          ? 'f64'
          : 'c128';

type Made<D extends DType, T> = Lazy<NoInfer<D>, HasSlot<T>>;

const make = (operation: string, items: unknown[], options?: DTypeOption<DType>): never =>
  build(PROMISES, operation, [
    ...items,
    checkOptions(operation, options, ['dtype']).dtype,
  ]) as never;

function stackSizes(nested: NestedValues, dtype: DType, shape: unknown): Value {
  return scope(() => {
    const elements: Value[] = [];
    nested.forEach((element) =>
      elements.push(build(PROMISES, 'full', [[], element, dtype], 'tensor')),
    );
    return stack(elements).reshape(fitShape('tensor', shape ?? nested.shape, elements.length));
  });
}

/**
 * Copies a scalar, nested arrays or a typed array into a new tensor. Numbers default to `f64`, bigints
 * to `i64`, booleans to `bool`, `{ re, im }` to `c128`, and a typed array to its own type.
 */
export function tensor<T extends Nested<Scalar | TypedArray>, D extends DType = DefaultDType<T>>(
  values: T,
  options?: TensorOptions<D>,
): Tensor<NoInfer<D>>;
/** With a symbolic size among the values, the result is a promise, by default of `i64`. */
export function tensor<D extends DType = 'i64'>(
  values: Nested<Scalar | Dim>,
  options?: TensorOptions<D>,
): SkeletonPromise<NoInfer<D>>;
export function tensor(values: unknown, options?: TensorOptions<DType>): Value {
  refuseSurplus('tensor', arguments, 2);
  const { shape, dtype } = checkOptions('tensor', options, ['shape', 'dtype']);
  return upload<Value>(Tensor, 'tensor', values, { shape, dtype }, (nested) =>
    stackSizes(nested, dtype ?? 'i64', shape),
  );
}

/**
 * A number that a compiled function takes as a run-time input, so that a new value does not trace it
 * again. Like a plain number, it takes the dtype of the float tensor beside it.
 */
export function scalar(value: number): Tensor<'f64'> {
  refuseSurplus('scalar', arguments, 1);
  if (typeof value !== 'number') throw invalid('scalar', 'the value', 'a number', value);
  const bytes = new Uint8Array(Float64Array.of(value).buffer);
  const number = allocate(Tensor<'f64'>, 'scalar', [], 'f64', true);
  accessBytes('scalar', number, bytes.length, (target) => target.set(bytes));
  return number;
}

/** Copies raw little-endian bytes, in row-major order, into a new tensor. */
export function fromBytes<D extends DType>(
  bytes: ArrayBufferView | ArrayBufferLike,
  dtype: D,
  shape: readonly number[],
): Tensor<D> {
  refuseSurplus('fromBytes', arguments, 3);
  const source = bytesOf(bytes);
  if (!source)
    throw invalid('fromBytes', 'the bytes', 'a typed array, a DataView or an ArrayBuffer', bytes);
  const count = source.length / checkedInfo('fromBytes', dtype).bytes;
  if (!Number.isInteger(count)) {
    throw new OpError(
      'InvalidArgument',
      `fromBytes: ${source.length} bytes are not a whole number of ${dtype} values`,
    );
  }
  return uploadBytes(Tensor<D>, 'fromBytes', source, dtype, fitShape('fromBytes', shape, count));
}

/** A value of this shape with 0 everywhere. */
export function zeros<T extends Shape, D extends DType = 'f64'>(
  shape: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  refuseSurplus('zeros', arguments, 2);
  return make('zeros', [shape], options);
}

/** A value of this shape with 1 everywhere. */
export function ones<T extends Shape, D extends DType = 'f64'>(
  shape: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  refuseSurplus('ones', arguments, 2);
  return make('ones', [shape], options);
}

/** A value of this shape with `value` everywhere. */
export function full<T extends Shape, V extends Operand, D extends DType = 'f64'>(
  shape: T,
  value: V,
  options?: DTypeOption<D>,
): Made<D, T | V> {
  refuseSurplus('full', arguments, 3);
  return make('full', [shape, value], options);
}

/** The identity matrix. */
export function eye<T extends Size, D extends DType = 'f64'>(
  size: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  refuseSurplus('eye', arguments, 2);
  return make('eye', [size], options);
}

/** `count` evenly spaced values, from `start` to `stop` inclusive. */
export function linspace<T extends Size, D extends DType = 'f64'>(
  start: number,
  stop: number,
  count: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  refuseSurplus('linspace', arguments, 4);
  return make('linspace', [start, stop, count], options);
}

/** An end of a range of values. */
type Bound = Size | bigint;

/** The values from `start`, or 0, up to but not including `stop`, `step` apart. */
export function arange<T extends Bound, D extends DType = 'f64'>(
  stop: T,
  options?: DTypeOption<D>,
): Made<D, T>;
export function arange<A extends Bound, B extends Bound, D extends DType = 'f64'>(
  start: A,
  stop: B,
  options?: DTypeOption<D>,
): Made<D, A | B>;
export function arange<A extends Bound, B extends Bound, D extends DType = 'f64'>(
  start: A,
  stop: B,
  step?: number | bigint,
  options?: DTypeOption<D>,
): Made<D, A | B>;
export function arange(...items: unknown[]): Value {
  const optionsAt = items.findIndex((item, at) => at === 3 || (at > 0 && isPlainObject(item)));
  refuseSurplus('arange', items, optionsAt < 0 ? 3 : optionsAt + 1);
  const options = optionsAt < 0 ? undefined : items.splice(optionsAt)[0];
  const [first, second, step = 1] = items;
  return make(
    'arange',
    second === undefined ? [0, first, step] : [first, second, step],
    options as DTypeOption<DType>,
  );
}

type Joined<T extends readonly Value[]> = Lazy<PromoteAll<T[number]['dtype']>, HasSlot<T>>;

/** Joins values along an axis that they have. */
export function concat<T extends readonly Value[]>(values: T, axis?: number): Joined<T> {
  refuseSurplus('concat', arguments, 2);
  return build(PROMISES, 'concat', [values, axis]) as never;
}

/** Joins values of one shape along a new axis. */
export function stack<T extends readonly Value[]>(values: T, axis?: number): Joined<T> {
  refuseSurplus('stack', arguments, 2);
  return build(PROMISES, 'stack', [values, axis]) as never;
}

/** A placeholder for an input of a skeleton. */
export function slot<D extends DType>(shape: Shape, dtype: D): SkeletonSlot<D> {
  refuseSurplus('slot', arguments, 2);
  return build(SLOTS, 'slot', [shape, dtype, false]) as SkeletonSlot<D>;
}
