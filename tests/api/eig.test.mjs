// The general eigenproblem: residuals, known spectra, and gradients.
import { beforeAll, expect, test } from '@jest/globals';
import { concat, eye, grad, linalg, materialize, tensor } from 'lazuli';
import { expectDerivatives, gradientsOf } from './support/differences.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import {
  distance,
  EPSILON,
  listOf,
  matrixOf,
  orthonormal,
  STRUCTURES,
} from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(65);
const square = (...values) => tensor(values, { shape: [2, 2] });

/** Checks that the vectors have length 1 and small residuals, and gives the values. */
function checkEig(a) {
  const [w, v] = materialize(linalg.eig(a));
  const bound = 8 * (a.shape.at(-1) + 2) * EPSILON[a.dtype];
  const residual = a
    .cast('c128')
    .matmul(v)
    .sub(v.cast('c128').mul(w.unsqueeze(-2)))
    .abs()
    .max()
    .item();
  expect(residual).toBeLessThanOrEqual(bound * linalg.norm(a).item());
  expect(distance(linalg.norm(v.abs(), -2), 1)).toBeLessThanOrEqual(bound);
  expect(linalg.eigvals(a).data()).toEqual(w.data());
  return w;
}

const HARD = {
  ...STRUCTURES,
  cycle: (i, j, n) => Number((j + 1) % n === i),
  jordan: (i, j) => (i === j ? 2 : Number(i === j + 1)),
  nearlyJordan: (i, j, n) => (i + 1 === j ? 1 : i === n - 1 && j === 0 ? 1e-3 : 0),
  frank: (i, j, n) => (j + 1 < i ? 0 : n - Math.max(i, j)),
  grcar: (i, j) => (i === j + 1 ? -1 : Number(j >= i && j < i + 4)),
  skew: (i, j) => (Math.abs(i - j) === 1 ? j - i : 0),
  equalTurns: (i, j) => ((i ^ 1) === j ? j - i : 0),
  defectiveTurns: (i, j) => ((i ^ 1) === j ? j - i : Number(i + 2 === j)),
  // The usual shifts stall on it (Day, 1996).
  stalling: (i, j) => ((i ^ 1) === j ? 1 : Math.abs(i - j) === 1 ? 1e-9 * (j - i) : 0),
};

test.each(Object.keys(HARD))('converges on the %s matrix', (name) => {
  for (const n of [1, 2, 3, 4, 9, 50]) checkEig(matrixOf(n, n, (i, j) => HARD[name](i, j, n)));
});

test('converges on random matrices, and on small integers, which are often defective', () => {
  checkEig(random.uniform('f64', [150, 150]));
  checkEig(random.uniform('f32', [3, 20, 20]));
  for (const n of [2, 3, 4, 6])
    checkEig(random.uniform('f64', [500, n, n]).mul(1.2).round().materialize());
});

test('converges on a Jordan block in another basis', () => {
  const q = orthonormal(random, 12, 12);
  const w = checkEig(
    q
      .matmul(matrixOf(12, 12, HARD.jordan))
      .matmul(q.transpose())
      .materialize(),
  );
  expect(w.real().mean().item()).toBeCloseTo(2, 13);
});

test('gives the values of a permuted triangle exactly', () => {
  const at = (i) => (3 * i) % 7;
  const a = matrixOf(7, 7, (i, j) => (at(i) < at(j) ? 0 : at(i) === at(j) ? i % 2 : 5));
  expect(checkEig(a).real().sort().toArray()).toEqual([0, 0, 0, 0, 1, 1, 1]);
});

test.each([1e3, 1e20, 1e50])(
  'balances rows and columns whose units are each %d times the last',
  (step) => {
    // All ones has the values 6 and 0, and these units are the vector of the first.
    const [w, v] = materialize(linalg.eig(matrixOf(6, 6, (i, j) => step ** (i - j))));
    expect(distance(w.abs().sort(), tensor([0, 0, 0, 0, 0, 6]))).toBeLessThan(1e-14);
    const vector = v.real().slice(null, w.abs().argmax().item());
    expect(
      distance(vector.div(vector.get(5)).div(tensor(listOf(6, (i) => step ** (i - 5)))), 1),
    ).toBeLessThan(1e-14);
  },
);

test.each([2 ** -1060, 2 ** -600, 2 ** 1020])('takes a scale of %d', (scale) => {
  const [w, v] = materialize(linalg.eig(square(3, -4, 4, 3).mul(scale)));
  expect([...w.data()].map((x) => x / scale)).toEqual([3, 4, 3, -4]);
  expect(distance(v.abs(), Math.SQRT1_2)).toBeLessThan(1e-15);
});

test.each([NaN, Infinity])('keeps %d within its own matrix', (bad) => {
  const a = concat([matrixOf(4, 4, (i, j) => (i + j === 5 ? bad : 0)), eye(4)]).reshape([2, 4, 4]);
  const [w, v] = linalg.eig(a);
  expect(w.real().toArray()).toEqual([Array(4).fill(NaN), Array(4).fill(1)]);
  expect(v.real().isNaN().sum([1, 2]).toArray()).toEqual([16, 0]);
});

test('has first and second derivatives, also in the phases of its vectors', () => {
  const centre = tensor([[1, -3, 0.5], [1, 1, 0.3], [0.2, 0.6, 4]]); // prettier-ignore
  const a = random.uniform('f64', [2, 3, 3]).mul(0.1).add(centre).materialize();
  const parts = (z) => concat([z.real(), z.imag()]);
  expectDerivatives(random, (x) => parts(linalg.eigvals(x)), [a]);
  expectDerivatives(random, (x) => parts(linalg.eig(x)[0]), [a]);
  expectDerivatives(random, (x) => parts(linalg.eig(x)[1]), [a]);
});

test('refuses the gradients that do not exist', () => {
  const identity = eye(2).materialize();
  expect(distance(grad(linalg.eigvals(identity).real().sum(), [identity])[0], identity)).toBe(0);
  expect(codeOf(() => gradientsOf(linalg.eig(identity)[1].real(), [identity]))).toBe(
    'SingularMatrix',
  );
  for (const a of [square(1, 1, 0, 1), square(0.1, 0.3, -0.3, 0.7)])
    expect(codeOf(() => gradientsOf(linalg.eigvals(a).abs().max(), [a]))).toBe('SingularMatrix');
});
