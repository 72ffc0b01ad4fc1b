// The domain and the range of each function in `approximations.ts`, and those composed from them.
import { unitsOf } from '../bounds.js';
import type { Parts } from '../held.js';
import {
  absolute,
  added,
  bitLength,
  clamped,
  larger,
  negated,
  powerOfTwo,
  rangeOfType,
  signedBitsIn,
  sizeIn,
  spanning,
  upTo,
  type Range,
} from '../ranges.js';
import {
  exponential,
  logarithm,
  logistic,
  Magnitude,
  quotient,
  squareRoot,
  workingBits,
  type Precision,
} from './approximations.js';
import { average, limitSquare, withError, type Summation } from './arithmetic.js';
import type { Builder, Secret } from './builder.js';
import { extreme } from './ordering.js';
import { shapeOf } from './protocols.js';

const precisionOf = (range: Range, fraction: number): Precision => ({
  bits: Math.max(signedBitsIn(range), 2),
  fraction,
});

/** The range of a / b, where no `b` is nearer to zero than `least`. */
function rangeOfQuotient(it: Builder, a: Range, b: Range, least: bigint): Range {
  const divisors = [b.low, -least, least, b.high].filter(
    (end) => end !== 0n && end >= b.low && end <= b.high,
  );
  const ends = divisors.flatMap((end) =>
    [a.low, a.high].map((n) => (n << BigInt(it.fraction)) / end),
  );
  return ends.length === 0 ? spanning(0n) : spanning(...ends);
}

/** `least` is how near to zero the divisor gets, if more is known of that than its range says. */
export function divide(it: Builder, a: Secret, b: Secret, least = 0n): Secret {
  const type = it.needsRoom();
  b = it.narrow(b, upTo(it.roomy));
  least = larger(least, absolute(b.range).low);
  const divisor = new Magnitude(it, b.parts, precisionOf(b.range, 0).bits);
  if (least === 0n) it.require(divisor.isNonZero);

  let range = rangeOfQuotient(it, a.range, b.range, larger(least, 1n));
  // This passes any quotient in the type's range, and none beyond twice that.
  const allowed = upTo(2n * sizeIn(rangeOfType(type)));
  if (sizeIn(range) > allowed.high) {
    const needed = it.truncate(a.parts, type.integerBits - 1);
    const size = it.product(b.parts, divisor.sign);
    const bits =
      2 + bitLength(larger(sizeIn(b.range), sizeIn(a.range) >> BigInt(type.integerBits - 1)) + 1n);
    for (const margin of [it.minus(size, needed), it.plus(size, needed)])
      it.require(it.not(it.isNegative(margin, bits)));
    range = clamped(range, allowed);
  }
  range = withError(range);
  return { parts: quotient(it, a.parts, divisor, precisionOf(range, it.fraction)), range };
}

/** The root of x * 2^fraction, or zero where that is negative. */
function root(it: Builder, x: Secret, fraction: number): Secret {
  const { parts, range } = it.narrow(x, { low: x.range.low, high: it.limit / 2n });
  const [low, high] = [range.low, range.high].map((end) =>
    unitsOf(Math.sqrt(Number(larger(end, 0n) << BigInt(fraction))), 0),
  );
  return {
    parts: squareRoot(it, parts, precisionOf(range, fraction)),
    range: withError({ low, high }),
  };
}

export function sqrt(it: Builder, x: Secret): Secret {
  it.needsRoom();
  return root(it, it.narrow(x, { low: 0n, high: it.limit / 2n }), it.fraction);
}

export function exp(it: Builder, x: Secret): Secret {
  const { integerBits, fractionBits } = it.needsRoom();
  const one = 2 ** fractionBits;
  const most = BigInt(Math.floor((integerBits - 1) * Math.LN2 * one * (1 + 2 ** -50)));
  const { parts, range: given } = it.narrow(x, { low: -it.limit, high: most });
  // Powers of two, since runtimes may differ in `Math.exp`. The error has room for their rounding.
  const [low, high] = [given.low, given.high].map((end) => (Number(end) / one) * Math.LOG2E);
  const power = (exponent: number) => powerOfTwo(Math.max(exponent + fractionBits, -1));
  const range = withError({
    low: power(Math.floor(low)),
    high: power(Math.min(Math.ceil(high), integerBits - 1)),
  });
  const [from, to] = [given, range].map((ends) => precisionOf(ends, fractionBits));
  return { parts: exponential(it, parts, from, { ...to, bits: Math.max(to.bits, 4) }), range };
}

