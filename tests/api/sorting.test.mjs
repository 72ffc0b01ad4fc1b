// Sorts and top-k on each side of the lengths where the method changes, against a stable JS sort.
import { arange, concat, full, materialize, scope } from 'lazuli';
import { expectBits, expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { NUMBERS, Random } from './support/random.mjs';
import { ascending, mapLanes, pickAt } from './support/reference.mjs';

await startEngine();

const PATTERNS = {
  'random bits': (random, dtype, n) => random.bits(dtype, [n]),
  uniform: (random, dtype, n) => random.uniform(dtype, [n], -1e4, 1e4),
  sorted: (_, dtype, n) => arange(n).cast(dtype),
  reversed: (_, dtype, n) => arange(n, 0, -1).cast(dtype),
  constant: (_, dtype, n) => full([n], 7, { dtype }),
  'special values': (random, dtype, n) => random.awkward(dtype, [n]),
  'signed zeros': (random, dtype, n) => random.from(dtype, [n], [0, -0]),
  'a cluster with outliers': (random, dtype, n) =>
    concat([
      random.awkward(dtype, [2]),
      random.uniform(dtype, [n - 4], 1000, 1000.01),
      random.bits(dtype, [2]),
    ]),
  'two clusters far apart': (random, dtype, n) =>
    random
      .whole('i32', [n], 0, 1)
      .equal(0)
      .where(random.uniform(dtype, [n], 1, 2), random.uniform(dtype, [n], 100, 101)),
  'mostly one value': (random, dtype, n) =>
    random
      .whole('i32', [n], 0, 20)
      .equal(0)
      .where(random.bits(dtype, [n]), 1),
  'organ pipe': (_, dtype, n) =>
    arange(n)
      .sub(n >> 1)
      .abs()
      .cast(dtype),
};

const upward = (data) => [...data.keys()].sort((i, j) => ascending(data[i], data[j]));

/** The stable descending order, from the ascending one: runs of equals keep their direction. */
function downward(data, up) {
  const down = [];
  for (let end = up.length, start = end - 1; start >= 0; start--) {
    if (start > 0 && ascending(data[up[start - 1]], data[up[start]]) === 0) continue;
    for (let i = start; i < end; i++) down.push(up[i]);
    end = start;
  }
  return down;
}

function checkOrders(pattern, dtype, n) {
  const x = PATTERNS[pattern](new Random(n), dtype, n).materialize();
  const [data, label] = [x.data(), `${n} of ${dtype}`];
  const up = upward(data);
  const down = downward(data, up);
  for (const [order, descending] of [
    [up, false],
    [down, true],
  ]) {
    expectValues(x.argsort(0, { descending }).data(), order, `argsort of ${label}`);
    expectValues(x.sort(0, { descending }).data(), pickAt(data, order), `sort of ${label}`);
  }
  for (const k of new Set([1, 4, Math.min(n, 100), n >> 4, n - 1])) {
    expectValues(x.argtopk(k).data(), down.slice(0, k), `argtopk(${k}) of ${label}`);
    expectValues(x.topk(k).data(), pickAt(data, down.slice(0, k)), `topk(${k}) of ${label}`);
  }
}

describe.each(Object.keys(PATTERNS))('%s', (pattern) => {
  test('short and middling lengths, in every dtype', () => {
    for (const dtype of NUMBERS) {
      for (const n of [5, 20, 21, 33, 64, 65, 257, 2049, 8193])
        scope(() => checkOrders(pattern, dtype, n));
    }
  });

  test.each([
    ['f32', 2 ** 18 + 3],
    [pattern.length % 2 ? 'f64' : 'i64', 2 ** 17 + 5],
  ])('%s, at %i elements', (dtype, n) => scope(() => checkOrders(pattern, dtype, n)));
});

test('every way that a length can fill a sorting network', () => {
  const lengths = [...Array(300).keys()].map((n) => n + 5);
  for (let n = 311; n < 8192; n += 193) lengths.push(n);
  for (const n of [...lengths, 4096, 4097, 8191, 8192])
    scope(() => checkOrders('random bits', n % 3 ? 'i32' : 'f64', n));
});

test.each([
  ['f64', 2 ** 18 + 1],
  ['u64', 2 ** 18 + 1],
  ['u32', 2 ** 17 - 1],
  ['u8', 2 ** 18],
])('random %s, at %i elements', (dtype, n) => checkOrders('random bits', dtype, n));

test.each([
  [[3001, 7], 1],
  [[7, 3001], 0],
  [[5, 300, 9], 1],
  [[2, 140_001], 1],
])('each lane of %j along axis %i', (shape, axis) => {
  const x = new Random(1).whole('f32', shape, -500, 500);
  const data = x.data();
  const [values, indices] = materialize(x.sortWithIndices(axis));
  expectValues(indices.data(), mapLanes(data, shape, axis, upward));
  expectBits(
    values.data(),
    mapLanes(data, shape, axis, (lane) => lane.toSorted()),
  );
  const down = x
    .argsort(axis, { descending: true })
    .slice(...shape.map((_, at) => (at === axis ? ':3' : null)));
  expectValues(x.topkWithIndices(3, axis)[1].data(), down.data());
});

test('nothing to sort, and a k of 0', () => {
  expect(full([0, 3], 1).sort(0).materialize().shape).toEqual([0, 3]);
  expect(full([0, 3], 1).argtopk(2).materialize().shape).toEqual([0, 2]);
  expect(full([2, 3], 1).topk(0).toArray()).toEqual([[], []]);
});
