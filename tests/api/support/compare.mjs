// Comparisons that stay quick, and readable when they fail, on long arrays.
import { expect } from '@jest/globals';

const { is } = Object;

function expectAll(actual, expected, label, isSame) {
  expect(actual.length).toBe(expected.length);
  let at = 0;
  while (at < expected.length && isSame(actual[at], expected[at])) at++;
  if (at === expected.length) return;
  const show = (value) => (is(value, -0) ? '-0' : value);
  throw new Error(`${label}: element ${at} is ${show(actual[at])}, expected ${show(expected[at])}`);
}

/** Equal values: NaN equals NaN, and -0 equals 0. */
export const expectValues = (actual, expected, label = 'result') =>
  expectAll(actual, expected, label, (x, y) => x === y || is(x, y));

/** The same bits, but for a NaN's, which the API leaves unspecified. */
export const expectBits = (actual, expected, label = 'result') =>
  expectAll(actual, expected, label, is);

export const expectClose = (actual, expected, relative, label = 'result') =>
  expectAll(actual, expected, label, (x, y) => x === y || (x / y - 1) ** 2 <= relative ** 2);
