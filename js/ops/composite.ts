// What operations that are written with other operations share.
//
// Such an operation runs inside `composite`, which gives its name to any error. So the helpers here
// leave the name out.
import { checkOptions, invalid } from '../base/arguments.js';
import { dtypeInfo, type DType } from '../base/dtype.js';
import { OpError, type ErrorCode } from '../base/errors.js';
import { replaceMethods } from '../base/surplus.js';
import { Dim, type Size } from '../values/dim.js';
import { build } from '../engine/calls.js';
import { scope } from '../values/scope.js';
import { PROMISES, Value } from '../values/classes.js';
import type { ValueBase } from '../values/value-base.js';
import { factorBeside, isInexactDType, isList } from './array-operands.js';
import type { Axes, Range } from './layout.js';

/** A value inside a composite, which may have a slot beneath it and symbolic sizes. */
export type Term = Value<DType, true>;

/** Builds `operation`, and disposes of its parts. Its type is the caller's to state. */
export function composite<T = never>(operation: string, make: () => unknown): T {
  try {
    return scope(make) as T;
  } catch (error) {
    if (!(error instanceof OpError)) throw error;
    throw new OpError(error.code, error.message.replace(/^\w*(?=:)/, operation));
  }
}

/** Makes each method of a group a `composite`. None may return a value that it was given. */
export const composites = (group: { prototype: object }): object =>
  replaceMethods(
    group.prototype,
    (name, method) =>
      function (...given) {
        return composite(name, () => method.apply(this, given));
      },
  );

export function fail(problem: string, code: ErrorCode = 'InvalidArgument'): never {
  throw new OpError(code, `: ${problem}`);
}

export function check(holds: boolean, what: string, expected: string, got: unknown): asserts holds {
  if (!holds) throw invalid('', what, expected, got);
}

export const shapeText = (x: Term): string => `[${x.shape.join(', ')}]`;

export function checkRank(x: Term, what: string, least: number, most = least): Term {
  if (x.rank >= least && x.rank <= most) return x;
  const range = least === most ? '' : most === Infinity ? ' or more' : ` to ${most}`;
  return fail(`${what} must have rank ${least}${range}, got shape ${shapeText(x)}`);
}

export const checkSame = (isSame: boolean, a: Term, b: Term): unknown =>
  isSame || fail(`shapes ${shapeText(a)} and ${shapeText(b)} do not match`, 'CannotBroadcast');

/** The options, with their defaults. Each that has one must be of its type. */
export function settings<T extends object, const U extends { [K in keyof T]?: unknown }>(
  options: T | undefined,
  defaults: U,
): { [K in keyof U & keyof T]: Exclude<T[K], undefined> | U[K] } {
  const names = Object.keys(defaults) as (keyof T & string)[];
  const given = checkOptions('', options, names);
  const all: Partial<Record<keyof T, unknown>> = { ...defaults };
  for (const name of names.filter((each) => given[each] !== undefined)) {
    const type = typeof all[name];
    check(type === 'undefined' || typeof given[name] === type, name, `a ${type}`, given[name]);
    all[name] = given[name];
  }
  return all as never;
}

export function integer(what: string, value: unknown, least = -Infinity): number {
  const expected = least === -Infinity ? 'an integer' : `an integer from ${least} up`;
  check(Number.isInteger(value) && (value as number) >= least, what, expected, value);
  return value as number;
}

/** The place of `name` among `names`. */
export function choice(what: string, name: string, names: readonly string[]): number {
  check(names.includes(name), what, `one of ${names.join(', ')}`, name);
  return names.indexOf(name);
}

export const filled = (shape: unknown, value: unknown, dtype?: DType): Term =>
  build(PROMISES, 'full', [shape, value, dtype]) as Term;

/** The integers from 0 up to `count`. */
export const iota = (count: Size, dtype: DType = 'i32'): Term =>
  build(PROMISES, 'arange', [0, count, 1, dtype]) as Term;

