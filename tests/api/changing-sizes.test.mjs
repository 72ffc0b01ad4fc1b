// Loops whose slices change size plan only a few times, and get the bits that a plan of their own gives.
import { concat, materialize } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { costOf, startEngine } from './support/engine.mjs';
import { DTYPES, Random } from './support/random.mjs';

await startEngine();

const SIDE = 240;
const random = new Random(1);
const [a, v] = [random.whole('f64', [SIDE, SIDE]), random.whole('f64', [SIDE])];
const [rows, items] = [a.toArray(), v.toArray()];
const dot = (x, y) => x.reduce((sum, value, at) => sum + value * y[at], 0);
const corner = (n) => rows.slice(0, n).map((row) => row.slice(0, n));

test.each([
  [
    'a dot product',
    (n) => a.slice(n, [0, n]).matmul(v.slice([0, n])),
    (n) => dot(rows[n].slice(0, n), items),
  ],
  [
    'a product',
    (n) =>
      a
        .slice([0, n], [0, n])
        .matmul(v.slice([0, n]))
        .add(1),
    (n) => corner(n).map((row) => dot(row, items) + 1),
  ],
  [
    'a reshape and a sum',
    (n) => a.slice([0, n], [0, n]).abs().reshape([-1]).sum(),
    (n) =>
      corner(n)
        .flat()
        .reduce((sum, x) => sum + Math.abs(x), 0),
  ],
  [
    'an update of the trailing block',
    (n) =>
      a.withSlice(
        [
          [n, SIDE],
          [n, SIDE],
        ],
        a.slice([n, SIDE], [n, SIDE]).sub(v.slice([n, SIDE])),
      ),
    (n) => rows.map((row, i) => row.map((x, j) => (i >= n && j >= n ? x - items[j] : x))),
  ],
  [
    'a sorted concat',
    (n) => concat([v.slice([n, SIDE]), v.slice([0, n]).mul(2)]).sort(),
    (n) => [...items.slice(n), ...items.slice(0, n).map((x) => 2 * x)].sort((x, y) => x - y),
  ],
])(/* prettier-ignore */ '%s', (name, build, reference) => {
  const { plansBuilt } = costOf(() => {
    for (let n = 2; n < SIDE - 1; n += 1 + (n % 3)) {
      const expected = Float64Array.from([reference(n)].flat(2), (x) => x + 0);
      expectBits(
        build(n)
          .data()
          .map((x) => x + 0),
        expected,
        `${name}, ${n}`,
      );
    }
  });
  expect(plansBuilt).toBeLessThanOrEqual(4);
});

test('sizes that only seemed related get a plan that fits', () => {
  const shapes = [[20, 40], [30, 60], [40, 80], [50, 100], [50, 50], [70, 3], [1, 90], [90, 90]]; // prettier-ignore
  for (const [m, n] of shapes) {
    const sums = a.slice([0, m], [0, n]).cumsum(1).sum(0);
    const expected = Array.from({ length: n }, (_, j) =>
      rows.slice(0, m).reduce((sum, row) => row.slice(0, j + 1).reduce((x, y) => x + y, sum), 0),
    );
    expect(sums.toArray().map((x) => x + 0)).toEqual(expected);
  }
});

test('a small graph gives the same bits from a tape as from its plan', async () => {
  const steps = [
    (x, y) => x.add(y),
    (x, y) => x.mul(y.slice(0)),
    (x, y) => x.less(y).where(x, y.flip()),
    (x, y) => x.maximum(y.max(1, { keepDims: true })),
    (x, y) => x.add(y.sum(0).cast(x.dtype)),
    (x, y) => x.mul(y.prod([0, 2], { keepDims: true }).cast(x.dtype)),
    (x, y) => x.add(y.argmin(2, { keepDims: true }).cast(x.dtype)),
    (x, y) => x.withSlice([1, '::-2'], y.slice(0, 0)),
    (x, y) => concat([x.slice('1:'), y.slice(':1')]),
    (x) => x.take([-1, 0, 0]),
    (x) => x.transpose().asContiguous().transpose(),
    (x) => x.tanh().cast(x.dtype),
    (x) => x.cast('f32').pow(1.5).cast(x.dtype),
    (x) => x.cast('i64').floorDiv(3).cast(x.dtype),
  ];
  for (let seed = 0; seed < 300; seed++) {
    const choices = new Random(seed);
    const dtype = choices.pick(DTYPES.filter((name) => name !== 'u128'));
    const shape = [3, 1 + choices.below(5), 1 + choices.below(40)];
    const values = [choices.awkward(dtype, shape), choices.uniform(dtype, shape, 0, 9)];
    for (let left = 1 + choices.below(4); left > 0; left--)
      values.push(choices.pick(steps)(values.at(-1), choices.pick(values)));
    // An asynchronous run always has a plan.
    const planned = (await values.at(-1).materializeAsync()).data();
    for (const run of ['first', 'second'])
      expectBits(materialize([values.at(-1)])[0].data(), planned, `graph ${seed}, ${run} run`);
  }
});
