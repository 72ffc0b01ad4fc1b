// Each path of the reducer against plain loops, and the accuracy of float sums.
import { full, scope } from 'lazuli';
import { expectBits, expectClose, expectValues } from './support/compare.mjs';
import { opsOf, startEngine } from './support/engine.mjs';
import { FLOATS, Random } from './support/random.mjs';
import { mapLanes, reduceLanes, wrapperFor } from './support/reference.mjs';

await startEngine();
// Globals are slow to reach from inside Jest's sandbox.
const { Math, BigInt } = globalThis;

const PATHS = [
  ['one long row', [140_003], [0]],
  ['short rows', [3001, 5], [1]],
  ['rows around a span', [67, 257], [1]],
  ['long rows', [2, 70_001], [1]],
  ['narrow columns', [30_011, 3], [0]],
  ['columns just under the narrow limit', [300, 255], [0]],
  ['wide columns', [259, 517], [0]],
  ['few, very wide rows', [2, 40_009], [0]],
  ['a middle axis', [7, 131, 33], [1]],
  ['the outer axes', [35, 9, 131], [0, 2]],
  ['alternating axes', [5, 17, 3, 19], [1, 3]],
];

const total = (lane) => lane.reduce((sum, x) => sum + x);
const firstExtreme = (isBetter) => (lane) => {
  let best = 0;
  for (let i = 1; i < lane.length && lane[best] === lane[best]; i++) {
    if (lane[i] !== lane[i] || isBetter(lane[i], lane[best])) best = i;
  }
  return best;
};
const [argmax, argmin] = [firstExtreme((x, y) => x > y), firstExtreme((x, y) => x < y)];

describe.each(PATHS)('over %s', (_, shape, axes) => {
  const reduce = (x, reducer) => reduceLanes(x.data(), shape, axes, reducer);

  test('sums, products and counts are exact', () => {
    const random = new Random(1);
    for (const dtype of ['f32', 'f64']) {
      const [x, signs] = [random.whole(dtype, shape), random.from(dtype, shape, [1, -1])];
      expectValues(x.sum(axes).data(), reduce(x, total), dtype);
      expectValues(
        x.mul(x).sum(axes).data(),
        reduce(x, (lane) => total(lane.map((v) => v * v))),
        `squares of ${dtype}`,
      );
      expectValues(
        signs.prod(axes).data(),
        reduce(signs, (lane) => lane.reduce((a, b) => a * b)),
        `product of ${dtype}`,
      );
    }
    for (const [dtype, result] of [
      ['i8', 'i64'],
      ['u32', 'u64'],
      ['i64', 'i64'],
      ['bool', 'i32'],
    ]) {
      const x = random.bits(dtype, shape);
      expectValues(x.sum(axes).data(), reduce(x, total).map(wrapperFor(result)), dtype);
    }
    const rare = random.whole('i32', shape, 0, shape[axes[0]]).equal(0).materialize();
    expectValues(
      rare.any(axes).data(),
      reduce(rare, (lane) => +lane.includes(1)),
      'any',
    );
    expectValues(
      rare.not().all(axes).data(),
      reduce(rare, (lane) => +!lane.includes(1)),
      'all',
    );
  });

  test('extremes give the first NaN, or else the first of equals', () => {
    const random = new Random(2);
    const tied = ['f32', 'f64', 'i16'].map((dtype) => random.whole(dtype, shape, -99, 99));
    const infinite = random.from('f32', shape, [
      -Infinity,
      ...(shape.length > 1 ? [] : [Infinity]),
    ]);
    for (const x of [
      ...['f16', 'f32', 'f64', 'i8', 'u32', 'i64', 'u64'].map((dtype) => random.bits(dtype, shape)),
      ...tied,
      infinite,
    ]) {
      scope(() => {
        for (const [name, find] of [
          ['max', argmax],
          ['min', argmin],
        ]) {
          expectValues(
            x[name](axes).data(),
            reduce(x, (lane) => lane[find(lane)]),
            `${name} of ${x.dtype}`,
          );
          expectValues(x[`arg${name}`](axes).data(), reduce(x, find), `arg${name} of ${x.dtype}`);
        }
      });
    }
  });
});

