// The range, the hard cases and the gradients of the functions that build on the decompositions.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { eye, grad, linalg, materialize, tensor, zeros } from 'lazuli';
import { expectDerivatives, gradientsOf } from './support/differences.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import {
  diagonal,
  distance,
  lowerOf,
  matrixOf,
  product,
  skewness,
  STRUCTURES,
  symmetric,
  transposed,
} from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(64);
const noise = (...shape) => random.uniform('f64', shape);
const tame = (...shape) =>
  noise(...shape)
    .mul(0.2)
    .add(matrixOf(...shape.slice(-2), (i, j) => (i === j ? 1 + i : 0)))
    .materialize();
const square = (...values) => tensor(values, { shape: [2, 2] });

function expectRelative(actual, expected, tolerance) {
  const errors = actual
    .toArray()
    .flat()
    .map((x, at) => (x === expected[at] ? 0 : Math.abs(x / expected[at] - 1)));
  expect(Math.max(...errors)).toBeLessThanOrEqual(tolerance);
}

test.each(Object.keys(STRUCTURES))('the values alone are those beside the vectors: %s', (name) => {
  const a = matrixOf(70, 70, (i, j) => STRUCTURES[name](i, j, 70));
  expect(linalg.svdvals(a).toArray()).toEqual(linalg.svd(a)[1].toArray());
  expect(linalg.eigvalsh(symmetric(a)).toArray()).toEqual(linalg.eigh(symmetric(a))[0].toArray());
});

test.each([
  [7, 3],
  [3, 7],
  [90, 40],
])('full factors of %i by %i are orthogonal, at any rank', (m, n) => {
  for (const a of [noise(2, m, n), noise(m, 1).matmul(noise(1, n)), zeros([m, n])]) {
    const [u, s, vt] = materialize(linalg.svd(a, { full: true }));
    const [q, r] = materialize(linalg.qr(a, { full: true }));
    expect([u, vt, q].map((x) => x.shape.slice(-2))).toEqual([
      [m, m],
      [n, n],
      [m, m],
    ]);
    for (const x of [u, vt, q]) expect(skewness(x)).toBeLessThan(1e-13);
    const k = [0, Math.min(m, n)];
    expect(
      distance(product(u.slice('...', k).mul(s.unsqueeze(-2)), vt.slice('...', k, null)), a),
    ).toBeLessThan(1e-12);
    expect(distance(product(q, r), a)).toBeLessThan(1e-12);
  }
});

describe('expm', () => {
  test('keeps the slow part of a stiff matrix, and the digits of a tiny result', () => {
    expectRelative(linalg.expm(diagonal([-1e20, 1])), [0, 0, 0, Math.E], 1e-15);
    expectRelative(linalg.expm(diagonal([-1e308, 1])), [0, 0, 0, Math.E], 1e-15);
    expectRelative(linalg.expm(tensor([[-500]])), [Math.exp(-500)], 1e-12);
    // A decay chain: the corner is b (e^a - e^d) / (a - d).
    const chain = [0, 0, (1e12 / (1e12 - 1)) * Math.exp(-1), Math.exp(-1)];
    expectRelative(linalg.expm(square(-1e12, 0, 1e12, -1)), chain, 1e-14);
  });

  test.each([1e3, 1e17, 1e300])('is not thrown by a corner of %d', (b) => {
    expectRelative(
      linalg.expm(square(1, b, 0, -1)),
      [Math.E, b * Math.sinh(1), 0, 1 / Math.E],
      1e-14,
    );
  });

  test.each([8, 130])('turns planes of %i dimensions, by small angles and large', (n) => {
    for (const scale of [0, 1e-3, 1, 3000]) {
      const angle = (i) => scale * (1 + (i >> 1));
      const turns = (f, g) =>
        matrixOf(n, n, (i, j) =>
          i === j ? f(angle(i)) : (i ^ 1) === j ? (j - i) * g(angle(i)) : 0,
        );
      const actual = linalg.expm(
        turns(
          () => 0,
          (x) => x,
        ),
      );
      expect(distance(actual, turns(Math.cos, Math.sin))).toBeLessThan(1e-15 * (1 + angle(n)));
    }
  });

  test.each([NaN, Infinity])('keeps %d within its own matrix', (bad) => {
    const [spoilt, plain] = linalg
      .expm(tensor([[[bad]], [[0]]]))
      .toArray()
      .flat(2);
    expect([Number.isFinite(spoilt), plain]).toEqual([false, 1]);
  });
});