/** Of a positive `x` with `fraction` bits. */
function logOfPositive(it: Builder, x: Secret, fraction: number): Secret {
  const [low, high] = [bitLength(x.range.low) - 1, bitLength(x.range.high)].map((place) =>
    unitsOf((place - fraction) * Math.LN2, it.fraction),
  );
  const parts = logarithm(it, x.parts, precisionOf(x.range, fraction), it.fraction);
  return { parts, range: added(withError({ low, high }), upTo(powerOfTwo(it.fraction - 20))) };
}

export function log(it: Builder, x: Secret): Secret {
  it.needsFixed();
  return logOfPositive(it, it.narrow(x, { low: 1n, high: it.limit }), it.fraction);
}

export function sigmoid(it: Builder, { parts, range }: Secret): Secret {
  const { fractionBits } = it.needsFixed();
  return {
    parts: logistic(it, parts, precisionOf(range, fractionBits), fractionBits),
    range: withError(spanning(0n, powerOfTwo(fractionBits))),
  };
}

/** 2 sigmoid(2x) - 1. Both doublings only move the point. */
export function tanh(it: Builder, { parts, range }: Secret): Secret {
  const { fractionBits } = it.needsFixed();
  const one = powerOfTwo(fractionBits);
  const twice = logistic(it, parts, precisionOf(range, fractionBits - 1), fractionBits + 1);
  return { parts: it.offset(twice, -one), range: withError(upTo(one)) };
}

/** Along the first axis: x less its maximum, e to that power, and the sum of those. */
function softmaxTerms(it: Builder, x: Secret) {
  const count = BigInt(shapeOf(x.parts)[0]);
  const countBits = bitLength(count);
  const inner = Math.min(
    workingBits(x.parts, it.fraction + countBits),
    (it.width * 3) / 4 - 2 - countBits,
  );
  const shifted = {
    parts: it.minus(x.parts, extreme(it, x, 'max').values.parts),
    range: spanning(x.range.low - x.range.high, 0n),
  };
  const weights = exponential(it, shifted.parts, precisionOf(shifted.range, it.fraction), {
    bits: inner + 2,
    fraction: inner,
  });
  const parts: Parts = weights.map((part) => part.sum(0, { keepDims: true }));
  const one = powerOfTwo(inner);
  return {
    shifted,
    weights,
    inner,
    totals: { parts, range: spanning(one / 2n, 2n * count * one) },
  };
}

export function softmax(it: Builder, x: Secret): Secret {
  const { fraction } = it;
  const { weights, totals } = softmaxTerms(it, x);
  const divisor = new Magnitude(it, totals.parts, signedBitsIn(totals.range));
  const one = powerOfTwo(fraction);
  return {
    parts: quotient(it, weights, divisor, { bits: fraction + 2, fraction }),
    range: added(spanning(0n, one), upTo(5n + (one >> 8n))),
  };
}

export function logSoftmax(it: Builder, x: Secret): Secret {
  const { shifted, totals, inner } = softmaxTerms(it, x);
  const normalizer = logOfPositive(it, totals, inner);
  return it.add(it.fit(shifted.parts, shifted.range), {
    parts: it.times(normalizer.parts, -1n),
    range: negated(normalizer.range),
  });
}

/** The variance, with twice the fraction bits, so that a small one still has an accurate root. */
export function fineVariance(it: Builder, x: Secret, how: Summation, ddof: number): Secret {
  const count = Number(how.count);
  const deviations = it.subtract(x, average(it, x, how, count));
  // So that neither the correction for `ddof` nor the root needs a further check.
  const most = (it.limit * 15n) / 32n / BigInt(Math.ceil(count / (count - ddof)));
  const range = limitSquare(it, deviations, most);
  const squares = { parts: it.product(deviations.parts, deviations.parts), range };
  return average(it, squares, how, count - ddof);
}

export function deviation(it: Builder, variance: Secret): Secret {
  return root(it, variance, 0);
}
