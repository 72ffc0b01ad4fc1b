// Residuals and orthogonality. Each bound is a small multiple of the size times the rounding unit.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { dim, eye, intoSkeleton, linalg, materialize, slot, stack, tensor, zeros } from 'lazuli';
import { expectBits, expectClose } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import {
  diagonal,
  distance,
  EPSILON,
  listOf,
  lowerOf,
  matrixOf,
  orthonormal,
  product,
  skewness,
  SPECTRA,
  STRUCTURES,
  symmetric,
  transposed,
  withEigenvalues,
  withSingularValues,
} from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(61);
const boundFor = (a) => 4 * (Math.max(...a.shape.slice(-2)) + 2) * EPSILON[a.dtype];
const peakOf = (a) => a.maxAbs().item();
const isSorted = (values, options) => distance(values, values.sort(-1, options)) === 0;
const above = (rows, columns) => matrixOf(rows, columns, (i, j) => Number(j > i));

function checkQr(a) {
  const [q, r] = materialize(linalg.qr(a));
  const [k, n] = r.shape.slice(-2);
  expect(skewness(q)).toBeLessThanOrEqual(boundFor(a));
  expect(distance(product(q, r), a)).toBeLessThanOrEqual(boundFor(a) * peakOf(r));
  expect(peakOf(r.mul(above(n, k).transpose()))).toBe(0);
}

function checkEigh(a) {
  const [w, v] = materialize(linalg.eigh(a));
  expect(skewness(v)).toBeLessThanOrEqual(boundFor(a));
  expect(distance(product(a, v), v.mul(w.unsqueeze(-2)))).toBeLessThanOrEqual(
    boundFor(a) * peakOf(w),
  );
  expect(isSorted(w)).toBe(true);
  return w;
}

function checkSvd(a) {
  const [u, s, vt] = materialize(linalg.svd(a));
  expect(skewness(u)).toBeLessThanOrEqual(boundFor(a));
  expect(skewness(transposed(vt))).toBeLessThanOrEqual(boundFor(a));
  expect(distance(product(u.mul(s.unsqueeze(-2)), vt), a)).toBeLessThanOrEqual(
    boundFor(a) * peakOf(s),
  );
  expect(isSorted(s, { descending: true }) && s.min().item() >= 0).toBe(true);
  return s;
}

function checkSolve(a, b) {
  const x = linalg.solve(a, b).materialize();
  const scale = peakOf(product(a.abs(), x.abs()));
  expect(distance(product(a, x), b)).toBeLessThanOrEqual(boundFor(a) * scale);
}

function checkCholesky(a) {
  const l = linalg.cholesky(a).materialize();
  expect(distance(product(l, transposed(l)), a)).toBeLessThanOrEqual(boundFor(a) * peakOf(a));
  expect(peakOf(l.mul(above(...a.shape.slice(-2))))).toBe(0);
}

describe('sizes on both sides of each block and leaf', () => {
  test.each([1, 2, 3, 8, 17, 33, 49, 70, 141])('square, %i', (n) => {
    const dtype = n % 3 === 0 ? 'f32' : 'f64';
    const a = random.uniform(dtype, [n, n]);
    checkSolve(a, random.uniform(dtype, [n]));
    checkSolve(a, random.uniform(dtype, [n, 11]));
    expectBits(linalg.inv(a).data(), linalg.solve(a, eye(n, { dtype })).data());
    checkCholesky(symmetric(a.matmul(a.transpose()).add(eye(n, { dtype }))));
    checkQr(a);
    checkEigh(symmetric(a));
    checkSvd(a);
  });

  test.each([
    [1, 5],
    [5, 1],
    [60, 9],
    [9, 60],
    [130, 67],
    [67, 130],
    [4500, 40],
    [40001, 2],
  ])('%i by %i', (m, n) => {
    const a = random.uniform('f64', [m, n]);
    checkQr(a);
    checkSvd(a);
  });

  test('large enough for several tiles in each step', () => {
    const a = random.uniform('f64', [2, 270, 270]);
    checkSolve(a, random.uniform('f64', [2, 270, 260]));
    checkCholesky(symmetric(a.matmul(transposed(a)).add(eye(270))));
    checkEigh(symmetric(a.slice(0)));
  });
});

describe.each(Object.keys(SPECTRA))('a spectrum that is %s', (name) => {
  test.each([
    [6, 6],
    [52, 52],
    [75, 20],
    [20, 75],
  ])('%i by %i', (m, n) => {
    const values = SPECTRA[name](Math.min(m, n));
    const a = withSingularValues(random, m, n, values);
    checkQr(a);
    expect(distance(checkSvd(a), tensor(values))).toBeLessThan(boundFor(a));
    if (m !== n) return;
    const signed = values.map((value, i) => (i % 3 === 1 ? -value : value));
    const found = checkEigh(withEigenvalues(random, signed));
    expect(distance(found, tensor(signed).sort())).toBeLessThan(boundFor(a));
  });
});