describe('range', () => {
  test('slogdet passes where det overflows', () => {
    const [sign, log] = linalg.slogdet(diagonal([1e300, -1e300, 1e300, 1e-320]));
    expect(sign.item()).toBe(-1);
    expect(log.item()).toBeCloseTo(3 * Math.log(1e300) + Math.log(1e-320), 11);
  });

  test.each([false, true])('solveTriangular takes any units, with lower: %s', (lower) => {
    const order = (x) => (lower ? x : x.flip());
    const solve = (a, b) => order(linalg.solveTriangular(order(a), order(tensor(b)), { lower }));
    expectRelative(solve(square(1, NaN, 1e-200, 1e-200), [1e-200, 0]), [1e-200, -1e-200], 1e-15);
    expectRelative(solve(square(1, 5, 1e200, 1e300), [1e200, 0]), [1e200, -1e100], 1e-15);
  });

  test.each([2 ** -1070, 2 ** 1021])('norms and condition numbers take a scale of %d', (scale) => {
    expectRelative(linalg.norm(tensor([[3, 4, 5]]).mul(scale), 1, { ord: 3 }), [6 * scale], 1e-15);
    for (const ord of [1, 2])
      expect(linalg.cond(diagonal([scale, 4 * scale]), { ord }).item()).toBe(4);
  });
});

describe('gradients', () => {
  test.each([
    ['slogdet', (a) => linalg.slogdet(a.neg())[1]],
    ['expm', (a) => linalg.expm(a.mul(0.6))],
    ['eigvalsh', (a) => linalg.eigvalsh(a.add(transposed(a)))],
    ['eigvalsh of a triangle', (a) => linalg.eigvalsh(lowerOf(a))],
    ['cholesky', (a) => linalg.cholesky(a.add(transposed(a)), { upper: true })],
    ...[0, 1, 3, -2].map((n) => [`matrixPower ${n}`, (a) => linalg.matrixPower(a.mul(0.5), n)]),
    ...[2, 1, 'fro'].map((ord) => [`cond ${ord}`, (a) => linalg.cond(a, { ord })]),
    ...[2, -2, 1, 'nuc'].map((ord) => [
      `matrix norm ${ord}`,
      (a) => linalg.norm(a, [1, 2], { ord }),
    ]),
    ...[3, 1.5, -1, Infinity].map((ord) => [
      `vector norm ${ord}`,
      (a) => linalg.norm(a, 1, { ord }),
    ]),
  ])('%s', (_, fn) => expectDerivatives(random, fn, [tame(2, 3, 3)]));

  test.each([
    [4, 2],
    [2, 4],
  ])('svdvals and pinv of %i by %i', (m, n) => {
    expectDerivatives(random, (a) => linalg.svdvals(a), [tame(2, m, n)]);
    expectDerivatives(random, (a) => linalg.pinv(a), [tame(2, m, n)]);
  });

  test.each([false, true])('solveTriangular, with lower: %s', (lower) => {
    const solve = (a, b) => linalg.solveTriangular(a, b, { lower });
    expectDerivatives(random, solve, [tame(2, 3, 3), noise(3)]);
    expectDerivatives(random, solve, [tame(3, 3), noise(2, 3, 2)]);
  });

  test('exist at repeated values, and a norm has one of zero at zero', () => {
    const [a, x] = materialize([eye(2), zeros([2])]);
    for (const name of ['eigvalsh', 'svdvals'])
      expect(distance(grad(linalg[name](a).sum(), [a])[0], a)).toBe(0);
    expect(gradientsOf(linalg.norm(x, 0, { ord: 3 }), [x])).toEqual([[0, 0]]);
  });

  test('are refused where they do not exist', () => {
    const [singular, tall] = [square(1, 2, 2, 4), tame(3, 2)];
    expect(codeOf(() => gradientsOf(linalg.slogdet(singular)[1], [singular]))).toBe(
      'SingularMatrix',
    );
    const [u, s] = linalg.svd(tall, { full: true });
    expect(errorOf(() => grad(u.sum(), [tall])).message).toMatch('{ full: true }');
    expect(grad(s.sum(), [tall])[0].shape).toEqual([3, 2]);
  });
});

test.each(['pinv', 'cond', 'slogdet', 'matrixRank'])(
  'an error names %s, and no part of it',
  (name) => {
    expect(errorOf(() => linalg[name](tensor([1]))).message).toMatch(new RegExp(`^${name}: needs`));
  },
);
