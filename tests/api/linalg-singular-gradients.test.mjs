// Gradients at and near repeated values and lost rank: each is right, or is SingularMatrix.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { concat, eye, grad, linalg, ones, tensor, zeros } from 'lazuli';
import { expectClose } from './support/compare.mjs';
import { expectDerivatives } from './support/differences.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import {
  diagonal,
  distance,
  listOf,
  lowerOf,
  matrixOf,
  orthonormal,
  symmetric,
  withEigenvalues,
  withSingularValues,
} from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(66);
const gradientOf = (lossOf, a) => grad(lossOf(a), [a])[0].materialize();
const expectRefused = (lossOf, a) =>
  expect(codeOf(() => gradientOf(lossOf, a))).toBe('SingularMatrix');
/** The gradient in a lower triangle, each of whose elements stands for two. */
const folded = (g) => lowerOf(g.add(g.transpose())).sub(g.mul(eye(g.shape[0])));

/** Along gaps that narrow to 0, the gradient is right until it is refused. */
function expectRightOrRefused(dtype, lossOf, matrixAt, expectedAt) {
  const [wide, tolerance] = dtype === 'f32' ? [1e-3, 1e-2] : [1e-8, 1e-5];
  for (const gap of [...listOf(18, (i) => 10 ** -(i + 1)), 0]) {
    const a = matrixAt(gap).cast(dtype).materialize();
    let gradient;
    try {
      gradient = gradientOf(lossOf, a);
    } catch (error) {
      if (error.code !== 'SingularMatrix' || gap >= wide) throw error;
      continue;
    }
    expect(distance(gradient, expectedAt(a))).toBeLessThan(tolerance);
  }
}

describe.each(['f32', 'f64'])('rebuilding an %s matrix from its factors', (dtype) => {
  const weightsOf = (m, n) => random.uniform(dtype, [m, n]);

  test.each([0, 1])('eigh, with values near %d', (shared) => {
    const g = weightsOf(4, 4);
    const lossOf = (a) => {
      const [w, v] = linalg.eigh(a);
      return v.mul(w).matmul(v.transpose()).mul(g).sum();
    };
    expectRightOrRefused(
      dtype,
      lossOf,
      (gap) => withEigenvalues(random, [shared, shared + gap, 2, -1]),
      () => folded(g),
    );
  });

  test.each([
    [3, 3, 1, 1],
    [3, 3, 0, 0],
    [5, 3, 1, 0],
    [3, 5, 1, 1],
  ])('svd of %i by %i, with values near %d and %d', (m, n, first, second) => {
    const g = weightsOf(m, n);
    const lossOf = (a) => {
      const [u, s, vt] = linalg.svd(a);
      return u.mul(s).matmul(vt).mul(g).sum();
    };
    expectRightOrRefused(
      dtype,
      lossOf,
      (gap) => withSingularValues(random, m, n, [2, first, second + gap]),
      () => g,
    );
  });

  test.each([
    [3, 3],
    [6, 3],
  ])('qr of %i by %i', (m, n) => {
    const g = weightsOf(m, n);
    const lossOf = (a) => {
      const [q, r] = linalg.qr(a);
      return q.matmul(r).mul(g).sum();
    };
    expectRightOrRefused(
      dtype,
      lossOf,
      (gap) => withSingularValues(random, m, n, [2, 1, gap]),
      () => g,
    );
  });

  test('cholesky', () => {
    const g = weightsOf(3, 3);
    const lossOf = (a) => {
      const l = linalg.cholesky(a);
      return l.matmul(l.transpose()).mul(g).sum();
    };
    expectRightOrRefused(
      dtype,
      lossOf,
      (gap) => withEigenvalues(random, [2, 1, gap]),
      () => folded(g),
    );
  });
});

describe('a repeated value', () => {
  test('is refused even where the slope in its vectors happens to be 0', () => {
    const corner = (weigh) => (a) => {
      const [w, v] = linalg.eigh(a);
      return v.mul(weigh(w)).matmul(v.transpose()).slice(1, 0);
    };
    expectRefused(
      corner((w) => w),
      diagonal([0, 0, 1]),
    );
    expectRefused(
      corner((w) => w.log()),
      diagonal([1, 1, 1]),
    );
    const rebuilt = (a) => {
      const [u, s, vt] = linalg.svd(a);
      return u.mul(s).matmul(vt).sum();
    };
    expectRefused(rebuilt, diagonal([1, 0, 0]));
    expectRefused(rebuilt, zeros([3, 2]).withSlice([0, 0], 1).materialize());
  });

  test.each(['f32', 'f64'])('does not matter to the other vectors, in %s', (dtype) => {
    const q = orthonormal(random, 4, 4);
    const a = symmetric(q.mul(tensor([0, 0, 0, 2])).matmul(q.transpose()))
      .cast(dtype)
      .materialize();
    // The top vector v moves by (I - v v') dA v / 2.
    const v = q.slice(null, '3:');
    const c = random.uniform('f64', [4, 1]);
    const along = v.mul(c).sum();
    const expected = c.sub(v.mul(along)).mul(along).matmul(v.transpose());
    const lossOf = (top) => top.mul(c).sum().pow(2);
    for (const pick of [
      (x) => x.slice(null, '3:'),
      (x) => x.take([3], 1),
      (x) => x.flip(1).transpose().slice(0).unsqueeze(1),
      (x) => tensor([false, false, false, true]).where(x, 0).sum(1, { keepDims: true }),
    ])
      expect(
        distance(
          gradientOf((x) => lossOf(pick(linalg.eigh(x)[1])), a),
          folded(expected),
        ),
      ).toBeLessThan(1e-6);
    const ofSvd = gradientOf((x) => lossOf(linalg.svd(x)[0].slice(null, ':1')), a);
    expect(distance(ofSvd, expected)).toBeLessThan(1e-6);
    expect(
      distance(
        gradientOf((x) => linalg.eigh(x)[0].pow(2).sum(), a),
        folded(a.mul(2)),
      ),
    ).toBeLessThan(1e-6);
  });

  test('close values pass if nothing cancels between them', () => {
    const gap = 2 ** -40;
    const lossOf = (a) => linalg.eigh(a)[1].slice(null, 0).prod();
    expectClose([gradientOf(lossOf, diagonal([1, 1 + gap])).get(1, 0)], [-1 / gap], 1e-15);
  });
});