test.each(Object.keys(STRUCTURES))('the %s matrix', (name) => {
  for (const n of [2, 5, 21, 52]) {
    const a = matrixOf(n, n, (i, j) => STRUCTURES[name](i, j, n));
    checkQr(a);
    checkSvd(a);
    checkEigh(symmetric(a));
  }
});

test('many small matrices with ties, zeros and wild scales', () => {
  for (const n of [2, 3, 4, 7]) {
    for (const options of [
      [0, 0, 1, -1],
      [0, 0, 1, -1, 1e-8, 1e-17, 1e-40, 1e-170, 1e-310],
    ]) {
      const a = random.from('f64', [1500, n, n], options);
      checkQr(a);
      checkSvd(a);
      checkEigh(symmetric(a));
    }
  }
});

test('equal values that are coupled by a rounding error converge', () => {
  const blocks = [1, 1.5, 1.999].flatMap((d) => listOf(40, (i) => [d, i * 3e-17, 0, d]));
  const a = tensor(blocks, { shape: [120, 2, 2] });
  checkSvd(a);
  checkEigh(symmetric(a));
});

test.each([1e305, 1e160, 1e-160, 1e-300])('a scale of %d changes nothing else', (scale) => {
  const unit = withEigenvalues(random, SPECTRA.even(9));
  const a = unit.mul(scale).materialize();
  const b = random.uniform('f64', [9]);
  checkQr(a);
  checkEigh(a);
  checkSvd(a);
  checkCholesky(a);
  checkSolve(a, b);
  const x = linalg.solve(unit, b);
  expect(distance(linalg.lstsq(a, b.mul(scale)), x)).toBeLessThan(1e-12);
  expect(distance(linalg.lstsq(a, b).mul(scale), x)).toBeLessThan(1e-12);
});

test('tiny values survive beside huge ones', () => {
  const a = tensor([
    [1e200, 0],
    [0, 1e-200],
  ]);
  expect(linalg.eigh(a)[0].toArray()).toEqual([1e-200, 1e200]);
  expect(linalg.svd(a)[1].toArray()).toEqual([1e200, 1e-200]);
  const columns = random.uniform('f64', [5, 2]);
  checkQr(columns.mul(tensor([1e200, 1e-200])).materialize());
  const r = linalg.qr(columns.mul(tensor([1e200, 1e-200])))[1];
  expectClose([r.get(1, 1) * 1e200], [linalg.qr(columns)[1].get(1, 1)], 1e-14);
});

describe('lstsq', () => {
  test.each([
    [40, 40, 40, 3],
    [90, 35, 35, 12],
    [90, 35, 11, 1],
    [35, 90, 35, 12],
    [35, 90, 11, 2],
    [5, 1, 1, 1],
    [1, 5, 1, 1],
  ])('is the pseudoinverse for %i by %i, of rank %i', (m, n, rank, sides) => {
    const [u, v] = [orthonormal(random, m, rank), orthonormal(random, n, rank)];
    const s = tensor(listOf(rank, (i) => 2 - i / rank));
    const b = random.uniform('f64', [m, sides]);
    const x = linalg.lstsq(product(u.mul(s), v.transpose()), b);
    expect(distance(x, product(v.div(s), u.transpose(), b))).toBeLessThan(1e-13);
  });

  test('does not square the condition number', () => {
    const values = listOf(12, (i) => 1e-10 ** (i / 11));
    const a = withSingularValues(random, 80, 12, values);
    const x = random.uniform('f64', [12]);
    expect(distance(linalg.lstsq(a, a.matmul(x)), x)).toBeLessThan(1e10 * 12 * EPSILON.f64);
  });

  test('keeps a NaN in one right side out of the others', () => {
    const x = linalg.lstsq(tensor([[2], [0]]), matrixOf(2, 2, (i, j) => [4, NaN][j])); // prettier-ignore
    expect(x.toArray()).toEqual([[2, NaN]]);
  });
});

describe('det', () => {
  test('has the sign of the row exchanges', () => {
    for (const n of [1, 2, 3, 4, 18, 39, 40]) {
      const a = matrixOf(n, n, (i, j) => 2 * STRUCTURES.exchange(i, j, n));
      expect(linalg.det(a).item()).toBe((-1) ** Math.floor(n / 2) * 2 ** n);
    }
  });

  test('overflows only if the result does', () => {
    expect(linalg.det(diagonal([2 ** 900, 2 ** 900, 2 ** -900, 2 ** -899])).item()).toBe(2);
    expect(linalg.det(diagonal([-1e200, 1e200])).item()).toBe(-Infinity);
    expect(linalg.det(diagonal([1e200, 1e200, 0])).item()).toBe(0);
  });
});

