// Constants to more digits than a double has, as fixed-point bigints, and as WGSL.

// The largest double needs this many bits of 2/π to be reduced to one turn.
const BITS = 1280n;
export const ONE = 1n << BITS;

export const product = (a: bigint, b: bigint): bigint => (a * b) >> BITS;
export const inverse = (x: bigint): bigint => (ONE << BITS) / x;

/** atanh(1 / n), or with a `sign` of -1 atan(1 / n). */
function arcSeries(n: bigint, sign: bigint): bigint {
  let sum = 0n;
  for (let k = 1n, power = ONE / n; power !== 0n; k += 2n, power /= sign * n * n) sum += power / k;
  return sum;
}

export const HALF_PI = 8n * arcSeries(5n, -1n) - 2n * arcSeries(239n, -1n);
export const LN_2 = 2n * arcSeries(3n, 1n);
export const LN_10 = 3n * LN_2 + 2n * arcSeries(9n, 1n);

/** The low 32 bits of `x * 2^shift`. */
export const wordOf = (x: bigint, shift: number): string =>
  `${BigInt.asUintN(32, (x << BigInt(shift)) >> BITS)}u`;

/** `x * 2^shift`, rounded, as a `vec2u`. */
export function digitsOf(x: bigint, shift: number): string {
  const rounded = x + (ONE >> BigInt(shift + 1));
  return `vec2u(${wordOf(rounded, shift)}, ${wordOf(rounded >> 32n, shift)})`;
}

export function wideOf(x: bigint): string {
  const exponent = x.toString(2).length - ONE.toString(2).length;
  return `Wide(${digitsOf(x, 63 - exponent)}, ${exponent}, 0u)`;
}

/** x^k / k! for each k below `count`. */
export function taylorTerms(x: bigint, count: number): bigint[] {
  const terms = [ONE];
  while (terms.length < count)
    terms.push(product(terms[terms.length - 1], x) / BigInt(terms.length));
  return terms;
}