describe('the second derivative of det', () => {
  const slopeAlong = (g) => (a) => grad(linalg.det(a), [a])[0].mul(g).sum();
  // Each cofactor of a 3 by 3 matrix is a 2 by 2 determinant.
  function exactly(a, g) {
    const [x, y] = [a.toArray(), g.toArray()];
    const minor = (p, q, i, j) =>
      p[(i + 1) % 3][(j + 1) % 3] * q[(i + 2) % 3][(j + 2) % 3] -
      p[(i + 1) % 3][(j + 2) % 3] * q[(i + 2) % 3][(j + 1) % 3];
    return matrixOf(3, 3, (i, j) => minor(x, y, i, j) + minor(y, x, i, j));
  }

  test.each([
    [
      'a dense matrix',
      (gap) => matrixOf(3, 3, (i, j) => 3 * i + j + 1 + Number(i * j === 4) * 10 * gap),
    ],
    ['a diagonal', (gap) => diagonal([gap, 1, 2])],
    ['one of rank 1', (gap) => withSingularValues(random, 3, 3, [1, gap, gap])],
  ])('as %s becomes singular', (_, matrixAt) => {
    const g = random.uniform('f64', [3, 3]);
    expectRightOrRefused('f64', slopeAlong(g), matrixAt, (a) => exactly(a, g));
  });

  test('is refused where rounding hides that the matrix is singular', () => {
    expectRefused(
      slopeAlong(eye(3)),
      matrixOf(3, 3, (i, j) => 3 * i + j + 1),
    );
  });

  test('is 0 for a single element', () => {
    for (const value of [0, 3])
      expect(Math.abs(gradientOf(slopeAlong(2), tensor([[value]])).item())).toBe(0);
  });
});

test('dependent columns are refused by qr and cholesky, but columns in other units are not', () => {
  const column = random.uniform('f64', [5, 1]);
  const dependent = concat([column, column.div(3), random.uniform('f64', [5, 1])], 1).materialize();
  const sumOfQ = (a) => linalg.qr(a)[0].sum();
  expectRefused(sumOfQ, dependent);
  expectRefused(sumOfQ, zeros([3, 2]).materialize());
  expectRefused(
    (a) => linalg.cholesky(a).sum(),
    matrixOf(2, 2, (i, j) => 1 + i * j * 2 ** -52),
  );

  const units = tensor([2 ** -200, 1, 2 ** 200]);
  const x = random.uniform('f64', [5, 3]);
  expect(
    distance(
      gradientOf((a) => sumOfQ(a.mul(units)), x),
      gradientOf(sumOfQ, x),
    ),
  ).toBeLessThan(1e-12);
  const gram = withEigenvalues(random, [1, 2, 3]);
  const rescaled = (a) =>
    linalg
      .cholesky(a.mul(units).mul(units.unsqueeze(1)))
      .div(units.unsqueeze(1))
      .sum();
  expect(
    distance(
      gradientOf(rescaled, gram),
      gradientOf((a) => linalg.cholesky(a).sum(), gram),
    ),
  ).toBeLessThan(1e-12);
});

test('a solve that was not checked has an unchecked gradient', () => {
  const a = matrixOf(2, 2, (i, j) => 1 + i * j * 2 ** -52);
  const lossOf = (b) => linalg.solve(a, b, { check: false }).slice(1);
  expect(gradientOf(lossOf, tensor([1, 1])).toArray()).toEqual([-(2 ** 52), 2 ** 52]);
});

test("lstsq's gradient has the same cutoff, and refuses one that drops a real value", () => {
  const lossOf = (rcond) => (a) => linalg.lstsq(a, ones([3]), { rcond }).sum();
  const a = withSingularValues(random, 3, 3, [1, 0.5, 0.05]);
  expectRefused(lossOf(0.1), a);
  expectDerivatives(random, (b) => linalg.lstsq(a, b, { rcond: 0.1 }), [tensor([1, 2, 3])]);
  const deficient = withSingularValues(random, 3, 3, [1, 0.5, 0]);
  const expected = gradientOf(lossOf(undefined), deficient);
  expect(
    distance(gradientOf(lossOf(undefined), deficient.cast('f32').materialize()), expected),
  ).toBeLessThan(1e-4);
  const noisy = deficient.add(random.uniform('f64', [3, 3]).mul(1e-11)).materialize();
  expect(distance(gradientOf(lossOf(1e-6), noisy), expected)).toBeLessThan(1e-8);
});
