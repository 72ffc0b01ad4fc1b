// Copies a value's elements out of the engine.
import { dtypeInfo, storageOf, type DType } from '../base/dtype.js';
import { accessBytes, readNumber } from '../engine/tensors.js';
import { allocating, OpError } from '../base/errors.js';
import type { DataOf, Nested } from '../values/result-types.js';
import { scope } from '../values/scope.js';
import type { Scalar } from '../values/value-base.js';
import type { Value } from '../values/classes.js';

type Readable = Value<DType, false>;

// Past these, JavaScript's own heap would run out, which ends the process.
const MAX_PLAIN_NUMBERS = 2 ** 26;
const MAX_PLAIN_OBJECTS = 2 ** 24;

export function readBytes(operation: string, value: Readable): Uint8Array<ArrayBuffer> {
  const length = value.size * dtypeInfo(value.dtype).bytes;
  return accessBytes(operation, value, length, (bytes) =>
    allocating(operation, length, () => bytes.slice()),
  );
}

function checkPlainSize(operation: string, value: Readable, arrays: number): void {
  const bigints = typeof dtypeInfo(value.dtype).max === 'bigint' ? value.size : 0;
  if (value.size <= MAX_PLAIN_NUMBERS && arrays + bigints <= MAX_PLAIN_OBJECTS) return;
  throw new OpError(
    'LimitExceeded',
    `${operation}: shape [${value.shape.join(', ')}] is too large for plain arrays, which may hold 2^26 ` +
      'numbers, or 2^24 bigints and rows; read a slice, or a typed array or bytes',
  );
}

export function readData(operation: string, value: Readable): DataOf[DType] {
  const { dtype } = value;
  if (dtype === 'f16') return scope(() => readData(operation, value.cast('f32')));
  if (dtype !== 'u128')
    return new (storageOf(dtype))(readBytes(operation, value).buffer) as DataOf[DType];
  checkPlainSize(operation, value, 0);
  const words = new BigUint64Array(readBytes(operation, value).buffer);
  return Array.from({ length: value.size }, (_, i) => (words[2 * i + 1] << 64n) | words[2 * i]);
}

const elementAt = (data: DataOf[DType], dtype: DType, index: number): Scalar =>
  dtype === 'bool' ? data[index] === 1 : data[index];

export function readItem(operation: string, value: Readable): Scalar {
  const number = readNumber(operation, value);
  if (number !== undefined) return number;
  if (value.size !== 1) {
    throw new OpError(
      'InvalidArgument',
      `${operation}: shape [${value.shape.join(', ')}] does not have exactly one element`,
    );
  }
  return elementAt(readData(operation, value), value.dtype, 0);
}

export function* readElements(vector: Readable): Generator<Scalar, void> {
  const { dtype } = vector;
  const data = readData('toArray', vector);
  for (let at = 0; at < data.length; at++) yield elementAt(data, dtype, at);
}

export function readJson(value: Readable): Nested<number | boolean | string> {
  // JSON has no bigints, and its readers round a number past 2^53.
  const toJsonValue = (item: Nested<Scalar>): Nested<number | boolean | string> => {
    if (typeof item === 'object') return item.map(toJsonValue);
    if (typeof item !== 'bigint') return item;
    return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
  };
  return toJsonValue(readNested(value));
}

export function readNested(value: Readable): Nested<Scalar> {
  const { shape, dtype } = value;
  checkPlainSize(
    'toArray',
    value,
    shape.slice(0, -1).reduceRight((inner, size) => size * (1 + inner), 0),
  );
  const data = readData('toArray', value);
  let next = 0;
  const nest = (axis: number): Nested<Scalar> => {
    if (axis === shape.length) return elementAt(data, dtype, next++);
    const items = [];
    for (let i = 0; i < shape[axis]; i++) items.push(nest(axis + 1));
    return items;
  };
  return nest(0);
}
