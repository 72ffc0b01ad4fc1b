// Products, sums and roundings of secrets, each with the checks that its protocol needs.
import { unitsOf } from '../bounds.js';
import type { Parts } from '../held.js';
import {
  absolute,
  added,
  bitLength,
  clamped,
  multiplied,
  powerOfTwo,
  rangeOfType,
  repeated,
  signedBitsIn,
  sizeIn,
  smaller,
  spanning,
  truncated,
  upTo,
  type Range,
} from '../ranges.js';
import { fractionBitsOf, isFixed, ringBitsOf, shareDTypeOf, type SharedType } from '../types.js';
import { wideProduct, workingBits } from './approximations.js';
import { asBits, type Builder, type Secret } from './builder.js';
import { shapeOf } from './protocols.js';

/** With room for the error of an approximation, which is at most 4 units and a small part. */
export const withError = (range: Range): Range => added(range, upTo(5n + (sizeIn(range) >> 20n)));

export const truncate = (it: Builder, x: Secret, shift: number): Secret =>
  shift === 0 ? x : { parts: it.truncate(x.parts, shift), range: truncated(x.range, shift) };

/** How two operands are multiplied, and how many products each element of the result adds up. */
interface Multiplication {
  build: (a: Parts, b: Parts, shift: number) => Parts;
  terms: bigint;
}

/**
 * Makes sure that the exact product is within the limit, and gives its range. A product that has
 * wrapped may look like any other, so this checks that of the operands' leading bits, which cannot.
 * Bounding each operand alone would refuse a large number times a small one.
 */
function limitProduct(it: Builder, a: Secret, b: Secret, how: Multiplication): Range {
  const { terms } = how;
  const range = repeated(multiplied(a.range, b.range), terms);
  if (sizeIn(range) <= it.limit) return range;

  // An operand may lose as many low bits as the other leaves of these.
  const spare = it.width - 6 - bitLength(terms - 1n);
  if (smaller(sizeIn(a.range), sizeIn(b.range)) > powerOfTwo(spare - 16)) {
    const allowed = upTo(smaller(it.roomy, powerOfTwo(spare - 4)));
    const narrowed = it.narrow(a, allowed);
    [a, b] = [narrowed, a === b ? narrowed : it.narrow(b, allowed)];
  }
  const [sizeA, sizeB] = [sizeIn(a.range), sizeIn(b.range)];
  if (sizeA * sizeB * terms > it.limit) {
    const [s, t] = [sizeB, sizeA].map((other) => Math.max(0, spare - bitLength(other)));
    const [lostOfA, lostOfB] = [powerOfTwo(s) - 1n, powerOfTwo(t) - 1n];
    const error = terms * (lostOfA * sizeB + lostOfB * (sizeA + lostOfA));
    const coarseA = truncate(it, a, s);
    const coarseB = a === b ? coarseA : truncate(it, b, t);
    const coarse = {
      range: limitProduct(it, coarseA, coarseB, how),
      parts: how.build(coarseA.parts, coarseB.parts, 0),
    };
    it.narrow(coarse, upTo((it.limit - error) >> BigInt(s + t)));
  }
  return clamped(range, upTo(it.limit));
}

function multiplyAs(it: Builder, a: Secret, b: Secret, how: Multiplication): Secret {
  const parts = how.build(a.parts, b.parts, it.fraction);
  if (!isFixed(it.type)) return it.fit(parts, repeated(multiplied(a.range, b.range), how.terms));
  return { parts, range: truncated(limitProduct(it, a, b, how), it.fraction) };
}

function wholeRoot(n: bigint): bigint {
  let root = powerOfTwo(Math.ceil(bitLength(n) / 2));
  while (root * root > n) root = (root + n / root) / 2n;
  return root;
}

/** Makes sure that the exact square is no larger than `most`, and gives its range. */
export function limitSquare(it: Builder, x: Secret, most: bigint): Range {
  const size = absolute(it.narrow(x, upTo(wholeRoot(most))).range);
  return multiplied(size, size);
}

export function multiply(it: Builder, a: Secret, b: Secret): Secret {
  if (a !== b || !isFixed(it.type))
    return multiplyAs(it, a, b, { build: it.product.bind(it), terms: 1n });
  const range = truncated(limitSquare(it, a, it.limit), it.fraction);
  return { parts: it.product(a.parts, a.parts, it.fraction), range };
}

export const matrixMultiply = (it: Builder, a: Secret, b: Secret): Secret =>
  multiplyAs(it, a, b, {
    build: it.matrixProduct.bind(it),
    terms: BigInt(shapeOf(a.parts).at(-1) ?? 1),
  });

export function power(it: Builder, x: Secret, exponent: bigint): Secret {
  if (exponent === 0n) return it.literal(powerOfTwo(it.fraction), shapeOf(x.parts));
  if (exponent === 1n) return x;
  const even = power(it, multiply(it, x, x), exponent >> 1n);
  return exponent % 2n === 0n ? even : multiply(it, even, x);
}

export function timesWhole(it: Builder, x: Secret, factor: bigint): Secret {
  if (isFixed(it.type) && factor !== 0n)
    x = it.narrow(x, upTo(it.limit / sizeIn(spanning(factor))));
  return it.fit(it.times(x.parts, factor), repeated(x.range, factor));
}

