// `at` and `withAt`. The conformance cases have NumPy's answers for every kind of subscript.
import {
  arange,
  compile,
  dim,
  grad,
  intoSkeleton,
  scope,
  slot,
  Tensor,
  tensor,
  zeros,
} from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { expectDerivatives } from './support/differences.mjs';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random, sizeOf } from './support/random.mjs';

await startEngine();
const ints = (values) => tensor(values, { dtype: 'i32' });
const grid = () => arange(12).reshape([3, 4]).materialize();
const { min, max } = Math;
const COMBINE = { set: (_, b) => b, add: (a, b) => a + b, mul: (a, b) => a * b, min, max };

test('assignment changes exactly the elements that reading gives, in their order', () => {
  const random = new Random(1);
  for (let round = 0; round < 300; round++) {
    scope(() => {
      const shape = Array.from({ length: 1 + random.below(4) }, () => 1 + random.below(6));
      const batch = random.pick([[], [7], [2, 3]]);
      const masked = random.below(2 * shape.length);
      const indices = shape.map((size, axis) => {
        if (axis === masked) return random.whole('bool', [size], 0, 1);
        const ranges = [null, '::-1', '1:', '::2', random.below(size), -1];
        const isTensor = masked >= shape.length && random.below(2) === 0;
        return isTensor ? random.whole('i64', batch, -size, size - 1) : random.pick(ranges);
      });
      const places = arange(sizeOf(shape))
        .reshape(shape)
        .at(...indices);
      const x = random.whole('f64', shape);
      const values = random.whole('f64', places.shape.slice(random.below(places.rank + 1)));
      const combine = random.pick(Object.keys(COMBINE));
      const expected = x.data();
      const updates = values.broadcast(places.shape).data();
      places.data().forEach((place, at) => {
        expected[place] = COMBINE[combine](expected[place], updates[at]);
      });
      expectBits(x.withAt(indices, values, { combine }).data(), expected, `round ${round}`);
    });
  }
});

test.each([
  ['rows', [300, 257], (ids) => [ids], (id, at) => id * 257 + at, 257],
  ['parts of rows', [300, 257], (ids) => [ids, '7:'], (id, at) => id * 257 + 7 + at, 250],
  ['rows of one matrix', [1, 300, 64], (ids) => [0, ids], (id, at) => id * 64 + at, 64],
])('threads that share out %s keep the order of the updates', (_, shape, index, placeOf, width) => {
  const random = new Random(2);
  const ids = random.whole('i32', [5000], 0, 299);
  const [x, values] = [random.uniform('f64', shape), random.uniform('f64', [5000, width])];
  const updates = values.data();
  for (const combine of ['set', 'add']) {
    const expected = x.data();
    ids.data().forEach((id, row) => {
      for (let at = 0; at < width; at++) {
        const place = placeOf(id, at);
        expected[place] = COMBINE[combine](expected[place], updates[row * width + at]);
      }
    });
    expectBits(x.withAt(index(ids), values, { combine }).data(), expected, combine);
  }
});

test('a flat array of numbers is a range, whatever its length, and any other array is indices', () => {
  const x = arange(5).mul(10);
  expect(x.at([1, 3]).toArray()).toEqual([10, 20]);
  expect(x.at(Int32Array.of(1, 3)).toArray()).toEqual([10, 30]);
  expect(x.at([[1, 3]]).toArray()).toEqual([[10, 30]]);
  expect(x.at([true, false, false, true, false]).toArray()).toEqual([0, 30]);
  expect(x.withAt([Uint8Array.of(4, 0)], [1, 2]).toArray()).toEqual([2, 10, 20, 30, 1]);
  for (const list of [[], [1], [0, 1, 2, 3]])
    expect(errorOf(() => x.at(list)).message).toMatch(/^at: .*tensor or a typed array/);
});

test('a mask runs `at` at once, and with one value for all it is a fused `where`', () => {
  const x = grid();
  expect(x.at(x.greater(8))).toBeInstanceOf(Tensor);
  let clipped;
  expect(costOf(() => (clipped = x.withAt([x.greater(8)], 0).sum())).cpuSteps).toBe(0);
  expect(opsOf(clipped)).toEqual([['less', 'where', 'sum']]);
  expect(clipped.item()).toBe(36);
  const zeroRows = compile((y) => y.withAt([y.sum(1).greater(10), '1:'], tensor([1, 2, 3])));
  expect(zeroRows(x).toArray()).toEqual([
    [0, 1, 2, 3],
    [4, 1, 2, 3],
    [8, 1, 2, 3],
  ]);
});

