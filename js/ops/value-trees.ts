// Trees of values, as the functions that trace another function take and give them.
import { describe } from '../base/arguments.js';
import { typeText, type DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { mapTree, pathText } from '../base/tree.js';
import { Value } from '../values/classes.js';
import type { slotted } from '../values/result-types.js';
import type { Lazy, RealScalar } from '../values/value-base.js';
import { tensor } from './creation.js';

/** A value, or arrays, plain objects and `Map`s of trees. */
export type Tree<Leaf = Value> =
  | Leaf
  | readonly Tree<Leaf>[]
  | ReadonlyMap<unknown, Tree<Leaf>>
  | { readonly [key: string]: Tree<Leaf> };

/** A tree like `T` with a promise for each leaf. `S` says whether a slot is beneath those. */
export type LazyTree<T, S extends boolean> = T extends { readonly dtype: infer D extends DType }
  ? Lazy<D, S>
  : T extends RealScalar
    ? Lazy<T extends number ? 'f64' : T extends bigint ? 'i64' : 'bool', S>
    : T extends ReadonlyMap<infer K, infer V>
      ? Map<K, LazyTree<V, S>>
      : { -readonly [K in keyof T]: LazyTree<T[K], S> };

/** A tree like `T` with any value of the same dtype for each leaf. */
export type ValueTree<T> = T extends { readonly dtype: infer D extends DType }
  ? Value<D>
  : T extends ReadonlyMap<infer K, infer V>
    ? ReadonlyMap<K, ValueTree<V>>
    : { readonly [K in keyof T]: ValueTree<T[K]> };

type SlotIn<T> = unknown extends T
  ? false
  : T extends { readonly [slotted]: infer S }
    ? S
    : T extends ReadonlyMap<unknown, infer V> | readonly (infer V)[]
      ? SlotIn<V>
      : T extends object
        ? SlotIn<T[keyof T]>
        : false;
export type HasSlotIn<T> = true extends SlotIn<T> ? true : false;

/** By their paths, so that the order of an object's keys does not matter. */
export function valuesIn(operation: string, name: string, tree: unknown): Map<string, Value> {
  const values = new Map<string, Value>();
  const refuse = (reason: string): never => {
    throw new OpError('InvalidArgument', `${operation}: ${name}${reason}`);
  };
  mapTree(operation, tree, (leaf, path) => {
    const isScalar = ['number', 'bigint', 'boolean'].includes(typeof leaf);
    const place = pathText(path);
    if (!isScalar && !(leaf instanceof Value))
      refuse(`${place} must be a tensor, got ${describe(leaf)}`);
    if (values.has(place)) refuse(` has two keys that both read as ${place}`);
    values.set(place, isScalar ? tensor(leaf as RealScalar) : (leaf as Value));
  });
  return values;
}

/**
 * The values of `given`, in the order of `model`. Where one has no partner of its shape, or with `dtypes`
 * of its type, `refuse` gets the place and what each has there.
 */
export function inOrderOf<V extends Value>(
  model: Map<string, V>,
  given: Map<string, V>,
  refuse: (place: string, has: string, got: string) => never,
  { dtypes = false } = {},
): V[] {
  for (const place of [...model.keys(), ...given.keys()]) {
    const [own, other] = [model.get(place), given.get(place)];
    const isAlike =
      own &&
      other &&
      String(own.shape) === String(other.shape) &&
      (!dtypes || own.dtype === other.dtype);
    if (!isAlike)
      refuse(place, own ? typeText(own) : 'nothing', other ? typeText(other) : 'nothing');
  }
  return [...model.keys()].map((place) => given.get(place) as V);
}
