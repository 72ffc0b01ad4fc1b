// Arg reductions and top-k that are fused onto a product, against plain JavaScript on stored scores.
import { dim, intoSkeleton, materialize, scope, slot, stats, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { opsOf, startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();

// NaN is the largest, and equal values keep their order.
const ascending = (a, b) => (a !== a || b !== b ? (a !== a) - (b !== b) : a < b ? -1 : +(a > b));
const ORDERS = {
  largest: (a, b) => ascending(b, a),
  smallest: ascending,
  nanOrSmallest: (a, b) => (a !== a || b !== b ? ascending(b, a) : ascending(a, b)),
};

/** The first `count` positions and values of each row of the stored scores. */
function leadersOf(scores, length, order, count) {
  const data = scores.materialize().data();
  const [positions, values] = [[], []];
  for (let first = 0; first < data.length; first += length) {
    const sorted = Array.from({ length }, (_, at) => at).sort((a, b) =>
      ORDERS[order](data[first + a], data[first + b]),
    );
    positions.push(...sorted.slice(0, count));
    values.push(...sorted.slice(0, count).map((at) => data[first + at]));
  }
  return [values, positions];
}

const fusedOps = (value) => opsOf(value).find((ops) => ops.includes('matmul'));

function expectSelections(scores, k, label) {
  const length = scores.shape.at(-1);
  const expectFused = (value, op, expected) => {
    expect(fusedOps(value)).toContain(op);
    expectBits(value.data(), expected, `${op} of ${label}`);
  };
  const [values, positions] = leadersOf(scores, length, 'largest', k);
  expectFused(scores.topk(k), 'topk', values);
  expectFused(scores.argtopk(k), 'topk', positions);
  expectFused(scores.topkWithIndices(k)[0], 'gather', values);
  for (const pair of [scores.topkWithIndices(k), [scores.topk(k), scores.argtopk(k)]]) {
    const [best, where] = materialize(pair);
    expectBits(best.data(), values, label);
    expectBits(where.data(), positions, label);
  }
  const smallest = leadersOf(scores, length, 'smallest', k)[1];
  expectFused(scores.argsort().slice('...', [0, k]), 'topk', smallest);
  expectFused(scores.argmax(-1), 'argmax', leadersOf(scores, length, 'largest', 1)[1]);
  expectFused(scores.argmin(-1), 'argmin', leadersOf(scores, length, 'nanOrSmallest', 1)[1]);
}

test.each([
  ['one query', 'f32', [33], [9001, 33], 10],
  ['one query, as a row', 'f64', [1, 130], [9001, 130], 3],
  ['many queries', 'f32', [13, 20], [2601, 20], 10],
  ['many queries in f64', 'f64', [7, 9], [1300, 9], 5],
  ['a batch of queries', 'f32', [3, 2, 8], [3, 520, 8], 2],
  ['deep vectors', 'f32', [7, 2100], [520, 2100], 2],
  ['i32', 'i32', [5, 7], [1030, 7], 4],
  ['u64', 'u64', [5, 7], [1030, 7], 4],
])('%s', (label, dtype, left, right, k) => {
  const random = new Random(1);
  const draws = [
    (shape) => random.whole(dtype, shape),
    (shape) => random.uniform(dtype, shape, 0, 9),
  ];
  for (const draw of draws) {
    scope(() => {
      const db = draw(right).transpose(right.length === 3 ? [0, 2, 1] : [1, 0]);
      const scores = draw(left).matmul(db);
      expectSelections(scores, k, label);
      // Ties, NaN, both zeros and the dtype's extremes.
      const special = random.awkward(dtype, [right.at(-2)]);
      expectSelections(scores.mul(special), k, `${label} with special values`);
      expectSelections(scores.greater(4).where(special.slice(0), special), k, `${label} with ties`);
    });
  }
});

test('a database on the left, a whole matrix, and an epilogue that changes the width', () => {
  const random = new Random(2);
  const db = random.whole('f32', [5003, 3]);
  expectSelections(db.matmul(random.whole('f32', [3])), 7, 'a column');
  const scores = db.matmul(random.whole('f32', [3, 4]));
  expectSelections(scores.reshape([-1]), 7, 'all of a matrix');
  expectSelections(scores.cast('f64').div(3).reshape([4, -1]), 7, 'wider scores');
  const halves = scores.reshape([-1]).cast('f16');
  expect(halves.argmax().item()).toBe(leadersOf(halves, halves.size, 'largest', 1)[1][0]);
});

test('tiles that come from several threads settle ties by position', () => {
  const random = new Random(3);
  const scores = random
    .whole('f32', [40, 64], 0, 1)
    .matmul(random.whole('f32', [64, 20_000], 0, 1));
  expectSelections(scores.minimum(24).slice(':2'), 50, 'two rows');
  const stored = scores.minimum(24).materialize();
  for (let round = 0; round < 5; round++) {
    expectBits(scores.minimum(24).argtopk(50).data(), stored.argtopk(50).data());
    expectBits(scores.minimum(24).argmax(1).data(), stored.argmax(1).data());
  }
});

test('scores that something else reads are stored, and still right', () => {
  const random = new Random(4);
  const [a, b] = [0, 1].map(() =>
    random.whole('f32', [5, 9]).matmul(random.whole('f32', [9, 800])),
  );
  for (const select of [
    (x) => [x.argmax(1), x],
    (x) => [x.argmax(1), x.sum()],
    (x) => [x.argmax(1), x.argmin(1)],
    (x) => [x.topk(2), x.argtopk(3)],
    (x) => [x.argtopk(2), x.sum(), x.topk(2)],
    (x) => [x.takeAlong(x.argtopk(2).flip(0), 1)],
    (x) => [x.argmax(0)],
    (x, y) => [x.add(y).argmax(1)],
    (x, y) => [x.argmax(1), y.argtopk(2), x.mul(y.sum()).argmin(1)],
    (x, y) => [x.argmax(1).add(y.argmin(1)), x.sub(x.max(1, { keepDims: true })).argmin(1)],
  ]) {
    const expected = materialize(select(...materialize([a, b])));
    materialize(select(a, b)).forEach((result, at) =>
      expectBits(result.data(), expected[at].data(), `${select}`),
    );
  }
});

test('a skeleton selects at any size', () => {
  const [q, db] = [slot([dim('q'), 2], 'f32'), slot([dim('n'), 2], 'f32')];
  const search = intoSkeleton(q.matmul(db.transpose()).topkWithIndices(2), [q, db]);
  const random = new Random(5);
  for (const [queries, count] of [
    [1, 2],
    [3, 5],
    [0, 5],
    [2, 1000],
  ]) {
    const [left, right] = [random.whole('f32', [queries, 2]), random.whole('f32', [count, 2])];
    const expected = leadersOf(left.matmul(right.transpose()), count, 'largest', 2);
    search.run([left, right]).forEach((result, at) => expectBits(result.data(), expected[at]));
  }
});

test('the scores take no memory, and the run pauses', async () => {
  // They would take 800 MB.
  const count = 100_000;
  const db = tensor(Float64Array.from({ length: count }, (_, at) => at % 1009)).unsqueeze(0);
  const queries = new Random(6).uniform('f64', [1000, 1], 1, 2);
  let pauses = 0;
  const best = await queries
    .matmul(db)
    .argmax(1)
    .materializeAsync({ onProgress: () => pauses++ });
  expect(best.toArray()).toEqual(Array(1000).fill(1008));
  expect(pauses).toBeGreaterThan(2);
  expect(stats().peakBytes).toBeLessThan(2 ** 28);
});