test('a mask that must be counted cannot have a slot beneath it', () => {
  const x = slot([3], 'f64');
  for (const work of [() => x.at(x.greater(0)), () => x.withAt([x.greater(0)], tensor([1, 2]))])
    expect(errorOf(work).message).toMatch(/^(at|withAt): .*depends on the data/);
  const filled = x.withAt([[true, false, true]], [1, 2]).intoSkeleton([x]);
  expect(filled.run([zeros([3])]).toArray()).toEqual([1, 0, 2]);
});

test('sizes may be symbolic, and a range that does not fit them is refused', () => {
  const [x, ids] = [slot([dim('n'), dim('m')], 'f64'), slot([dim('k')], 'i32')];
  const both = intoSkeleton([x.at(ids, '1:3'), x.withAt([ids, '1:3'], -1)], [x, ids]);
  const [read, written] = both.run([grid(), ints([-1, 0])]);
  expect(read.toArray().flat()).toEqual([9, 10, 1, 2]);
  expect([...written.data()]).toEqual([0, -1, -1, 3, 4, 5, 6, 7, 8, -1, -1, 11]);
  const assign = x.withAt([ids, '1:3'], -1).intoSkeleton([x, ids]);
  expect(codeOf(() => assign.run([zeros([3, 2]), ints([0])]))).toBe('SlotMismatch');
});

test('both have gradients', () => {
  const random = new Random(3);
  const [rows, columns] = [ints([[2], [-1], [0]]), ints([1, 1])];
  const mask = tensor([true, false, true]);
  const x = random.uniform('f64', [3, 4, 2]);
  expectDerivatives(random, (y) => y.at(rows, '::-1', columns), [x]);
  for (const combine of Object.keys(COMBINE)) {
    for (const [indices, shape] of [
      [
        [rows, '1:', columns],
        [3, 2, 3],
      ],
      [
        [mask, '::2'],
        [2, 2, 2],
      ],
      [[mask, 1], [2]],
      [
        [-1, '1:'],
        [3, 1],
      ],
    ]) {
      const assign = (y, values) => y.withAt(indices, values, { combine });
      expectDerivatives(random, assign, [x, random.uniform('f64', shape)]);
    }
  }
  const y = tensor([1, -2, 3]);
  const replaced = y.withAt([y.greater(0)], tensor([5, 6]));
  expect(grad(replaced.sum(), [y])[0].toArray()).toEqual([0, 1, 0]);
});

test('other indices build no other plan', () => {
  const x = grid();
  const assign = (i) => x.withAt([ints([i]), [i, i + 1]], i).materialize();
  assign(1);
  expect(costOf(() => assign(2)).plansBuilt).toBe(0);
});

test.each([
  ['AxesOutOfBounds', /^at: the indices take 3 axes/, (x) => x.at(ints([0]), x.greater(0))],
  ['CannotBroadcast', /^at: shapes \[2\] and \[3\]/, (x) => x.at(ints([0, 1]), ints([0, 1, 2]))],
  ['CannotBroadcast', /^at: a mask of shape \[3\].*axis 1/, (x) => x.at(null, [true, true, true])],
  ['CannotBroadcast', /^withAt: /, (x) => x.withAt([x.greater(8)], [1, 2])],
  ['CannotBroadcast', /^withAt: /, (x) => x.withAt([[true, true, true]], [1, 2])],
  ['UnsupportedDType', /^at: indices must be integers/, (x) => x.at(tensor([0]))],
  ['IndexOutOfBounds', /^withAt: index 4 /, (x) => x.withAt([ints([0]), 4], 0)],
  ['IndexOutOfBounds', /withAt: index -4 /, (x) => x.withAt([ints([-4])], 0).materialize()],
  ['InvalidArgument', /^at: only one/, (x) => x.at('...', ints([0]), '...')],
  ['InvalidArgument', /^withAt: the indices must be in an array/, (x) => x.withAt(x.greater(0), 0)],
  ['InvalidArgument', /^withAt: combine/, (x) => x.withAt([0], 0, { combine: 'sub' })],
  ['InvalidArgument', /^withAt: /, (x) => x.withAt([0])],
  ['InvalidArgument', /^withAt: /, (x) => x.cast('u8').withAt([x.greater(0)], 300)],
  ['InvalidArgument', /^at: /, (x) => x.at(ints([0]), undefined)],
  ['InvalidArgument', /^slice: .*go to at/, (x) => x.slice(x.greater(0))],
  ['InvalidArgument', /^withSlice: .*withAt/, (x) => x.withSlice([ints([0])], 0)],
])('%s: %s', (code, message, work) => {
  expect(errorOf(() => work(grid()))).toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});
