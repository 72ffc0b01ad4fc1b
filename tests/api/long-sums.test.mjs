// Every accumulation stays within 1e-4 of the sum of its terms' magnitudes in f32, at any length.
import { einsum, full, grad, ones, scope, tensor, zeros } from 'lazuli';
import { expectClose } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();

const F32 = { dtype: 'f32' };
const TENTH = Math.fround(0.1);
// Adding this many tenths one by one in f32 is off by 1%.
const COUNT = 2 ** 20;

const tenths = (...shape) => full(shape, 0.1, F32).materialize();
const units = (...shape) => ones(shape, F32).materialize();
const firstOf = (count) => zeros([count], { dtype: 'i32' }).materialize();
const gradientOf = (use, x) => grad(use(x).sum(), [x])[0];
const rowsOf = (updateWindowDims) => ({
  indexVectorDim: 1,
  scatterDimsToOperandDims: [0],
  updateWindowDims,
  insertedWindowDims: [0],
});
const SAME = { padding: 'same' };

test.each([
  () => tenths(COUNT).sum(),
  () => tenths(COUNT, 3).sum(0),
  () => tenths(COUNT, 17).sum(0),
  () => tenths(COUNT / 4, 3, 4).sum([0, 2]),
  () => tenths(COUNT, 3).nanSum(0),
  () => tenths(COUNT, 3).mean(0).mul(COUNT),
  () => tenths(COUNT).cumsum().slice(-1),
  () => tenths(COUNT, 5).cumsum(0).slice(-1),
  () => tenths(COUNT).matmul(units(COUNT)),
  () => tenths(COUNT).matmul(units(COUNT, 9)),
  () => tenths(3, COUNT).matmul(units(COUNT)),
  () => tenths(COUNT, 3).transpose().matmul(units(COUNT)),
  () => tenths(COUNT, 3).transpose().matmul(units(COUNT, 3)),
  () => tenths(COUNT, 16).transpose().matmul(units(COUNT, 16)),
  () => tenths(2, 2, COUNT).matmul(units(2, COUNT, 2)),
  () => tenths(1, COUNT).matmul(units(COUNT, 8).packed()),
  () => einsum('ij,ij->j', tenths(COUNT, 3), units(COUNT, 3)),
  () => zeros([1], F32).scatter(firstOf(COUNT), tenths(COUNT), rowsOf([]), { combine: 'add' }),
  () =>
    zeros([1, 5], F32).scatter(firstOf(COUNT), tenths(COUNT, 5), rowsOf([1]), { combine: 'add' }),
  () => firstOf(COUNT).bincount(1, { weights: tenths(COUNT) }),
  () => tenths(1, 1, 1, COUNT).conv2d(units(1, 1, COUNT, 2)),
  () => tenths(1, 1024, 1024, 4).conv2d(units(1024, 1024, 1, 4), { groups: 4 }),
  () => tenths(1, 1024, 1024, 4).avgPool2d(1024).mul(COUNT),
  () => gradientOf((x) => x.take(firstOf(COUNT)).mul(0.1), units(1)),
  () => gradientOf((x) => x.mul(tenths(COUNT, 3)), units(3)),
  () => gradientOf((x) => x.tile([COUNT]).mul(0.1), units(2)),
  () => gradientOf((x) => x.pad([0, COUNT - 1], { mode: 'edge' }).mul(0.1), units(1)),
  () => gradientOf((x) => tenths(COUNT, 2).matmul(x), units(2, 2)),
  () => gradientOf((x) => tenths(4, 512, 512, 2).conv2d(x), units(1, 1, 2, 3)),
  () =>
    gradientOf((x) => tenths(4, 512, 512, 4).conv2d(x, { ...SAME, groups: 4 }), units(1, 1, 1, 4)),
])('%s', (total) => {
  scope(() => {
    const actual = total().data();
    expect(actual.length).toBeGreaterThan(0);
    expectClose(actual, Array(actual.length).fill(TENTH * COUNT), 1e-4);
  });
});

test('a product counts past 2^24', () => {
  const a = ones([2e7, 3], F32);
  scope(() => expectClose(a.transpose().matmul(a).data(), Array(9).fill(2e7), 1e-4));
});

test('the gradient of a mean through a 1 x 1 convolution is 1', () => {
  const kernel = units(1, 1, 1, 1);
  scope(() => {
    const loss = ones([32, 1024, 1024, 1], F32).conv2d(kernel).mean();
    expectClose(grad(loss, [kernel])[0].data(), [1], 1e-4);
  });
});

test('a long product of random data is as close as a blocked sum', () => {
  const random = new Random(8);
  const [a, b] = [
    random.uniform('f32', [5, 200_000], 0, 1),
    random.uniform('f32', [200_000, 7], 0, 1),
  ];
  const [left, right] = [a.data(), b.data()];
  const exact = Array.from({ length: 35 }, (_, at) => {
    let sum = 0;
    for (let k = 0; k < 200_000; k++)
      sum += left[Math.floor(at / 7) * 200_000 + k] * right[7 * k + (at % 7)];
    return sum;
  });
  expectClose(a.matmul(b).data(), exact, 1e-6);
});

test('einsum adds f16 products in f32, as matmul does', () => {
  const [a, b] = [tensor([300, 300], { dtype: 'f16' }), tensor([300, -300], { dtype: 'f16' })];
  const results = [einsum('i,i', a, b), einsum('i,i,i->', a, b, a.sign()), a.matmul(b)];
  expect(results.map((result) => [result.dtype, result.item()])).toEqual(Array(3).fill(['f16', 0]));
});
