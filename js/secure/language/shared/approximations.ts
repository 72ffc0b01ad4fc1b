// Functions of shared fixed-point numbers. Each reduces its argument to a number near 1, works on
// that with as many fraction bits as the ring allows, and scales the answer back. The callers in
// `functions.ts` establish the preconditions.
//
// The constants come from correctly rounded arithmetic alone, and never from `Math.exp` or
// `Math.log`, so that every runtime builds the same graph.
import { unitsOf } from '../bounds.js';
import type { Parts } from '../held.js';
import { bitLength, powerOfTwo } from '../ranges.js';
import { widthOf, type Protocols } from './protocols.js';

/** A number x is held as x * 2^fraction, which takes `bits` bits with its sign. */
export interface Precision {
  bits: number;
  fraction: number;
}

// Kept below the last place until the final rounding.
const GUARD_BITS = 2;
// Times 2^64.
const LOG2_OF_E = 0xb8aa3b295c17f0bcn << 1n;
const LOG_OF_THREE_QUARTERS = -0.2876820724517809;

/**
 * The fraction bits to work with, for a result with `bits` that matter. Any product below 4 can
 * then be truncated. Results leave as f64, so more than 58 would not show.
 */
export const workingBits = (x: Parts, bits: number): number =>
  Math.min(Math.max(bits + 6, 16), 58, widthOf(x) / 2 - 2);

const oneLess = (it: Protocols, x: Parts, fraction = 0): Parts =>
  it.offset(it.times(x, -1n), powerOfTwo(fraction));

/**
 * a * b / 2^shift, where |b| <= 2^factorBits and the result is at most 2^(resultBits - 1). If the
 * product is too wide to truncate, `a` is cut into pieces whose products are not.
 */
export function wideProduct(
  it: Protocols,
  [a, b]: [Parts, Parts],
  sizes: { factorBits: number; shift: number; resultBits: number },
): Parts {
  const { factorBits, shift, resultBits } = sizes;
  const room = widthOf(a) - 2;
  if (shift <= 0 || resultBits + shift <= room) return it.product(a, b, shift);
  const cut = Math.min(shift, room - factorBits);
  const high = it.truncate(a, cut);
  const low = it.product(it.minus(a, it.times(high, powerOfTwo(cut))), b, shift);
  return it.plus(low, wideProduct(it, [high, b], { ...sizes, shift: shift - cut }));
}

/** `factor` times 2 to the power that the bits spell, from the lowest. They are 0 or 1 in the ring. */
function timesPowerOfTwo(it: Protocols, factor: Parts, bits: Parts[]): Parts {
  const queue = bits.map((bit, place) => it.offset(it.times(bit, powerOfTwo(2 ** place) - 1n), 1n));
  queue.push(factor);
  // As a queue, so that the products form a balanced tree.
  for (let next = 0; next + 1 < queue.length; next += 2)
    queue.push(it.product(queue[next], queue[next + 1]));
  return queue[queue.length - 1];
}

/** The sign of an integer of `bits` bits, and the place e at which 2^(e-1) <= |x| <= 2^e. */
export class Magnitude {
  /** A bit. */
  readonly isNonZero: Parts;
  /** 0 or 1 in the ring. */
  readonly isPositive: Parts;
  readonly sign: Parts;
  readonly #place: Parts;

