// Matrices for which a routine has no meaningful answer, and their harmless look-alikes.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { compile, eye, fft, linalg, ones, stack, tensor } from 'lazuli';
import { expectBits, expectClose } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import {
  diagonal,
  distance,
  listOf,
  lowerOf,
  matrixOf,
  STRUCTURES,
  symmetric,
  withEigenvalues,
  withSingularValues,
} from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(64);
const counting = () => matrixOf(3, 3, (i, j) => 3 * i + j + 1);
const powersOfTwo = (n, reach) =>
  tensor(listOf(n, () => 2 ** (random.below(2 * reach + 1) - reach)));

function expectSingular(a) {
  expect(codeOf(() => linalg.inv(a).materialize())).toBe('SingularMatrix');
  expect(codeOf(() => linalg.solve(a, ones([a.shape.at(-1)])).materialize())).toBe(
    'SingularMatrix',
  );
}

describe('singular to working precision', () => {
  test('names the matrix and the way out', () => {
    const a = stack([eye(3), counting().div(10)]);
    expect(errorOf(() => linalg.inv(a).materialize()).message).toMatch(
      /inv: matrix 1 is singular to working precision.*check: false/,
    );
    expectSingular(counting());
  });

  test.each(['f32', 'f64'])('a product of lower rank, in %s and in any units', (dtype) => {
    for (const n of [...listOf(60, (i) => 2 + (i % 6)), 17, 40, 150]) {
      const a = random
        .uniform(dtype, [n, n - 1])
        .div(3)
        .matmul(random.uniform(dtype, [n - 1, n]));
      expectSingular(a);
      expectSingular(a.mul(powersOfTwo(n, 40)).mul(powersOfTwo(n, 40).unsqueeze(1)).cast(dtype));
    }
  });

  test('even if no pivot is small', () => {
    const a = matrixOf(70, 70, (i, j) => Math.sign(i - j) * Number(i < j) + Number(i === j));
    expectSingular(a);
    expectSingular(a.transpose());
  });

  test("the precision is that of the matrix's dtype", () => {
    for (const n of [4, 90]) {
      const withLeast = (least) =>
        withSingularValues(
          random,
          n,
          n,
          listOf(n, (i) => (i === 0 ? least : 1)),
        );
      const x = random.uniform('f64', [n]);
      const errorIn = (a) => distance(linalg.solve(a, a.cast('f64').matmul(x)), x);
      expect(errorIn(withLeast(1e-12))).toBeLessThan(1e-2);
      expect(errorIn(withLeast(1e-5).cast('f32'))).toBeLessThan(1e-9);
      expectSingular(withLeast(1e-12).cast('f32'));
    }
    // NumPy's condition numbers are 1.6e13 and 3e17.
    expect(linalg.inv(matrixOf(10, 10, STRUCTURES.hilbert)).get(0, 0)).toBeCloseTo(100, 1);
    expectSingular(matrixOf(14, 14, STRUCTURES.hilbert));
  });

  test('{ check: false } refuses only a zero pivot', () => {
    const a = matrixOf(2, 2, (i, j) => 1 + i * j * 2 ** -52);
    expectSingular(a);
    const b = tensor([0, 1]);
    expect(linalg.solve(a, b, { check: false }).toArray()).toEqual([-(2 ** 52), 2 ** 52]);
    expect(compile((x) => linalg.inv(x, { check: false }))(a).get(1, 1)).toBe(2 ** 52);
    expect(codeOf(() => linalg.inv(ones([2, 2]), { check: false }).materialize())).toBe(
      'SingularMatrix',
    );
  });

  test("Wilkinson's matrix, on which elimination doubles the last column at each step", () => {
    const a = matrixOf(70, 70, (i, j) => (i === j || j === 69 ? 1 : -Number(i > j)));
    expect(errorOf(() => linalg.solve(a, ones([70])).materialize()).message).toMatch(
      /loses its precision.*lstsq/,
    );
  });

  test('NaN and infinity are not singular', () => {
    for (const bad of [NaN, Infinity]) {
      const a = counting().withSlice([1, 0], bad).withSlice([1, 1], bad);
      expect(linalg.inv(a).isNaN().any().item()).toBe(true);
    }
  });
});

describe('units are not singularity', () => {
  test('a diagonal', () => {
    expect(linalg.solve(diagonal([1e-200, 1]), tensor([1e-200, 2])).toArray()).toEqual([1, 2]);
  });

  test.each([
    ['dense', () => 1],
    ['tridiagonal', (i, j) => Number(Math.abs(i - j) <= 1)],
    ['upper triangular', (i, j) => Number(i <= j)],
    ['lower bidiagonal', (i, j) => Number(i === j || i === j + 1)],
    ['arrow', (i, j) => Number(i === j || i * j === 0)],
  ])('%s, with its rows shuffled and everything rescaled', (_, pattern) => {
    for (const n of [2, 3, 3, 4, 5, 8, 13, 20]) {
      for (const reach of [10, 60, 240]) {
        const dominant = random
          .uniform('f64', [n, n])
          .mul(matrixOf(n, n, pattern))
          .add(eye(n).mul(n + 1));
        const unit = dominant.take(random.shuffled(listOf(n, (i) => i)), 0);
        const [rows, columns] = [powersOfTwo(n, reach), powersOfTwo(n, reach)];
        const a = unit.mul(columns).mul(rows.unsqueeze(1));
        const x = random.uniform('f64', [n]);
        expect(distance(linalg.solve(a, unit.matmul(x).mul(rows)).mul(columns), x)).toBeLessThan(
          1e-12,
        );
        const inverse = linalg.inv(a).mul(rows).mul(columns.unsqueeze(1));
        expect(distance(unit.matmul(inverse), eye(n))).toBeLessThan(1e-12);
      }
    }
  });

  test('a saddle point whose rows and columns all peak at 1', () => {
    const a = tensor([[2e-30, 1e-30, 1], [1e-30, 3e-30, 1], [1, 1, 0]]); // prettier-ignore
    expectClose(linalg.solve(a, tensor([5e-30, 8e-30, 3])).data(), [1, 2, 1e-30], 1e-14);
  });
});

