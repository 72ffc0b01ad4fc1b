import { arange, compile, grad, scope, stats, tensor, zeros } from 'lazuli';
import { expectValues } from './support/compare.mjs';
import { churn, opsOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();

const SEEDS = Array.from({ length: 40 }, (_, seed) => seed);
const sizesFrom = (random) =>
  [
    [1, 1, 1, 2, 7, 40],
    [1, 7, 33, 260, 1027, 2100],
    [1, 5, 8, 17, 70],
  ].map((sizes) => random.pick(sizes));

test.each(SEEDS)('narrow weights multiply exactly, packed or frozen, seed %d', (seed) => {
  const random = new Random(seed);
  const [rows, depth, columns] = sizesFrom(random);
  const [left, right, dtype] = random.pick([
    ['f32', 'f16'],
    ['f32', 'bf16'],
    ['f32', 'i8'],
    ['f32', 'u8'],
    ['u8', 'i8', 'i32'],
    ['i8', 'u8', 'i32'],
    ['f64', 'i8'],
    ['f16', 'f16', 'f32'],
  ]);
  const a = random.whole(left, [rows, depth]);
  const b = random.whole(
    right,
    [depth, columns],
    right === 'u8' ? 0 : -128,
    right === 'u8' ? 255 : 127,
  );
  const expected = a.cast('f64').matmul(b.cast('f64')).data();
  expectValues(a.matmul(b.packed(), { dtype }).data(), expected);
  expectValues(compile((x) => x.matmul(b, { dtype }))(a).data(), expected);
});

test.each(SEEDS)(
  'a quantised matrix is its dequantised one, and near its source, seed %d',
  (seed) => {
    const random = new Random(seed);
    const [rows, depth, columns] = sizesFrom(random);
    const bits = random.pick([4, 8]);
    const w = random.uniform('f32', [depth, columns], random.pick([-1, 0.5]));
    const matrix = w.quantize({ bits, groupSize: random.pick([undefined, 8, 24, 4096]) });
    const decoded = matrix.dequantize().materialize();
    expect(matrix.shape).toEqual([depth, columns]);
    // At 4 bits, a group's grid may leave out up to 15% of its range.
    expect(decoded.sub(w).maxAbs().item()).toBeLessThan(bits === 8 ? 1.01 / 255 : 0.22);

    const a = random.uniform('f32', [rows, depth]);
    const expected = a.cast('f64').matmul(decoded);
    // A single row is first rounded to 16 bits, so each term is off by up to 2^-16 at random.
    const error = 4e-7 * depth + (rows === 1 ? 2 ** -15 * Math.sqrt(depth) : 0);
    for (const product of [a.matmul(matrix), compile((x, m) => x.matmul(m))(a, matrix)])
      expect(product.sub(expected).maxAbs().item()).toBeLessThan(error);
    expectValues(a.cast('f64').matmul(matrix).data(), expected.data());
    expectValues(matrix.take([[0, -1]]).data(), decoded.take([[0, -1]]).data());
    expectValues(matrix.take([-1, 0], 1).data(), decoded.take([-1, 0], 1).data());
  },
);

test('weights on a grid of 16 or 256 steps lose nothing', () => {
  for (const bits of [4, 8]) {
    const w = arange(2 ** bits)
      .sub(3)
      .div(4)
      .reshape([-1, 1])
      .mul([1, -2, 0]);
    expectValues(w.quantize({ bits, groupSize: 256 }).dequantize().data(), w.data());
  }
});

test('it takes the memory that it states, and a product decodes nothing', () => {
  const w = new Random(1).uniform('f32', [512, 256]);
  for (const [bits, bytes] of [
    [8, 512 * 256 + 4 * 256 * 5],
    [4, 256 * 256 + 16 * 256 * 5],
  ]) {
    const before = stats().liveBytes;
    const matrix = scope(() => w.quantize({ bits }));
    expect(matrix.byteLength).toBe(bytes);
    expect(stats().liveBytes - before).toBeLessThan(bytes + 256);
    expect(opsOf(w.transpose().matmul(matrix))).toEqual([['matmul']]);
  }
});

test('it outlasts idleness, passes gradients on, and is told from others by compile', () => {
  const [a, b] = [1, 2].map((factor) =>
    arange(16).mul(factor).reshape([16, 1]).quantize({ bits: 4 }),
  );
  churn();
  const x = zeros([16], { dtype: 'f32' }).add(1).materialize();
  const product = compile((matrix) => x.matmul(matrix));
  expect([a, b, a].map((matrix) => product(matrix).item())).toEqual([120, 240, 120]);
  expectValues(grad(x.matmul(b).sum(), [x])[0].data(), arange(0, 32, 2).data());
});

test('bad input is refused', () => {
  const w = zeros([8, 2]);
  expect(errorOf(() => w.quantize({ bits: 2 })).message).toMatch(/^quantize: bits must be 4 or 8/);
  expect(errorOf(() => w.quantize({ groupSize: 12 })).message).toMatch(/multiple of 8/);
  expect(errorOf(() => w.log().quantize()).message).toMatch(/finite/);
  expect(errorOf(() => tensor([1, 2]).quantize()).message).toMatch(/rank 2/);
  expect(codeOf(() => w.quantize().take([8]).data())).toBe('IndexOutOfBounds');
  expect(codeOf(() => w.matmul(w.quantize()))).toBe('CannotMatMul');
});

test('a row sees every f16, and what is not finite', () => {
  const every = arange(2 ** 16, { dtype: 'u16' })
    .bitcast('f16')
    .reshape([1, -1]);
  for (const factor of [1, 2 ** 20]) {
    const row = tensor([[factor]], { dtype: 'f32' });
    expectValues(row.matmul(every.packed()).data(), every.cast('f32').mul(factor).data());
  }
  const matrix = zeros([8, 1]).add(1).quantize();
  for (const bad of [NaN, Infinity]) {
    const row = zeros([1, 8], { dtype: 'f32' }).withSlice([0, 3], bad);
    expect(row.matmul(matrix).isFinite().item()).toBe(false);
  }
});