  constructor(
    private readonly it: Protocols,
    readonly x: Parts,
    readonly bits: number,
  ) {
    const words = it.decompose(x, bits);
    const isNegative = it.toRing(it.parity(words, powerOfTwo(widthOf(words) - 1)), x[0].dtype);
    this.#place = it.leadingPlace(words);
    this.isNonZero = it.parity(this.#place, -1n);
    this.isPositive = it.minus(it.toRing(this.isNonZero, x[0].dtype), isNegative);
    this.sign = it.minus(this.isPositive, isNegative);
  }

  /** The bits of `table(e)`, from the lowest. Each is a parity, which needs no message. */
  bitsOf(table: (e: number) => number): Parts[] {
    const entries = Array.from({ length: this.bits }, (_, e) => table(e));
    return Array.from({ length: bitLength(BigInt(Math.max(...entries))) }, (_, place) => {
      const mask = entries.reduce(
        (sum, entry, e) => ((entry >> place) & 1 ? sum + powerOfTwo(e) : sum),
        0n,
      );
      return this.it.toRing(this.it.parity(this.#place, mask), this.x[0].dtype);
    });
  }

  timesPowerOfTwo(factor: Parts, exponent: (e: number) => number): Parts {
    return timesPowerOfTwo(this.it, factor, this.bitsOf(exponent));
  }
}

/** The sum of `coefficients[k] * u^k`, which is below 2 in size, for |u| <= 1. */
function polynomial(it: Protocols, u: Parts, coefficients: number[], working: number): Parts {
  const powers = [u, u];
  let sum = it.times(u, unitsOf(coefficients[1], working));
  for (let degree = 2; degree < coefficients.length; degree++) {
    powers.push(it.product(powers[degree >> 1], powers[degree - (degree >> 1)], working));
    sum = it.plus(sum, it.times(powers[degree], unitsOf(coefficients[degree], working)));
  }
  return it.offset(it.truncate(sum, working), unitsOf(coefficients[0], working));
}

/** 1 / d for d from 0.5 to 1, by Goldschmidt's iteration. */
function reciprocal(it: Protocols, d: Parts, working: number): Parts {
  let guess = it.offset(it.times(d, -2n), unitsOf(2.9142, working));
  let error = oneLess(it, it.product(d, guess, working), working);
  // The first guess has 3.5 good bits, and each step doubles them.
  for (let good = 3.5; good < working - 2; good *= 2) {
    guess = it.plus(guess, it.product(guess, error, working));
    error = it.product(error, error, working);
  }
  return guess;
}

/** a / b with the precision of `result`, for a `b` of about three quarters of the ring at most. */
export function quotient(it: Protocols, a: Parts, b: Magnitude, result: Precision): Parts {
  const { bits } = b;
  const working = workingBits(a, result.bits);
  // It takes b to between 2^(bits-2) and 2^(bits-1).
  const factor = b.timesPowerOfTwo(b.sign, (e) => bits - 1 - e);
  const inverse = reciprocal(it, it.product(b.x, factor, bits - 1 - working), working);
  const scaled = wideProduct(it, [a, factor], {
    factorBits: bits,
    shift: bits - 1 - result.fraction - GUARD_BITS,
    resultBits: result.bits + GUARD_BITS,
  });
  return wideProduct(it, [scaled, inverse], {
    factorBits: working + 2,
    shift: working + GUARD_BITS,
    resultBits: result.bits,
  });
}

/** The root of x * 2^fraction, for an `x` below an eighth of the ring. It is zero below zero. */
export function squareRoot(it: Protocols, x: Parts, { bits, fraction }: Precision): Parts {
  const resultBits = Math.ceil((bits + fraction) / 2) + 1;
  const working = workingBits(x, resultBits - 1);
  const size = new Magnitude(it, x, bits);
  // An even shift takes x to between 2^(top-2) and 2^top, and half of it is undone at the end.
  const top = bits - ((bits + fraction) % 2);
  const up = size.timesPowerOfTwo(size.isPositive, (e) => 2 * ((top - e) >> 1));
  const down = size.timesPowerOfTwo(
    size.isPositive,
    (e) => (top + fraction) / 2 - ((top - e) >> 1),
  );
  const d = it.product(x, up, top - working);

  // Goldschmidt's iteration, from a line that is within 9% of 1 / sqrt(d).
  let inverse = it.offset(it.truncate(it.times(d, -39n), 5), unitsOf(2.133, working));
  let root = it.product(d, inverse, working);
  for (let error = 0.09; error * 2 ** working > 4; error *= 1.6 * error) {
    const step = oneLess(it, it.product(root, inverse, working), working);
    root = it.plus(root, it.product(root, step, working + 1));
    inverse = it.plus(inverse, it.product(inverse, step, working + 1));
  }
  return wideProduct(it, [down, root], { factorBits: working + 1, shift: working, resultBits });
}

/** The Taylor series of 2^(u + 1/2), for |u| <= 1/2. */
function seriesOfPower(working: number): number[] {
  const series = [Math.SQRT2];
  for (let degree = 1; ; degree++) {
    const next = series[degree - 1] * (Math.LN2 / degree);
    if (next * 2 ** (working - degree) < 1) return series;
    series.push(next);
  }
}

/** e^x, which must fit `result`. However negative x is, a result too small to hold is zero. */
export function exponential(it: Protocols, x: Parts, given: Precision, result: Precision): Parts {
  const { fraction } = given;
  const { dtype } = x[0];
  const working = workingBits(x, result.bits - 2);
  const cutoff = BigInt(Math.floor((result.fraction + 1) * Math.LN2 * 2 ** fraction));
  const vanishes = it.isNegative(
    it.offset(x, cutoff),
    Math.max(given.bits, bitLength(cutoff) + 1) + 1,
  );

  // The power of two that the result's integer form is, with guard bits. It wraps only if the
  // result vanishes.
  const extra = Math.min(63, widthOf(x) - 9 - fraction);
  const point = fraction + extra;
  let power = it.offset(
    it.times(x, ((LOG2_OF_E >> BigInt(63 - extra)) + 1n) >> 1n),
    powerOfTwo(point) * BigInt(result.fraction + GUARD_BITS),
  );
  const count = bitLength(BigInt(result.bits + GUARD_BITS));
  const words = it.decompose(power, point + count);
  const whole: Parts[] = [];
  for (let place = point; place < point + count; place++) {
    const bit = it.toRing(it.parity(words, powerOfTwo(place)), dtype);
    power = it.minus(power, it.times(bit, powerOfTwo(place)));
    whole.push(bit);
  }

  const centred = it.offset(it.truncate(power, point - working), -powerOfTwo(working - 1));
  const factor = timesPowerOfTwo(it, it.toRing(it.not(vanishes), dtype), whole);
  return wideProduct(it, [factor, polynomial(it, centred, seriesOfPower(working), working)], {
    factorBits: working + 2,
    shift: working + GUARD_BITS,
    resultBits: result.bits,
  });
}

/** The Taylor series of log((3 + v) / 4), for |v| <= 1. */
function seriesOfLogarithm(working: number): number[] {
  const series = [LOG_OF_THREE_QUARTERS];
  for (let degree = 1, power = 3; power * degree < 2 ** (working - 3); degree++, power *= 3)
    series.push((degree % 2 === 0 ? -1 : 1) / (power * degree));
  return series;
}

/** log(x) with `fraction` bits, for a positive `x` within a quarter of the ring. */
export function logarithm(it: Protocols, x: Parts, given: Precision, fraction: number): Parts {
  const { bits } = given;
  const working = workingBits(x, fraction);
  const size = new Magnitude(it, x, bits);
  const shortfall = size.bitsOf((e) => bits - 1 - e);
  const factor = timesPowerOfTwo(it, it.constant(x[0].dtype, 1n), shortfall);
  // x is d * 2^e, for a d from 0.5 to 1.
  const v = it.offset(it.product(x, factor, bits - 3 - working), -3n * powerOfTwo(working));
  const exponent = shortfall.reduce(
    (rest, bit, place) => it.minus(rest, it.times(bit, powerOfTwo(place))),
    it.constant(x[0].dtype, BigInt(bits - 1 - given.fraction)),
  );
  const ofFraction = polynomial(it, v, seriesOfLogarithm(working), working);
  const sum = it.plus(ofFraction, it.times(exponent, unitsOf(Math.LN2, working)));
  return it.truncate(sum, working - fraction);
}

/** 1 / (1 + e^-x) with `fraction` bits. */
export function logistic(it: Protocols, x: Parts, given: Precision, fraction: number): Parts {
  const working = workingBits(x, fraction);
  const isNegative = it.toRing(it.isNegative(x, given.bits), x[0].dtype);
  const sign = it.offset(it.times(isNegative, -2n), 1n);
  // With one fraction bit less, 1 + e^-|x| reads as its half, which needs no normalising.
  const decay = exponential(it, it.times(it.product(x, sign), -1n), given, {
    bits: working + 1,
    fraction: working - 1,
  });
  const twice = reciprocal(it, it.offset(decay, powerOfTwo(working - 1)), working);
  const signed = it.product(twice, sign, working + 1 - fraction);
  return it.plus(signed, it.times(isNegative, powerOfTwo(fraction)));
}
