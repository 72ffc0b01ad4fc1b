// Results that can be represented, from inputs at the ends of the range or spread across it.
import { beforeAll, expect, test } from '@jest/globals';
import { eye, grad, linalg, materialize, tensor, zeros } from 'lazuli';
import { expectClose, expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { diagonal, distance, matrixOf, STRUCTURES } from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(65);
const square = (...values) => tensor(values, { shape: [Math.sqrt(values.length), -1] });

test.each([1e308, 1e-308, 5e-324])('a turn by 45 degrees, times %d', (s) => {
  const a = square(s, s, -s, s);
  expect(linalg.solve(a, tensor([s, 0])).toArray()).toEqual([0.5, 0.5]);
  expectClose(linalg.lstsq(a, tensor([s, 0])).data(), [0.5, 0.5], 1e-15);
  expectClose(linalg.inv(a).data(), [0.5 / s, -0.5 / s, 0.5 / s, 0.5 / s], 2e-15);
  expectClose(linalg.svd(a)[1].data(), [s * Math.SQRT2, s * Math.SQRT2], 1e-15);
  expectClose(linalg.eigh(square(s, s, s, -s))[0].data(), [-s * Math.SQRT2, s * Math.SQRT2], 1e-15);
  expectClose(linalg.qr(a)[0].abs().data(), Array(4).fill(Math.SQRT1_2), 1e-15);
  expectClose([linalg.norm(a.slice(0)).item()], [s * Math.SQRT2], 1e-15);
});

test.each([1016, 600, -600, -1060])(
  '2^%i times a matrix changes only the last rounding',
  (power) => {
    const scale = 2 ** power;
    for (const n of [3, 50]) {
      const whole = random.whole('f64', [n, n], -1, 1);
      const unit = whole
        .add(whole.transpose())
        .add(eye(n).mul(2 * n + 1))
        .materialize();
      const b = random.whole('f64', [n, 2]);
      const all = (a, sides) => [
        linalg.solve(a, sides),
        linalg.lstsq(a, sides),
        linalg.cholesky(a),
        ...linalg.qr(a),
        linalg.eigh(a)[0],
        linalg.svd(a)[1],
      ];
      const factors = [1, 1, 2 ** (power / 2), 1, scale, scale, scale];
      const usual = materialize(all(unit, b));
      materialize(all(unit.mul(scale), b.mul(scale))).forEach((result, i) => {
        const expected = usual[i].mul(factors[i]);
        expect(distance(result, expected)).toBeLessThanOrEqual(
          1e-14 * expected.maxAbs().item() + 5e-324,
        );
      });
    }
  },
);

test('a row in other units does not cancel the others away', () => {
  expectClose(linalg.solve(square(2, 2e20, 1, 1), tensor([2e20, 2])).data(), [1, 1], 1e-15);
  expectClose([linalg.det(square(2, 2e20, 4e20, 1, 1, 1, 1, 2, 1)).item()], [4e20], 1e-15);
});

test('each right side has its own scale, and keeps its smallest elements', () => {
  const sides = square(2 ** 1023, 2 ** -1070, 2 ** 1023, 2 ** -1070);
  for (const routine of [linalg.solve, linalg.lstsq]) {
    const x = routine(square(1, 1, -1, 1), sides);
    expectClose(x.slice(1).data(), [2 ** 1023, 2 ** -1070], 1e-15);
    expect(routine(eye(2), tensor([1e300, 1e-300])).toArray()).toEqual([1e300, 1e-300]);
    expectClose(routine(eye(2).mul(1e300), tensor([1e300, 1e100])).data(), [1, 1e-200], 1e-15);
  }
  expectClose(
    linalg.solve(diagonal([1e-200, 1e200]), tensor([1e100, 1e-100])).data(),
    [1e300, 1e-300],
    1e-15,
  );
});

test('a triangle that spans more than the range', () => {
  const a = square(1e200, 1e-200, 0, 1e-200);
  expectClose(linalg.inv(a).data(), [1e-200, -1e-200, 0, 1e200], 1e-15);
  expectClose(linalg.inv(a.transpose()).data(), [1e-200, 0, -1e-200, 1e200], 1e-15);
});

test('det, where a sum would overflow or a multiplier underflow', () => {
  const [s, t] = [2 ** 1023, 2 ** -1023];
  expect(linalg.det(square(s, s, 0, 0, -s, s, 0, 0, 0, 0, t, 0, 0, 0, 0, t)).item()).toBe(2);
  expect(linalg.det(square(s, s, t, 3 * t)).item()).toBe(2);
  expect(linalg.det(square(s, t, s, 3 * t)).item()).toBe(2);
});

test('cofactors of singular matrices, at any scale and with many zero pivots', () => {
  const cofactorsOf = (a) => grad(linalg.det(a), [a])[0];
  expectValues(cofactorsOf(diagonal([2 ** -400, 0])).data(), [0, 0, 0, 2 ** -400]);
  const corner = zeros([30, 30]).withSlice([29, 0], -1);
  expect(distance(cofactorsOf(matrixOf(30, 30, STRUCTURES.shift)), corner)).toBeLessThan(1e-12);
});

test('cholesky of a tiny block beside a usual one', () => {
  const t = 2 ** -1074;
  const l = linalg
    .cholesky(square(1, 0, 0, 0, 2 * t, t, 0, t, 2 * t))
    .slice('1:', '1:')
    .mul(2 ** 537);
  expectClose(l.data(), [Math.SQRT2, 0, Math.SQRT1_2, Math.sqrt(1.5)], 1e-15);
});

test('qr keeps each column, and the small elements of one', () => {
  const columns = random.uniform('f64', [5, 2]);
  const scales = tensor([2 ** 1020, 2 ** -1000]);
  const [q, r] = linalg.qr(columns.mul(scales));
  expect(distance(q, linalg.qr(columns)[0])).toBeLessThan(1e-15);
  expect(distance(r.div(scales), linalg.qr(columns)[1])).toBeLessThan(1e-15);
  expectClose(
    linalg
      .qr(square(1, 1, 1e-200, 0))[1]
      .abs()
      .data(),
    [1, 1, 0, 1e-200],
    1e-15,
  );
  expectClose(
    linalg
      .qr(square(1, 1e300, 0, 1e-300))[1]
      .abs()
      .data(),
    [1, 1e300, 0, 1e-300],
    0,
  );
});

test.each([
  [1e200, 1],
  [1e300, 1e-300],
  [1, 1e-300],
])('eigh and svd of a block of %d beside one of %d', (large, small) => {
  for (const scales of [
    [large, small],
    [small, large],
  ]) {
    const a = matrixOf(4, 4, (i, j) =>
      i >> 1 === j >> 1 ? scales[i >> 1] * (i === j ? 2 : 1) : 0,
    );
    const values = [small, 3 * small, large, 3 * large];
    expectClose(linalg.eigh(a)[0].data(), values, 2e-15);
    expectClose(linalg.svd(a)[1].data(), values.toReversed(), 2e-15);
  }
});

test('iteration near overflow converges, where a tiny element keeps it from scaling down', () => {
  const unit = random.from('f64', [500, 4, 4], [0, 1, -1, 1e-8, 1e-15, 1e-40, 1e-300]);
  const a = unit.mul(2 ** 1015).withSlice([null, 0, 3], 1e-306);
  const expected = linalg.svd(unit.withSlice([null, 0, 3], 0))[1];
  expect(distance(linalg.svd(a)[1].div(2 ** 1015), expected)).toBeLessThan(1e-14);
});

test.each([900, -900])('gradients of 2^%i times a matrix are in proportion', (power) => {
  const scale = 2 ** power;
  const tall = random.uniform('f64', [5, 3]);
  const gram = tall.transpose().matmul(tall).add(eye(3)).materialize();
  const b = random.uniform('f64', [5]);
  for (const [unit, resultOf] of [
    [gram, (a, s) => linalg.solve(a, b.slice(':3').mul(s))],
    [gram, (a, s) => linalg.inv(a).mul(s)],
    [gram, (a, s) => linalg.cholesky(a).div(Math.sqrt(s))],
    [gram, (a) => linalg.eigh(a)[1].slice(0)],
    [tall, (a, s) => linalg.lstsq(a, b.mul(s))],
    [tall, (a) => linalg.qr(a)[0]],
    [tall, (a) => linalg.svd(a)[0].slice(0)],
    [tall, (a, s) => linalg.norm(a).div(s)],
  ]) {
    const [usual, scaled] = [1, scale].map((s) => {
      const a = unit.mul(s).materialize();
      return grad(resultOf(a, s).abs().sum(), [a])[0].mul(s);
    });
    expect(distance(scaled, usual)).toBeLessThan(1e-11 * usual.maxAbs().item());
  }
});
