// What flows along a graph's edges.
//
// Exporters compute shapes with tensors. Those are kept here as lists, so that they cost no run and
// may hold symbolic sizes.
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { OpError } from '../../base/errors.js';
import { countOf } from '../../io/elements.js';
import { fail, filled, type Term } from '../../ops/composite.js';
import { tensor } from '../../ops/creation.js';
import { SkeletonPromise, Tensor, type Runnable, type Value } from '../../values/classes.js';
import { Dim, type Size } from '../../values/dim.js';
import { fixed } from './sizes.js';

/** A bigint only past 2^53. A `bool` is 0 or 1. */
export type Entry = Size | bigint;

export const isFloat = ({ dtype }: { dtype: DType }): boolean => dtypeInfo(dtype).kind === 'float';

export const isSmall = (dtype: DType, count: number): boolean =>
  isFloat({ dtype }) ? count <= 1 && dtypeInfo(dtype).bytes > 2 : count <= 32;

/** The position along each axis of the element at `offset`. */
export function positionOf(offset: number, shape: readonly number[]): number[] {
  const position = [...shape];
  for (let axis = shape.length - 1; axis >= 0; offset = Math.floor(offset / shape[axis--]))
    position[axis] = offset % shape[axis];
  return position;
}

/** A small tensor whose elements are known before anything runs. */
export class Known {
  constructor(
    readonly dtype: DType,
    readonly shape: readonly number[],
    readonly entries: readonly Entry[],
  ) {}

  static of(dtype: DType, shape: readonly number[], elements: readonly (Entry | boolean)[]): Known {
    const entries = elements.map((element) => {
      if (element instanceof Dim) return element;
      const number = Number(element);
      if (dtype === 'bool') return Number(number !== 0);
      return typeof element === 'bigint' && !Number.isSafeInteger(number) ? element : number;
    });
    return new Known(dtype, shape, entries);
  }

  get rank(): number {
    return this.shape.length;
  }

  /** The entry at a position, to which this broadcasts. */
  at(position: readonly number[]): Entry {
    const skipped = position.length - this.rank;
    return this.entries[
      this.shape.reduce(
        (offset, size, axis) => offset * size + (position[skipped + axis] % size),
        0,
      )
    ];
  }

  /** One of another shape, whose each entry comes from the position that `source` gives. */
  picked(shape: readonly number[], source: (position: number[]) => number[]): Known {
    const entries = Array.from({ length: countOf(shape) }, (_, at) =>
      this.at(source(positionOf(at, shape))),
    );
    return new Known(this.dtype, shape, entries);
  }
}

export class Sequence {
  constructor(readonly items: readonly Datum[]) {}
}

export type Datum = Term | Known | Sequence;
/** An optional input or output may be missing. */
export type Given = Datum | undefined;

export function arrayOf(datum: Given): Term | Known {
  if (datum && !(datum instanceof Sequence)) return datum;
  return fail(
    datum ? 'an input is a sequence, not a tensor' : 'an input is missing',
    'InvalidFile',
  );
}

export function tensorOf(datum: Given): Term {
  const x = arrayOf(datum);
  if (!(x instanceof Known)) return x;
  const { dtype, shape, entries } = x;
  if (entries.every((entry) => Object.is(entry, entries[0])))
    return filled(shape, dtype === 'bool' ? entries[0] === 1 : (entries[0] ?? 0), dtype);
  return tensor(entries as Dim[], { shape, dtype });
}

/** The one number that a tensor is known to hold. */
export function numberIn(datum: Given): number | undefined {
  const entries = datum instanceof Known ? datum.entries : [];
  return entries.length === 1 && typeof entries[0] === 'number' ? entries[0] : undefined;
}

export const computed = (x: Term): Term => (x as Value as Runnable).materialize() as Value as Term;

/** What depends on no input, and so is the same at every run. */
export const constants = new WeakSet<Datum>();

/** An operator wants the elements of a tensor that is not yet computed, or that has a slot beneath it. */
export class NeedsElements extends OpError {}
export const UNCOMPUTED = new NeedsElements('InvalidArgument', '');
export const UNKNOWABLE = new NeedsElements('InvalidArgument', '');

/** Unless this is set, an operator that reads a promise stops with `UNCOMPUTED`. */
export const reading = { mayCompute: true };

export function readable(datum: Given): Runnable {
  const x = tensorOf(datum);
  if (x instanceof SkeletonPromise) throw UNKNOWABLE;
  const isCheap = x instanceof Tensor || datum instanceof Known || constants.has(x);
  if (!isCheap && !reading.mayCompute) throw UNCOMPUTED;
  return x as Value as Runnable;
}

/** The elements, which stay symbolic if they are. A list is an attribute that later opsets made an input. */
export function sizesIn(datum: Given | readonly number[]): Size[] {
  if (Array.isArray(datum)) return datum as number[];
  if (!(datum instanceof Known))
    return Array.from(readable(datum as Given).data() as ArrayLike<number>, Number);
  return datum.entries.map((entry) => (typeof entry === 'bigint' ? Number(entry) : entry));
}

export const numbersIn = (datum: Given | readonly number[]): number[] => sizesIn(datum).map(fixed);
