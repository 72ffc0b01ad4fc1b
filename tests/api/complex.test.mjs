// How complex values are made, read, shown and run. The conformance cases have their mathematics.
import { beforeAll, describe, expect, test } from '@jest/globals';
import {
  compile,
  complex,
  concat,
  dtypeInfo,
  fromBytes,
  grad,
  iterate,
  linalg,
  scalar,
  tensor,
} from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { expectDerivatives } from './support/differences.mjs';
import { opsOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(161);
const c = (re, im) => ({ re, im });
const I = c(0, 1);
const noise = (dtype, shape) =>
  complex(random.uniform(dtype, shape), random.uniform(dtype, shape)).materialize();

test('an element reads as { re, im }, and data() interleaves the parts', () => {
  const z = tensor([c(1, 2), 3], { dtype: 'c64' });
  const elements = [c(1, 2), c(3, 0)];
  expect([z.toArray(), [...z], JSON.parse(JSON.stringify(z))]).toEqual(Array(3).fill(elements));
  expect([z.get(-1), z.sum().item()]).toEqual([c(3, 0), c(4, 2)]);
  expect(Array.from(z.flip().data())).toEqual([3, 0, 1, 2]);
  expect(fromBytes(z.data(), 'c64', [2]).toArray()).toEqual(elements);
  expect([tensor(I).dtype, complex(1, 2).dtype]).toEqual(['c128', 'c128']);
  expect(tensor(Float32Array.of(5), { dtype: 'c64' }).toArray()).toEqual([c(5, 0)]);
  expect(dtypeInfo('c64')).toEqual({ ...dtypeInfo('f32'), name: 'c64', kind: 'complex', bytes: 8 });
});

test('they print with both parts, and a heat map shows their absolute values', () => {
  const z = tensor([c(1.5, -2), c(0, 0.1), c(NaN, -0)], { dtype: 'c64' });
  expect(String(z)).toBe('Tensor c64[3]\n[1.5-2i, 0+0.1i, NaN-0i]');
  expect(z.toHtml()).toContain('<td>1.5-2i</td>');
  expect(tensor([c(3, 4), 1]).toHtml({ as: 'heatmap' })).toMatch(/>1 .* 5<.*absolute values/);
  expect(String(noise('f32', [2000])).match(/i/g)).toHaveLength(6);
});

test('a scalar takes the precision beside it, and is copied', () => {
  const x = tensor([2], { dtype: 'f32' });
  const factor = c(0, 1);
  const product = x.mul(factor);
  factor.im = 5;
  expect([product.dtype, product.toArray()]).toEqual(['c64', [c(0, 2)]]);
  const turned = compile((z, by, rate) => z.mul(by).mul(rate));
  const result = turned(product, I, scalar(0.5));
  expect([result.dtype, result.toArray()]).toEqual(['c64', [c(-1, 0)]]);
  expect(codeOf(() => product.div(c(0, 0)))).toBe('DivisionByZero');
  expect(codeOf(() => x.mul({ re: 1 }))).toBe('InvalidArgument');
});

describe.each(['f32', 'f64'])('with parts of %s', (dtype) => {
  const formulas = [
    (a, b) => a.mul(b).add(a).conj(),
    (a, b) => a.div(b).sqrt().abs(),
    (a, b) => a.real().less(0).where(a.exp(), b).mul(I),
    (a, b) => complex(a.imag(), b.real().neg()).imag(),
    (a, b) => a.real().mul(I).add(b).real(),
  ];

  test('a chain is one pass, which splits only what it loads and joins only what it stores', () => {
    const [a, b] = [noise(dtype, [9]), noise(dtype, [9])];
    for (const formula of formulas) expect(opsOf(formula(a, b))).toHaveLength(1);
    const [ops] = opsOf(formulas[0](a, b));
    expect(ops.filter((op) => ['complex', 'real', 'imag'].includes(op))).toHaveLength(5);
  });

  test('a short graph, a plan and generated loops give the same bits', () => {
    const [a, b] = [noise(dtype, [2 ** 18 + 3]), noise(dtype, [2 ** 18 + 3])];
    for (const formula of formulas) {
      const whole = formula(a, b).materialize();
      for (const count of [1, 2, 7, 7]) {
        const [x, y] = [a, b].map((z) => z.slice([-count, null]));
        expectBits(formula(x, y).data(), whole.slice([-count, null]).data(), `${formula}`);
      }
    }
  });

  test('indexing and assignment move whole elements', () => {
    const z = noise(dtype, [300, 200]);
    const patch = noise(dtype, [200]);
    for (const change of [
      (x, row) => x.withSlice([7], row),
      (x, row) => x.withAt([Int32Array.of(5, 9, 5)], row, { combine: 'add' }),
      (x, row) => x.withAt([z.real().less(0)], row.slice(0)),
      (x) => x.at([[4, 2]], [[1, 199]]),
      (x) => x.transpose().asContiguous(),
    ]) {
      const parts = ['real', 'imag'].map((part) => change(z[part](), patch[part]()));
      expectBits(change(z, patch).data(), complex(...parts).data(), `${change}`);
    }
  });
});

test('a cache keeps them, and packing leaves a product as it is', () => {
  const z = noise('f32', [3, 3]);
  const cached = z.mul(I).cache();
  expectBits(cached.neg().imag().data(), z.real().neg().data());
  expectBits(cached.getCache().imag().data(), z.real().data());
  expectBits(z.matmul(z.packed()).data(), z.matmul(z).data());
});

test('a long product and a large determinant run in phases', () => {
  const turns = tensor(I).broadcast([2 ** 19 + 6]);
  expect(turns.prod().equal(-1).item()).toBe(true);
  // A triangle whose rows are reversed, which takes 75 exchanges.
  const n = 150;
  const rows = Array.from({ length: n }, (_, row) =>
    Array.from({ length: n }, (_, column) => (column < row ? 0 : column > row ? 0.5 : c(1, 1))),
  );
  expect(
    linalg
      .det(tensor(rows.reverse()))
      .equal(c(0, 2 ** 75))
      .item(),
  ).toBe(true);
});

describe('gradients', () => {
  test("follow PyTorch's convention, for values in the middle of a graph too", () => {
    const z = tensor([c(3, 4)]);
    const w = z.mul(I);
    const gradients = grad(w.abs().pow(2).sum(), [z, w]);
    expect(gradients.map((g) => g.mul(1e6).real().round().item())).toEqual([6e6, -8e6]);
    expect(gradients.map((g) => g.mul(1e6).imag().round().item())).toEqual([8e6, 6e6]);
    expect(codeOf(() => grad(z.sum(), [z]))).toBe('UnsupportedDType');
  });

  test('of abs and angle are 0 at 0, and right at either end of the range', () => {
    const z = tensor([0, c(3 * 2 ** 100, 2 ** 102), c(3 * 2 ** -100, 2 ** -98)], { dtype: 'c64' });
    const [slopes] = grad(z.abs().sum(), [z]);
    expect(Array.from(slopes.data(), (x) => Math.round(1e5 * x))).toEqual([
      0, 0, 6e4, 8e4, 6e4, 8e4,
    ]);
    expect(grad(z.angle().sum(), [z])[0].equal(0).toArray()).toEqual([true, false, false]);
  });

  test('pass no NaN from an element that was left out', () => {
    const z = tensor([0, c(0, 2)]);
    const [slopes] = grad(z.equal(0).where(0, z.log()).real().sum(), [z]);
    expect(slopes.equal(tensor([0, c(0, 0.5)])).toArray()).toEqual([true, true]);
  });

  const square = (re, im) =>
    complex(re, im).add(
      tensor([
        [2, 0],
        [0, 2],
      ]),
    );
  test.each([
    (z) => z.div(z.transpose().exp()).sqrt(),
    (z) => z.log().mul(z.tanh()).pow(z),
    (z) => linalg.inv(z).mul(linalg.det(z)).cumprod(0),
    (z) => iterate((w) => w.mul(z).div(3).add(I), z, { count: 3 }).state,
  ])('can be differentiated again (%#)', (formula) => {
    const parts = (re, im) => {
      const result = formula(square(re, im));
      return concat([result.real(), result.imag()]);
    };
    expectDerivatives(
      random,
      parts,
      [0, 1].map(() => random.uniform('f64', [2, 2], 0.2, 0.5)),
    );
  });
});
