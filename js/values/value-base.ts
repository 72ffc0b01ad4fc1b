// What every value has: its shape, dtype and layout. `Value` and each group of methods extend it.
import { readSize, type Dim, type Size } from './dim.js';
import { DTYPES, type Complex, type DType, type TypedArray } from '../base/dtype.js';
import { checked, results } from '../engine/exchange.js';
import type { Handle } from '../engine/handles.js';
import { engine } from '../engine/native.js';
import { NodeReference } from '../engine/references.js';
import { send } from '../engine/sending.js';
import type { Nested, Or, slotted } from './result-types.js';
import type { SkeletonPromise, TensorPromise } from './classes.js';

/** A scalar that is not complex. */
export type RealScalar = number | bigint | boolean;
/** A JavaScript value that stands for a tensor of rank 0, and takes the dtype beside it. */
export type Scalar = RealScalar | Complex;
/** A tensor, or a plain or typed array that stands for one. */
export type Numbers =
  ValueBase<DType, boolean> | readonly Nested<Scalar | TypedArray>[] | TypedArray;
/** What an elementwise operation takes: a value, an array, a scalar or a symbolic size. */
export type Operand = Numbers | Scalar | Dim;
/** The size of each axis. */
export type Shape = readonly Size[];

/** The result of an operation: a `SkeletonPromise` if `S`, and otherwise a `TensorPromise`. */
export type Lazy<D extends DType, S extends boolean> = S extends true
  ? SkeletonPromise<D>
  : TensorPromise<D>;
/**
 * The same, for an operation whose arguments `T` may bring a slot too. Inferring those from the
 * result that is wanted would take the compiler seconds.
 */
export type LazyWith<D extends DType, S extends boolean, T> = Lazy<NoInfer<D>, Or<S, T>>;

type SizeIf<S extends boolean> = S extends true ? Size : number;

interface Description {
  dtype: DType;
  isContiguous: boolean;
  isTransposed: boolean;
  isNumber: boolean;
  size: Size;
  offset: Size;
  shape: readonly Size[];
  strides: readonly Size[];
}

function readDescription(property: string, value: NodeReference): Description {
  send(property, [value]);
  const rank = checked(property, engine().native.Promises.describe());
  const numbers = results();
  const shape = [];
  const strides = [];
  for (let at = 8; at < 8 + 4 * rank; at += 4) {
    shape.push(readSize(at));
    strides.push(readSize(at + 2));
  }
  return {
    dtype: DTYPES[numbers[0]],
    isContiguous: numbers[1] === 1,
    isTransposed: numbers[2] === 1,
    isNumber: numbers[3] === 1,
    size: readSize(4),
    offset: readSize(6),
    shape: Object.freeze(shape),
    strides: Object.freeze(strides),
  };
}

export abstract class ValueBase<D extends DType, S extends boolean> extends NodeReference {
  declare readonly [slotted]: S;
  #description: Description | undefined;

  /** @internal Written out, since the default would spread its arguments for every value made. */
  constructor(handle: Handle) {
    super(handle);
  }

  // Most values are only ever passed on, so the engine is asked when someone looks.
  #describe(property: string): Description {
    return (this.#description ??= readDescription(property, this));
  }

  /** The type of the elements. */
  get dtype(): D {
    return this.#describe('dtype').dtype as D;
  }

  /** The size of each axis. */
  get shape(): readonly SizeIf<S>[] {
    return this.#describe('shape').shape as SizeIf<S>[];
  }

  /** The number of axes. */
  get rank(): number {
    return this.#describe('rank').shape.length;
  }

  /** The number of elements. */
  get size(): SizeIf<S> {
    return this.#describe('size').size as SizeIf<S>;
  }

  /** How far apart neighbours are along each axis, in elements. */
  get strides(): readonly SizeIf<S>[] {
    return this.#describe('strides').strides as SizeIf<S>[];
  }

  /** Where the first element is in the data that this views, in elements. */
  get offset(): SizeIf<S> {
    return this.#describe('offset').offset as SizeIf<S>;
  }

  /** Whether the elements are in row-major order, with no gaps. */
  get isContiguous(): boolean {
    return this.#describe('isContiguous').isContiguous;
  }

  /** Whether the elements are in column-major order, and not also contiguous. */
  get isTransposed(): boolean {
    return this.#describe('isTransposed').isTransposed;
  }

  /** @internal Whether it is a `scalar()`, or computed from those alone. */
  get isNumber(): boolean {
    return this.#describe('dtype').isNumber;
  }

  /** @internal Whether its values are known without running anything. */
  abstract readonly hasData: boolean;

  /** @internal Builds an operation, whose first item is this value. Its type is the caller's to state. */
  abstract derive(operation: string, items: unknown[]): never;

  /** @internal */
  abstract derivePair(operation: string, items: unknown[]): never;
}
