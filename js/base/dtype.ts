// The dtypes, and the typed arrays that hold them.
import { describe, tagOf } from './arguments.js';
import { OpError } from './errors.js';
import { refuseSurplus } from './surplus.js';

// In the engine's order.
const STORAGE = {
  bool: Uint8Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  u64: BigUint64Array,
  f16: Uint16Array,
  f32: Float32Array,
  f64: Float64Array,
  u128: BigUint64Array,
  bf16: Uint16Array,
  c64: Float32Array,
  c128: Float64Array,
};

/** The type of a tensor's elements. */
export type DType = keyof typeof STORAGE;

export const DTYPES = Object.keys(STORAGE) as DType[];

/** An element of a `c64` or `c128` value. It is a scalar operand too. */
export interface Complex {
  /** The real part. */
  readonly re: number;
  /** The imaginary part. */
  readonly im: number;
}

export const isComplexScalar = (value: unknown): value is Complex =>
  typeof (value as Complex | null)?.re === 'number' && typeof (value as Complex).im === 'number';

export const isComplex = (dtype: unknown): boolean => dtype === 'c64' || dtype === 'c128';
export const isHalf = (dtype: unknown): boolean => dtype === 'f16' || dtype === 'bf16';

/** The dtype of a complex one's parts. Any other is its own. */
export const partDType = (dtype: DType): DType =>
  dtype === 'c64' ? 'f32' : dtype === 'c128' ? 'f64' : dtype;

/** The properties of a dtype. For a complex one, the limits are those of each part. */
export interface DTypeInfo {
  /** The dtype itself. */
  readonly name: DType;
  /** The size of one element. */
  readonly bytes: number;
  /** The family that it belongs to. */
  readonly kind: 'bool' | 'int' | 'uint' | 'float' | 'complex';
  /** The least finite value: a bigint for integers of 64 bits and up. */
  readonly min: number | bigint;
  /** The greatest finite value: a bigint for integers of 64 bits and up. */
  readonly max: number | bigint;
  /** The distance from 1 to the next float, and 0 for other kinds. */
  readonly eps: number;
}

const FLOAT_LIMITS: Partial<Record<DType, readonly [max: number, eps: number]>> = {
  f16: [65504, 2 ** -10],
  bf16: [(2 - 2 ** -7) * 2 ** 127, 2 ** -7],
  f32: [(2 - 2 ** -23) * 2 ** 127, 2 ** -23],
  f64: [Number.MAX_VALUE, Number.EPSILON],
};

function computeInfo(name: DType): DTypeInfo {
  if (name === 'bool') return { name, bytes: 1, kind: 'bool', min: 0, max: 1, eps: 0 };
  const bytes = Number(name.replace(/\D+/, '')) / 8;
  const limits = FLOAT_LIMITS[partDType(name)];
  const kind = isComplex(name) ? 'complex' : 'float';
  if (limits) return { name, bytes, kind, min: -limits[0], max: limits[0], eps: limits[1] };
  const signed = name.startsWith('i');
  const bound = 1n << BigInt(8 * bytes - (signed ? 1 : 0));
  const exact = bytes < 8 ? Number : BigInt;
  return {
    name,
    bytes,
    kind: signed ? 'int' : 'uint',
    min: exact(signed ? -bound : 0n),
    max: exact(bound - 1n),
    eps: 0,
  };
}

const INFO = new Map(DTYPES.map((name) => [name, Object.freeze(computeInfo(name))]));

export function checkedInfo(operation: string, dtype: DType): DTypeInfo {
  const info = INFO.get(dtype);
  if (info) return info;
  throw new OpError(
    'UnsupportedDType',
    `${operation}: unknown dtype ${describe(dtype)}; the dtypes are ${DTYPES.join(' ')}`,
  );
}

/** A dtype's name, width, kind, range and precision. */
export function dtypeInfo(dtype: DType): DTypeInfo {
  refuseSurplus('dtypeInfo', arguments, 1);
  return checkedInfo('dtypeInfo', dtype);
}

/** The typed array with a dtype's bytes. A 16-bit float is its bits, and a u128 or a complex value two entries. */
export const storageOf = <D extends DType>(dtype: D): (typeof STORAGE)[D] => STORAGE[dtype];

/** Any of JavaScript's typed arrays. */
export type TypedArray =
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

const DTYPE_BY_TAG = new Map<string, DType>([
  ...DTYPES.filter((name) => !/^(b|c|f16|u128)/.test(name)).map(
    (name) => [STORAGE[name].name, name] as const,
  ),
  ['Uint8ClampedArray', 'u8'],
  ['Float16Array', 'f16'],
]);

/** Undefined for anything but a typed array. */
export const dtypeOfArray = (value: unknown): DType | undefined =>
  ArrayBuffer.isView(value) ? DTYPE_BY_TAG.get(tagOf(value)) : undefined;

/** The bytes of a buffer or of a view of one, without a copy. Undefined for anything else. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  const isView = ArrayBuffer.isView(value);
  if (!isView && !['ArrayBuffer', 'SharedArrayBuffer'].includes(tagOf(value))) return undefined;
  // A detached buffer reads as empty, but refuses new views.
  if ((value as ArrayBuffer).byteLength === 0) return new Uint8Array(0);
  return isView
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value as ArrayBuffer);
}

/** A dtype and a shape as text, such as `f32[2, 3]`. */
export const typeText = (value: { dtype: string; shape: readonly unknown[] }): string =>
  `${value.dtype}[${value.shape.join(', ')}]`;
