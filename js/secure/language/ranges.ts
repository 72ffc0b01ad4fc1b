// Public ranges of shared values. They count a type's last place in exact integers, so that every
// party derives the same ones, and with them the same checks.
import { isFixed, ringBitsOf, type SharedType } from './types.js';

/** Both ends are included. A ring's elements count as signed. */
export interface Range {
  readonly low: bigint;
  readonly high: bigint;
}

export const powerOfTwo = (exponent: number): bigint => 1n << BigInt(exponent);
export const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const smaller = (a: bigint, b: bigint): bigint => (a < b ? a : b);

/** The binary digits of a number that is not negative. */
export const bitLength = (n: bigint): number => (n === 0n ? 0 : n.toString(2).length);

export const spanning = (...values: bigint[]): Range => ({
  low: values.reduce(smaller),
  high: values.reduce(larger),
});
export const upTo = (size: bigint): Range => ({ low: -size, high: size });
export const ofSignedBits = (bits: number): Range => ({
  low: -powerOfTwo(bits - 1),
  high: powerOfTwo(bits - 1) - 1n,
});

export function rangeOfType(type: SharedType): Range {
  if (type === 'bit') return spanning(0n, 1n);
  return ofSignedBits(isFixed(type) ? type.integerBits + type.fractionBits : ringBitsOf(type));
}

export const sizeIn = ({ low, high }: Range): bigint => larger(-low, high);
export const signedBitsIn = ({ low, high }: Range): number =>
  bitLength(larger(-low - 1n, high)) + 1;
export const contains = (outer: Range, inner: Range): boolean =>
  outer.low <= inner.low && inner.high <= outer.high;

export const hull = (a: Range, b: Range): Range => spanning(a.low, a.high, b.low, b.high);
export const negated = ({ low, high }: Range): Range => ({ low: -high, high: -low });
export const added = (a: Range, b: Range): Range => ({ low: a.low + b.low, high: a.high + b.high });
export const multiplied = (a: Range, b: Range): Range =>
  spanning(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
export const repeated = (range: Range, count: bigint): Range => multiplied(range, spanning(count));

export const absolute = (range: Range): Range => ({
  low: larger(0n, larger(range.low, -range.high)),
  high: sizeIn(range),
});

/** Never empty: a range that lies outside becomes the nearest end. */
export function clamped({ low, high }: Range, to: Range): Range {
  const clamp = (end: bigint) => smaller(larger(end, to.low), to.high);
  return { low: clamp(low), high: clamp(high) };
}

/** After a division by 2^shift that may round either way. */
export const truncated = ({ low, high }: Range, shift: number): Range => ({
  low: low >> BigInt(shift),
  high: -(-high >> BigInt(shift)),
});