test.each(['f32', 'f64'])('short rows of %s reduce as the same columns do', (dtype) => {
  const random = new Random(11);
  for (const length of [...Array(40).keys(), 63, 64, 65, 127, 128, 129].slice(1)) {
    scope(() => {
      const rows = random.uniform(dtype, [263, length], -2, 2);
      const columns = rows.transpose().asContiguous().materialize();
      for (const operation of ['sum', 'prod', 'max', 'argmin'])
        expectBits(
          rows[operation](1).data(),
          columns[operation](0).data(),
          `${operation} of ${length}`,
        );
    });
  }
});

test('a long u128 sum carries between its words', () => {
  const x = new Random(3).bits('u128', [70_001]);
  expect(x.sum().item()).toBe(BigInt.asUintN(128, total(x.data())));
});

test.each([
  [[3e6], 0],
  [[1e6, 3], 0],
  [[3, 1e6], 1],
  [[16_384, 300], 0],
  [[2, 5e5, 3], 1],
])('an f32 sum over %j, axis %i, is pairwise or better', (shape, axis) => {
  const sums = scope(() => full(shape, 0.1, { dtype: 'f32' }).materialize().sum(axis).data());
  // Pairwise summation rounds once at each of log2(n) levels. In order, the error here is 1e-4 or more.
  expectClose(
    sums,
    Array(sums.length).fill(Math.fround(0.1) * shape[axis]),
    Math.log2(shape[axis]) * 2 ** -24,
  );
});

test('f16 rounds once, at the end of a sum, a scan or a product', () => {
  const x = full([4096], 1, { dtype: 'f16' }).materialize();
  expect([x.sum().item(), x.cumsum().get(-1), x.matmul(x).item()]).toEqual([4096, 4096, 4096]);
});

describe.each([
  [1, 9],
  [1367, 3],
  [131, 67],
  [33, 4099],
  [2, 70_001],
])('row groups at [%i, %i]', (...shape) => {
  test.each(FLOATS.slice(1))('softmax of %s', (dtype) => {
    const x = new Random(4).whole(dtype, shape, 990, 1000);
    for (const axis of [0, 1]) {
      const expected = mapLanes(x.data(), shape, axis, (lane) => {
        const counts = Array(11).fill(0);
        for (const value of lane) counts[1000 - value]++;
        const sum = total(counts.map((count, below) => count * Math.exp(-below)));
        return Array.from(lane, (value) => Math.exp(value - 1000) / sum);
      });
      // 4 ulp for the exponential, 4 more and 9 for the sum of them, and 1 for the division.
      expectClose(
        x.softmax(axis).data(),
        expected,
        18 * 2 ** (dtype === 'f32' ? -23 : -52),
        `axis ${axis}`,
      );
    }
  });

  test('a row-wise group of integers is exact', () => {
    const x = new Random(5).whole('i64', shape, -50, 50);
    const shifted = x.sub(x.min(1, { keepDims: true }));
    const result = shifted.mul(shifted.sum(1, { keepDims: true })).add(x);
    const expected = mapLanes(x.data(), shape, 1, (lane) => {
      const least = lane[argmin(lane)];
      const sum = total(lane) - least * BigInt(lane.length);
      return lane.map((value) => (value - least) * sum + value);
    });
    expectValues(result.data(), expected);
  });
});

test('softmax and layer norm are one step each', () => {
  const x = new Random(6).uniform('f32', [64, 128]);
  const norm = x
    .sub(x.mean(-1, { keepDims: true }))
    .div(x.variance(-1, { keepDims: true }).add(1e-5).sqrt());
  expect([opsOf(x.softmax()).length, opsOf(norm).length]).toEqual([1, 1]);
});
