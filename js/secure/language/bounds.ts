// Public bounds of plain values, from declared ranges and constants. A host checks its value against
// them as it shares it, so no result rests on the rules here being tight, or even right.
import { checkOptions, invalid } from '../../base/arguments.js';
import { dtypeInfo } from '../../base/dtype.js';
import type { Value } from '../../values/classes.js';
import { clamped, contains, rangeOfType, type Range } from './ranges.js';
import {
  fractionBitsOf,
  isFixed,
  isRing,
  isSharedType,
  type SecureType,
  type SharedType,
} from './types.js';

export type Bounds = readonly [low: number, high: number];
export const UNBOUNDED: Bounds = [-Infinity, Infinity];

/** Options of an input. */
export interface InputOptions {
  /** The least and the greatest value, which are public. The default is the type's range. */
  range?: readonly [low: number | bigint, high: number | bigint];
}
export type DeclaredRange = InputOptions['range'];

export function roundHalfToEven(number: number): number {
  const rounded = Math.round(number);
  return rounded - number === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

/** The nearest multiple of 2^-fractionBits, as a count of them. */
export const unitsOf = (number: number, fractionBits: number): bigint =>
  BigInt(roundHalfToEven(number * 2 ** fractionBits));

const loosened = ([low, high]: Bounds, part: number): Bounds => [
  low - Math.abs(low) * part,
  high + Math.abs(high) * part,
];

/** Bounds around integers that an f64 may not hold exactly. */
export function boundsAround(low: number | bigint, high: number | bigint): Bounds {
  const bounds = [Number(low), Number(high)] as const;
  if (bounds.some(Number.isNaN)) return UNBOUNDED;
  return bounds.every((end) => Math.abs(end) < 2 ** 53) ? bounds : loosened(bounds, 2 ** -50);
}

export function boundsOfRange(type: SharedType, range: Range): Bounds {
  const [low, high] = boundsAround(range.low, range.high);
  return [low / 2 ** fractionBitsOf(type), high / 2 ** fractionBitsOf(type)];
}

/** What a value within the bounds may be once it is shared. */
export function rangeOfBounds(type: SharedType, bounds: Bounds): Range {
  const whole = rangeOfType(type);
  const [low, high] = bounds.map((end) =>
    Math.max(-(2 ** 200), Math.min(end * 2 ** fractionBitsOf(type), 2 ** 200)),
  );
  const range = { low: BigInt(Math.floor(low)), high: BigInt(Math.ceil(high)) };
  // Fixed point refuses what it cannot hold, but a ring wraps it.
  return isFixed(type) || contains(whole, range) ? clamped(range, whole) : whole;
}

/** The bounds after rounding to a type's last place. */
export function boundsIn(type: SecureType, bounds: Bounds): Bounds {
  if (isRing(type)) return bounds.every(Number.isSafeInteger) ? bounds : UNBOUNDED;
  if (!isFixed(type)) return type === 'f64' ? bounds : UNBOUNDED;
  const scale = 2 ** type.fractionBits;
  return [roundHalfToEven(bounds[0] * scale) / scale, roundHalfToEven(bounds[1] * scale) / scale];
}

/** An integer dtype is a bound in itself. */
export function withinDType(type: SecureType, bounds: Bounds): Bounds {
  if (isSharedType(type) || !/^[iu](8|16|32)$/.test(type)) return bounds;
  const { min, max } = dtypeInfo(type);
  const clamp = (end: number) => Math.min(Math.max(end, Number(min)), Number(max));
  return [clamp(bounds[0]), clamp(bounds[1])];
}

export function boundsOfDeclared(type: SecureType, range: DeclaredRange): Bounds {
  if (!range) return UNBOUNDED;
  const bounds = boundsAround(...range);
  return isFixed(type) ? boundsIn(type, bounds) : bounds;
}

export function checkDeclaredRange(type: SecureType, options?: InputOptions): DeclaredRange {
  const { range } = checkOptions('input', options, ['range']);
  if (range === undefined) return undefined;
  if (type === 'bit' || type === 'bool') throw invalid('input', 'range', 'absent for bits', range);
  const isEnd = (end: unknown) =>
    typeof end === 'bigint' || (isRing(type) ? Number.isInteger(end) : Number.isFinite(end));
  const given: unknown = range;
  if (!Array.isArray(given) || given.length !== 2 || !isEnd(range[0]) || !isEnd(range[1])) {
    const kind = isRing(type) ? 'integers' : 'finite numbers';
    throw invalid('input', 'range', `[low, high], two ${kind}`, range);
  }
  const [low, high] = range;
  if (low > high) throw invalid('input', "the range's high end", `at least ${low}`, high);
  if (isFixed(type) || isRing(type)) {
    const least = rangeOfType(type).low >> BigInt(fractionBitsOf(type));
    const most = isRing(type) ? -least - 1n : -least;
    const outside = range.find((end) => end < least || end > most);
    if (outside !== undefined)
      throw invalid('input', 'range', `within [${least}, ${most}] for ${String(type)}`, outside);
  }
  return [low, high];
}

/** An operation's argument that is a value or a scalar. */
export interface Bounded {
  bounds: Bounds;
  size: number;
  shape: readonly number[];
}
type Rule = (operands: Bounded[], result: Value) => Bounds;

const spanOf = (ends: number[]): Bounds => [
  ends.reduce((a, b) => Math.min(a, b)),
  ends.reduce((a, b) => Math.max(a, b)),
];
const anyOf = (operands: Bounded[]): Bounds => spanOf(operands.flatMap((x) => x.bounds));
const first: Rule = ([x]) => x.bounds;

// Rounding never reverses an order, so the corners bound the rounded results too.
const corners =
  (operate: (a: number, b: number) => number) =>
  ([a, b]: Pick<Bounded, 'bounds'>[]): Bounds =>
    spanOf(a.bounds.flatMap((p) => b.bounds.map((q) => operate(p, q))));
const product = corners((a, b) => a * b);
const greatest = corners(Math.max);
const least = corners(Math.min);

/** A long sum rounds many times. */
const summed = ([low, high]: Bounds, count: number, { dtype }: Value): Bounds =>
  loosened([low * count, high * count], dtype === 'f64' ? 2 ** -20 : 0);

const RULES: Partial<Record<string, Rule>> = {
  add: corners((a, b) => a + b),
  sub: corners((a, b) => a - b),
  mul: product,
  div: ([a, b]) =>
    b.bounds[0] > 0 || b.bounds[1] < 0 ? corners((p, q) => p / q)([a, b]) : UNBOUNDED,
  neg: ([{ bounds }]) => [-bounds[1], -bounds[0]],
  abs: ([{ bounds }]) => [0, Math.max(-bounds[0], bounds[1])],
  relu: ([x]) => greatest([x, { bounds: [0, 0] }]),
  maximum: greatest,
  clampMin: greatest,
  minimum: least,
  clampMax: least,
  clamp: ([x, low, high]) => least([{ bounds: greatest([x, low]) }, high]),
  where: (operands) => anyOf(operands.slice(1)),
  sum: ([x], result) => summed(x.bounds, x.size / (result.size as number), result),
  mean: ([x], result) => summed(x.bounds, 1, result),
  matmul: ([a, b], result) => summed(product([a, b]), a.shape.at(-1) as number, result),
  sigmoid: () => [0, 1],
  softmax: () => [0, 1],
  tanh: () => [-1, 1],
  sign: () => [-1, 1],
  concat: anyOf,
  stack: anyOf,
  withSlice: (operands) => anyOf([operands[0], operands[operands.length - 1]]),
};
for (const name of `view reshape asContiguous transpose broadcast slice flip squeeze unsqueeze
  slidingWindow tile take sort max min`.split(/\s+/))
  RULES[name] = first;

export function boundsAfter(operation: string, operands: Bounded[], result: Value): Bounds {
  const bounds = RULES[operation]?.(operands, result) ?? UNBOUNDED;
  return bounds.some(Number.isNaN) ? UNBOUNDED : bounds;
}