/** By a public factor, which is not rounded to the type first. */
export function scale(it: Builder, x: Secret, factor: number): Secret {
  if (Number.isInteger(factor)) return timesWhole(it, x, BigInt(factor));
  const exponent = bitLength(unitsOf(Math.abs(factor), 256)) - 256;
  const digits = workingBits(x.parts, signedBitsIn(x.range) + exponent);
  let shift = Math.min(Math.max(digits - exponent, 0), it.width - 2);
  let multiplier = unitsOf(factor, shift);
  for (; shift > 0 && multiplier % 2n === 0n; shift--) multiplier /= 2n;
  const size = sizeIn(spanning(multiplier));
  if (shift === 0 || sizeIn(x.range) * size <= it.limit)
    return truncate(it, timesWhole(it, x, multiplier), shift);

  x = it.narrow(x, upTo(((it.limit - 4n) << BigInt(shift)) / size));
  const range = added(truncated(repeated(x.range, multiplier), shift), upTo(3n));
  const parts = wideProduct(it, [x.parts, it.literal(multiplier).parts], {
    factorBits: bitLength(size),
    shift,
    resultBits: signedBitsIn(range),
  });
  return { parts, range };
}

/** Adds up to `count` elements into each result, share by share. */
export interface Summation {
  build: (x: Parts) => Parts;
  count: bigint;
}

export function total(it: Builder, x: Secret, how: Summation): Secret {
  const sum = { parts: how.build(x.parts), range: repeated(x.range, how.count) };
  if (!isFixed(it.type) || it.placement.kind === 'additive' || sizeIn(sum.range) <= it.limit)
    return it.fit(sum.parts, sum.range);
  // As for a product, the sum of the leading bits cannot wrap.
  const shift = bitLength(how.count) + 1;
  const coarse = truncate(it, x, shift);
  // A running sum adds fewer than all, so its range reaches to zero.
  const range = multiplied(coarse.range, spanning(0n, how.count));
  const allowed = upTo((it.roomy >> BigInt(shift)) + how.count);
  it.narrow({ parts: how.build(coarse.parts), range }, allowed);
  return { ...sum, range: upTo((allowed.high + how.count) << BigInt(shift)) };
}

/** The sum over `divisor`. It is right even where the sum itself would be past the limit. */
export function average(it: Builder, x: Secret, how: Summation, divisor: number): Secret {
  const part = (y: Secret, weight: number) => scale(it, total(it, y, how), weight / divisor);
  if (sizeIn(x.range) * how.count <= it.limit) return part(x, 1);
  const shift = bitLength(how.count) + 1;
  const high = truncate(it, x, shift);
  const low = it.minus(x.parts, it.times(high.parts, powerOfTwo(shift)));
  return it.add(part(high, 2 ** shift), part({ parts: low, range: upTo(powerOfTwo(shift)) }, 1));
}

/** x / 2^shift, rounded down exactly. */
export function shiftDown(it: Builder, x: Secret, shift: number): Secret {
  if (shift === 0) return x;
  const rounded = it.truncate(x.parts, shift);
  const wentUp = it.isNegative(it.minus(x.parts, it.times(rounded, powerOfTwo(shift))), shift + 1);
  return {
    parts: it.minus(rounded, it.toRing(wentUp, rounded[0].dtype)),
    range: spanning(x.range.low >> BigInt(shift), x.range.high >> BigInt(shift)),
  };
}

export const floor = (it: Builder, x: Secret): Secret =>
  timesWhole(it, shiftDown(it, x, it.fraction), powerOfTwo(it.fraction));

/** From ring64 to ring128, with the sign. */
function extend(it: Builder, x: Parts): Parts {
  // In the wider ring, three shares add up to the value and at most twice the narrower ring.
  let wide = it.convert(it.offset(x, powerOfTwo(63)), 'u128');
  const fallsShort = [64, 65].map((place) => it.isNegative(it.offset(wide, -powerOfTwo(place))));
  for (const bit of fallsShort)
    wide = it.minus(wide, it.times(it.toRing(it.not(bit), 'u128'), powerOfTwo(64)));
  return it.offset(wide, -powerOfTwo(63));
}

/** As at a host: to a ring it rounds toward zero, and to fixed point, to the nearest. */
function dropFraction(it: Builder, x: Secret, to: SharedType): Secret {
  const dropped = it.fraction - fractionBitsOf(to);
  if (dropped <= 0) return x;
  const zero = it.literal(0n);
  const nudge = isFixed(to)
    ? it.literal(powerOfTwo(dropped - 1))
    : it.select(it.isLess(x, zero), it.literal(powerOfTwo(dropped) - 1n), zero);
  return shiftDown(it, it.add(x, nudge), dropped);
}

export function cast(it: Builder, x: Secret, to: SharedType): Secret {
  const from = it.type;
  if (to === 'bit') return from === 'bit' ? x : asBits(it.not(it.isEqual(x, it.literal(0n))));
  const [dtype, whole] = [shareDTypeOf(to), rangeOfType(to)];
  const gained = BigInt(Math.max(0, fractionBitsOf(to) - it.fraction));
  const allowed = spanning(whole.low >> gained, whole.high >> gained);
  let parts: Parts;
  if (from === 'bit') {
    if (allowed.high === 0n) it.unsupported(`${String(to)} cannot hold 1`);
    parts = it.toRing(x.parts, dtype);
  } else {
    x = dropFraction(it, x, to);
    if (isFixed(from) || isFixed(to)) x = it.narrow(x, allowed);
    else if (signedBitsIn(x.range) > ringBitsOf(to)) x = { ...x, range: whole };
    parts = ringBitsOf(to) > it.width ? extend(it, x.parts) : it.convert(x.parts, dtype);
  }
  return { parts: it.times(parts, 1n << gained), range: repeated(x.range, 1n << gained) };
}
