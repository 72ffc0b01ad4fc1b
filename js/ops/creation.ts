// Functions that make values.
import { checkOptions, invalid, isPlainObject } from '../base/arguments.js';
import type { Dim, Size } from '../values/dim.js';
import { bytesOf, checkedInfo, type DType, type TypedArray } from '../base/dtype.js';
import { build } from '../engine/calls.js';
import { accessBytes, allocate } from '../engine/tensors.js';
import { OpError } from '../base/errors.js';
import type { DefaultDType, DTypeOf, HasSlot, Nested, PromoteAll } from '../values/result-types.js';
import { scope } from '../values/scope.js';
import { refuseSurplus } from '../base/surplus.js';
import { fitShape, upload, uploadBytes, type NestedValues } from '../values/upload.js';
import type { Lazy, Numbers, Operand, Scalar, Shape } from '../values/value-base.js';
import {
  PROMISES,
  SLOTS,
  Tensor,
  type SkeletonPromise,
  type SkeletonSlot,
  type Value,
} from '../values/classes.js';
import { besideEachOther, operandBeside } from './array-operands.js';
import { composite, flat, term } from './composite.js';

/** The options of a function that makes `f64` values unless told otherwise. */
export interface DTypeOption<D extends DType> {
  /** The dtype of the result. */
  dtype?: D;
}

/** Options of `tensor`. */
export interface TensorOptions<D extends DType> extends DTypeOption<D> {
  /** Another shape for the same elements, in which one size may be -1. */
  shape?: number | readonly number[];
}

/** Options of `linspace` and `geomspace`. */
export interface LinspaceOptions<D extends DType> extends DTypeOption<D> {
  /** Whether `stop` is the last value, which is the default, or would be the next. */
  endpoint?: boolean;
}

/** Options of `eye`. */
export interface EyeOptions<D extends DType, C extends Size> extends DTypeOption<D> {
  /** The default is as many as there are rows. */
  columns?: C;
  /** How far above the main diagonal the ones are. The default is 0. */
  k?: number;
}

export type Made<D extends DType, T> = Lazy<NoInfer<D>, HasSlot<T>>;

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
  shape: number | readonly number[],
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
export function zeros<T extends Shape | Size, D extends DType = 'f64'>(
  shape: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  refuseSurplus('zeros', arguments, typeof options === 'number' ? 1 : 2);
  return make('zeros', [shape], options);
}

/** A value of this shape with 1 everywhere. */
export function ones<T extends Shape | Size, D extends DType = 'f64'>(
  shape: T,
  options?: DTypeOption<D>,
): Made<D, T> {
  refuseSurplus('ones', arguments, typeof options === 'number' ? 1 : 2);
  return make('ones', [shape], options);
}

/** A value of this shape with `value` everywhere. */
export function full<T extends Shape | Size, V extends Operand, D extends DType = 'f64'>(
  shape: T,
  value: V,
  options?: DTypeOption<D>,
): Made<D, T | V> {
  refuseSurplus('full', arguments, 3);
  return make('full', [shape, operandBeside('full', value, options?.dtype ?? 'f64')], options);
}

/** The identity matrix. */
export function eye<T extends Size, D extends DType = 'f64', C extends Size = T>(
  size: T,
  options?: EyeOptions<D, C>,
): Made<D, T | C> {
  refuseSurplus('eye', arguments, 2);
  const { columns = size, k = 0, dtype } = checkOptions('eye', options, ['columns', 'k', 'dtype']);
  return make('eye', [size, columns, k], { dtype });
}

/** `count` evenly spaced values, from `start` to `stop` inclusive. */
export function linspace<T extends Size, D extends DType = 'f64'>(
  start: number,
  stop: number,
  count: T,
  options?: LinspaceOptions<D>,
): Made<D, T> {
  refuseSurplus('linspace', arguments, 4);
  const { endpoint = true, dtype } = checkOptions('linspace', options, ['endpoint', 'dtype']);
  return make('linspace', [start, stop, count, endpoint], { dtype });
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

// A plain array takes the dtype of the values beside it.
type Typed<T> = [Exclude<T, readonly unknown[]>] extends [never]
  ? T
  : Exclude<T, readonly unknown[]>;
export type Joined<T extends readonly Numbers[]> = Lazy<
  PromoteAll<Extract<DTypeOf<Typed<T[number]>>, DType>>,
  HasSlot<T>
>;

/** Joins values along an axis that they have. An axis of `null` flattens them first. */
export function concat<T extends readonly Numbers[]>(values: T, axis?: number | null): Joined<T> {
  refuseSurplus('concat', arguments, 2);
  const parts = besideEachOther('concat', values);
  if (axis === null && Array.isArray(parts))
    return composite('concat', () => concat(parts.map((part) => flat(term(part)))));
  return build(PROMISES, 'concat', [parts, axis]) as never;
}

/** Joins values of one shape along a new axis. */
export function stack<T extends readonly Numbers[]>(values: T, axis?: number): Joined<T> {
  refuseSurplus('stack', arguments, 2);
  return build(PROMISES, 'stack', [besideEachOther('stack', values), axis]) as never;
}

/** A placeholder for an input of a skeleton. */
export function slot<D extends DType>(shape: Shape | Size, dtype: D): SkeletonSlot<D> {
  refuseSurplus('slot', arguments, 2);
  return build(SLOTS, 'slot', [shape, dtype, false]) as SkeletonSlot<D>;
}