export const joined = (parts: Term[], axis: number): Term =>
  build(PROMISES, 'concat', [parts, axis]) as Term;

export const stacked = (parts: Term[], axis: number): Term =>
  build(PROMISES, 'stack', [parts, axis]) as Term;

export const isInexact = (x: Term): boolean => isInexactDType(x.dtype);

export const isComplex = (x: { dtype: DType }): boolean => dtypeInfo(x.dtype).kind === 'complex';

/** Any operand as a value. A list or a scalar takes the dtype of floats that it is `beside`. */
export function term(operand: unknown, beside?: Term): Term {
  if (operand instanceof Value) return operand as Term;
  const dtype = beside && isInexact(beside) ? beside.dtype : undefined;
  return isList(operand) ? (factorBeside('', operand, dtype) as Term) : filled([], operand, dtype);
}

/** `cast`, but for a value that has the dtype already, which stays a view or a `scalar()`. */
export const as = (x: Term, dtype: DType): Term => (x.dtype === dtype ? x : x.cast(dtype));

/** Narrow floats are computed in `f32`, and rounded once. */
export const lanesOf = (dtype: DType): DType => (dtypeInfo(dtype).bytes < 4 ? 'f32' : dtype);

/** The dtype of a float function of `x`. It refuses what has no real ones. */
export const floatOf = (x: Term): DType => x.erf().dtype;

/** `x` in `f64`, if it is real. */
export const doubles = (x: Term): Term => floatOf(x) && as(x, 'f64');

export const listOf = <T>(items: T | readonly T[]): T[] => [items].flat() as T[];

/** The numbers of an operation's parts. No list that the engine takes is longer. */
export const counting = (count: number): number[] =>
  count > 1e6 ? fail(`${count} parts are too many`, 'LimitExceeded') : [...Array(count).keys()];

/** The axes, counted from 0. `flip` refuses those that are wrong. */
export function axesOf(x: Term, axes: Axes | undefined): number[] {
  x.flip(axes);
  return listOf(axes ?? counting(x.rank)).map((axis) => (Number(axis) + x.rank) % x.rank);
}

export const axisOf = (x: Term, axis: number): number => axesOf(x, [axis])[0];

export const along = (x: Term, axis: number, range: Range): Term =>
  x.slice(...Array<Range>(axis).fill(null), range);

export const flat = (x: ValueBase<DType, boolean>): Term => (x as Term).reshape(x.size);

/** `x`, with `count` axes from `axis` on replaced by `sizes`. */
export const regrouped = (x: Term, axis: number, count: number, ...sizes: Size[]): Term =>
  x.reshape([...x.shape.slice(0, axis), ...sizes, ...x.shape.slice(axis + count)]);

/** `x`, with leading axes of size 1 if it has fewer than `rank`. */
export const withRank = (x: Term, rank: number): Term =>
  x.rank >= rank ? x : regrouped(x, 0, 0, ...Array<number>(rank - x.rank).fill(1));

/** Arithmetic that gives a number wherever no symbol is left. */
const sizeBy =
  (operation: 'add' | 'sub' | 'mul' | 'floorDiv' | 'ceilDiv') =>
  (a: Size, b: Size): Size => {
    const size = (a instanceof Dim ? a : new Dim(false, a))[operation](b as number);
    return size.isSymbolic ? size : size.number;
  };

export const plus = sizeBy('add');
export const minus = sizeBy('sub');
export const times = sizeBy('mul');
export const floorDiv = sizeBy('floorDiv');
export const ceilDiv = sizeBy('ceilDiv');

/** `a - b`, or 0 if that is negative. Sizes are below 2^31, so the quotient is 1 or 0. */
export const excess = (a: Size, b: Size): Size => times(minus(a, b), ceilDiv(minus(a, b), 2 ** 32));

export function plainSize(x: Term, axis: number): number {
  const size = x.shape[axis];
  return size instanceof Dim ? fail(`axis ${axis} of ${shapeText(x)} cannot be symbolic`) : size;
}