describe.each([
  ['eigh', (a) => linalg.eigh(a)[0]],
  ['cholesky', (a) => linalg.cholesky(a)],
])('the upper triangle of %s', (name, routine) => {
  test('is refused wherever it differs', () => {
    const companion = tensor([0, 1, -2, -3], { shape: [2, 2] });
    expect(codeOf(() => routine(companion).materialize())).toBe('InvalidArgument');
    for (const n of [2, 9, 40]) {
      const a = symmetric(random.uniform('f64', [n, n]).add(eye(n).mul(n)));
      for (const value of [NaN, Infinity, 5, 1e30]) {
        const row = 1 + random.below(n - 1);
        const spoilt = a.withSlice([random.below(row), row], value);
        const error = errorOf(() => routine(stack([a, spoilt])).materialize());
        expect(error.code).toBe('InvalidArgument');
        expect(error.message).toMatch(new RegExp(`${name}: matrix 1 is not symmetric.* ${row}$`));
      }
      expect(codeOf(() => routine(lowerOf(a).transpose()).materialize())).toBe('InvalidArgument');
    }
  });

  test('is refused beside a far larger row, and if only part of it is zero', () => {
    for (const values of [
      [1e12, 0, 0, 0, 4, 1, 0, -2, 3],
      [4, 1, 0, 1, 4, 1, 1, 1, 4],
    ])
      expect(codeOf(() => routine(tensor(values, { shape: [3, 3] })).materialize())).toBe(
        'InvalidArgument',
      );
  });

  test.each(['f32', 'f64'])('may be zero, or differ by the rounding of %s', (dtype) => {
    const values = listOf(30, (i) => 1e-3 ** (i / 30));
    const inverse = linalg.inv(withEigenvalues(random, values)).cast(dtype);
    const q = linalg.qr(random.uniform(dtype, [30, 30]))[0];
    for (const a of [inverse, q.mul(tensor(values, { dtype })).matmul(q.transpose())])
      expectBits(routine(a).data(), routine(lowerOf(a)).data());
  });
});

describe("lstsq's cutoff", () => {
  test('is the rounding of the dtype', () => {
    const a = tensor([0.1, 0.3, 0.2, 0.6, 0.7, 2.1], { dtype: 'f32', shape: [3, 2] });
    for (const dtype of ['f32', 'f64'])
      expectClose(linalg.lstsq(a, tensor([1, 2, 3], { dtype })).data(), [13 / 27, 13 / 9], 1e-6);
  });

  test('does not grow with the rows to where it drops real values of f32', () => {
    const a = random.uniform('f32', [50000, 2]).mul(tensor([1, 1e-4], { dtype: 'f32' }));
    expectClose(linalg.lstsq(a, a.cast('f64').matmul(tensor([2, 3]))).data(), [2, 3], 1e-9);
  });

  test('is rcond, if that is given', () => {
    const fit = (rcond) => linalg.lstsq(diagonal([1, 2 ** -10, 2 ** -70]), ones([3]), { rcond });
    expect(fit(undefined).toArray()).toEqual([1, 2 ** 10, 0]);
    expect(fit(2 ** -10).toArray()).toEqual([1, 0, 0]);
    expect(fit(0).toArray()).toEqual([1, 2 ** 10, 2 ** 70]);
  });
});

test('bad options are refused', () => {
  const a = eye(2);
  for (const call of [
    () => linalg.inv(a, { check: 0 }),
    () => linalg.inv(a, { rcond: 0 }),
    () => linalg.solve(a, a, false),
    () => linalg.solve(a, a, { check: 'no' }),
    () => linalg.lstsq(a, a, { check: false }),
    ...[-1, NaN, 2, '0', null].map((rcond) => () => linalg.lstsq(a, a, { rcond })),
  ])
    expect(codeOf(call)).toBe('InvalidArgument');
});

test.each([
  ['linalg', linalg],
  ['fft', fft],
])('every function of %s refuses a surplus argument and an unknown option', (_, namespace) => {
  const a = eye(2);
  const operands = {
    solve: [a, a],
    lstsq: [a, a],
    solveTriangular: [a, a],
    matrixPower: [a, 2],
    norm: [a, 0],
    fftfreq: [2],
    rfftfreq: [2],
  };
  for (const [name, routine] of Object.entries(namespace)) {
    const given = operands[name] ?? [a];
    routine(...given, undefined, undefined);
    for (const surplus of [[{ bogus: true }], [true], [undefined, 1]]) {
      const error = errorOf(() => routine(...given, ...surplus));
      expect(error.code).toBe('InvalidArgument');
      expect(error.message).toMatch(new RegExp(`^${name}: `));
    }
  }
});