test('norm neither overflows nor underflows', () => {
  for (const [dtype, scales] of [
    ['f64', [2 ** 1020, 2 ** 511, 1, 2 ** -540, 2 ** -1074, 0]],
    ['f32', [2 ** 124, 2 ** -80, 2 ** -149]],
    ['f16', [2 ** 12, 2 ** -24]],
  ]) {
    const rows = tensor(scales.map((scale) => [3 * scale, -4 * scale]), { dtype }); // prettier-ignore
    expect(linalg.norm(rows, 1).toArray()).toEqual(scales.map((scale) => 5 * scale));
  }
  expect(linalg.norm(tensor([1, -Infinity])).item()).toBe(Infinity);
  expect(linalg.norm(tensor([Infinity, NaN])).item()).toBe(NaN);
  expect(linalg.norm(zeros([0])).item()).toBe(0);
});

test.each([NaN, Infinity, -Infinity])('%d spoils its own matrix, and no other', (bad) => {
  for (const [m, n] of [
    [1, 1],
    [3, 3],
    [50, 50],
    [7, 3],
    [3, 7],
  ]) {
    // prettier-ignore
    const good = random.uniform('f64', [m, n]);
    for (const place of [
      [0, 0],
      [m - 1, 0],
      [m - 1, n - 1],
    ]) {
      // prettier-ignore
      const a = stack([good.withSlice(place, bad), good]);
      const b = random.uniform('f64', [m]);
      const iterated = (x) => [...linalg.svd(x), linalg.lstsq(x, b), ...(m === n ? linalg.eigh(lowerOf(x)) : [])]; // prettier-ignore
      const alone = materialize(iterated(good));
      materialize(iterated(a)).forEach((result, i) => {
        expect(result.slice(0).data().every(Number.isNaN)).toBe(true);
        expectBits(result.slice(1).data(), alone[i].data());
      });
      expect(linalg.qr(a)[1].slice(0).isFinite().all().item()).toBe(false);
      if (m === n) expect(Number.isFinite(linalg.det(a).get(0))).toBe(false);
    }
  }
});

test('a NaN is not a zero pivot', () => {
  const a = tensor([0, 1, NaN, 1], { shape: [2, 2] });
  expect(
    linalg
      .solve(a, tensor([1, 1]))
      .isNaN()
      .any()
      .item(),
  ).toBe(true);
  expect(linalg.cholesky(tensor([[NaN]])).item()).toBe(NaN);
});

test('SingularMatrix names the matrix and the pivot, and the engine carries on', () => {
  for (const n of [3, 140]) {
    const a = stack([eye(n), eye(n).withSlice([n - 1, n - 1], 0)]);
    for (const [name, args] of [
      ['solve', [a, zeros([n])]],
      ['inv', [a]],
      ['cholesky', [a]],
    ]) {
      // prettier-ignore
      const error = errorOf(() => linalg[name](...args).materialize());
      expect(error.code).toBe('SingularMatrix');
      expect(error.message).toMatch(new RegExp(`${name}: matrix 1 .* pivot ${n - 1} `));
    }
    expect(linalg.det(a).toArray()).toEqual([1, 0]);
  }
});

test('a matrix too large for memory is refused at once', () => {
  const vast = tensor(1).broadcast([2 ** 26, 2 ** 26]);
  expect(codeOf(() => linalg.det(vast).item())).toBe('OutOfMemory');
});

test('a skeleton takes any size', () => {
  const [a, b] = [slot([dim('m'), 3], 'f64'), slot([dim('m')], 'f64')];
  const all = (x, y) => [linalg.lstsq(x, y), ...linalg.qr(x), ...linalg.svd(x.transpose())];
  const skeleton = intoSkeleton(all(a, b), [a, b]);
  for (const m of [4, 70]) {
    const inputs = [random.uniform('f64', [m, 3]), random.uniform('f64', [m])];
    const expected = all(...inputs);
    skeleton.run(inputs).forEach((result, i) => expectBits(result.data(), expected[i].data()));
  }
  expect(codeOf(() => skeleton.run([zeros([2, 3]).materialize(), tensor([1, 2])]))).toBe(
    'SlotMismatch',
  );
});

test('a long decomposition reports progress, and can be aborted', async () => {
  const a = random.uniform('f64', [700, 700]);
  const controller = new AbortController();
  const onProgress = (fraction) => fraction > 0 && fraction < 1 && controller.abort();
  await expect(
    linalg.svd(a)[1].materializeAsync({ signal: controller.signal, onProgress }),
  ).rejects.toMatchObject({ code: 'Aborted' });
});
