// The engine's rules for result dtypes, restated as types so that TypeScript can infer them.
import type { Dim } from './dim.js';
import type { Complex, DType } from '../base/dtype.js';

/** The real floats. */
export type FloatDType = 'f16' | 'bf16' | 'f32' | 'f64';
export type ComplexDType = 'c64' | 'c128';
type Inexact = FloatDType | ComplexDType;
type Doubles = 'f64' | 'c128';
type Singles = 'f32' | 'c64' | Doubles;

// The dtypes that can hold each one's values.
interface HeldBy {
  bool: Exclude<DType, 'u128'>;
  u8: 'u8' | 'u16' | 'u32' | 'u64' | 'i16' | 'i32' | 'i64' | Inexact;
  u16: 'u16' | 'u32' | 'u64' | 'i32' | 'i64' | Singles;
  u32: 'u32' | 'u64' | 'i64' | Doubles;
  u64: 'u64' | Doubles;
  i8: 'i8' | 'i16' | 'i32' | 'i64' | Inexact;
  i16: 'i16' | 'i32' | 'i64' | Singles;
  i32: 'i32' | 'i64' | Doubles;
  i64: 'i64' | Doubles;
  f16: 'f16' | Singles;
  bf16: 'bf16' | Singles;
  f32: Singles;
  f64: Doubles;
  c64: ComplexDType;
  c128: 'c128';
  u128: 'u128';
}

type Ascending = [
  'bool',
  'u8',
  'i8',
  'u16',
  'i16',
  'u32',
  'i32',
  'u64',
  'i64',
  'f16',
  'bf16',
  'f32',
  'f64',
  'c64',
  'c128',
  'u128',
];

type Narrowest<Allowed, Rest = Ascending> = Rest extends [infer Head extends DType, ...infer Tail]
  ? Head extends Allowed
    ? Head
    : Narrowest<Allowed, Tail>
  : never;

/** The dtype in which tensors of `A` and `B` meet. */
export type Promote<A extends DType, B extends DType> = A extends DType
  ? B extends DType
    ? Narrowest<HeldBy[A] & HeldBy[B]>
    : never
  : never;

/** The dtype in which tensors of all the dtypes in the union `D` meet. */
export type PromoteAll<D extends DType> = DType extends D
  ? DType
  : (D extends DType ? (held: HeldBy[D]) => void : never) extends (held: infer Common) => void
    ? Narrowest<Common>
    : never;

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

/** The dtype that `tensor` gives these values. */
export type DefaultDType<T> = [T] extends [Nested<never>]
  ? 'f64'
  : [T] extends [Nested<boolean>]
    ? 'bool'
    : [T] extends [Nested<bigint | boolean>]
      ? 'i64'
      : [T] extends [Nested<{ readonly [Symbol.toStringTag]: infer Tag extends keyof ArrayDTypes }>]
        ? ArrayDTypes[Tag]
        : [T] extends [Nested<number | bigint | boolean | ArrayBufferView>]
          ? 'f64'
          : 'c128';

/** The dtype that an operand has alone. */
export type DTypeOf<T> = T extends { readonly dtype: infer D extends DType }
  ? D
  : T extends boolean
    ? 'bool'
    : T extends number
      ? 'f64'
      : T extends Complex
        ? 'c128'
        : T extends readonly unknown[] | ArrayBufferView
          ? DefaultDType<T>
          : 'i64';

// Only a literal can tell.
type IsFraction<T> = T extends number
  ? `${T}` extends `${string}${'.' | 'e-'}${string}`
    ? true
    : false
  : false;

/** The dtype in which a tensor of `D` meets the operand `T`. */
export type Beside<D extends DType, T> = T extends { readonly dtype: infer E extends DType }
  ? Promote<D, E>
  : T extends Complex
    ? ComplexOf<D>
    : T extends ArrayBufferView
      ? Promote<D, DTypeOf<T>>
      : IsFraction<T> extends true
        ? FloatOf<D>
        : D extends 'bool'
          ? T extends Nested<number>
            ? 'i32'
            : DTypeOf<T>
          : D;

/** The same in a product, where only floats give a plain array their dtype. */
export type WithFactor<D extends DType, T> = Extract<
  T extends readonly unknown[]
    ? D extends FloatOf<D>
      ? D
      : Promote<D, DTypeOf<T>>
    : Promote<D, DTypeOf<T>>,
  DType
>;

/** The dtype in which two operands meet, of which both may be scalars. */
export type Common<A, B> = A extends { readonly dtype: infer D extends DType }
  ? Beside<D, B>
  : B extends { readonly dtype: infer D extends DType }
    ? Beside<D, A>
    : Promote<DTypeOf<A>, DTypeOf<B>>;

export type FloatOf<D extends DType> = D extends Inexact ? D : 'f64';
/** The dtype of the real and the imaginary part. */
export type PartOf<D extends DType> = D extends 'c64' ? 'f32' : D extends 'c128' ? 'f64' : D;
export type ComplexOf<D extends DType> = D extends 'f16' | 'bf16' | 'f32' | 'c64' ? 'c64' : 'c128';
export type NumberOf<D extends DType> = D extends 'bool' ? 'i8' : D;
export type ProductOf<D extends DType> = D extends Inexact | 'u128'
  ? D
  : D extends `u${string}`
    ? 'u64'
    : 'i64';
export type SumOf<D extends DType> = D extends 'bool' ? 'i32' : ProductOf<D>;

/** What one element reads as. */
export type ElementOf<D extends DType> = D extends 'bool'
  ? boolean
  : D extends 'i64' | 'u64' | 'u128'
    ? bigint
    : D extends ComplexDType
      ? Complex
      : number;

/** What `data()` gives. */
export interface DataOf {
  bool: Uint8Array;
  i8: Int8Array;
  i16: Int16Array;
  i32: Int32Array;
  i64: BigInt64Array;
  u8: Uint8Array;
  u16: Uint16Array;
  u32: Uint32Array;
  u64: BigUint64Array;
  f16: Float32Array;
  f32: Float32Array;
  f64: Float64Array;
  u128: bigint[];
  bf16: Float32Array;
  c64: Float32Array;
  c128: Float64Array;
}

/** One element, or arrays of them to any depth. */
export type Nested<T> = T | readonly Nested<T>[];

/** Marks, in types alone, whether a value has a slot beneath it. */
export declare const slotted: unique symbol;

type SlotsIn<T> = T extends Dim
  ? true
  : T extends { readonly [slotted]: infer S extends boolean }
    ? S
    : false;

type Leaves<T, Depth extends unknown[] = []> = Depth['length'] extends 5
  ? never
  : T extends readonly (infer Item)[]
    ? Leaves<Item, [...Depth, 0]>
    : T;

/** Whether a slot or a symbolic size is anywhere in `T`, which may nest in arrays. */
export type HasSlot<T> = true extends SlotsIn<Leaves<T>> ? true : false;

/** Whether a result has a slot beneath it, given its receiver's `S` and its arguments `T`. */
export type Or<S extends boolean, T> = S extends true ? true : HasSlot<T>;
