import { arange, materialize, slot, tensor } from 'lazuli';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';

await startEngine();
const x = arange(24).reshape([2, 3, 4]).materialize();

test.each([
  [(a) => a.view([6, -1]), [6, 4], [4, 1], 0],
  [(a) => a.transpose(), [4, 3, 2], [1, 4, 12], 0],
  [(a) => a.transpose([1, -1, 0]), [3, 4, 2], [4, 1, 12], 0],
  [(a) => a.slice(1, '1:', [null, null, -2]), [2, 2], [4, -2], 19],
  [(a) => a.slice('...', 2), [2, 3], [12, 4], 2],
  [(a) => a.flip(1), [2, 3, 4], [12, -4, 1], 8],
  [(a) => a.slice(0, 0).broadcast([5, 4]), [5, 4], [0, 1], 0],
  [(a) => a.unsqueeze(1).squeeze(), [2, 3, 4], [12, 4, 1], 0],
  [(a) => a.slidingWindow(2, { step: 2 }), [2, 3, 2, 2], [12, 4, 2, 1], 0],
  [(a) => a.slice(null, null, ':2').reshape([6, 2]), [6, 2], [4, 1], 0],
  [(a) => a.slice(1).asContiguous(), [3, 4], [4, 1], 12],
])('%s copies nothing', (build, shape, strides, offset) => {
  const cost = costOf(() => {
    for (const view of [build(x), build(x).materialize()])
      expect(view).toMatchObject({ shape, strides, offset, rank: shape.length });
  });
  expect(cost).toMatchObject({ liveBytes: 0, cpuSteps: 0 });
  expect(build(x).explain().steps).toEqual([]);
});

test('isContiguous and isTransposed', () => {
  const flags = (value) => [value.isContiguous, value.isTransposed];
  expect(flags(x)).toEqual([true, false]);
  expect(flags(x.transpose())).toEqual([false, true]);
  expect(flags(x.transpose([1, 0, 2]))).toEqual([false, false]);
  expect(flags(x.flip(0))).toEqual([false, false]);
  expect(flags(x.slice(0, [0, 1]).transpose())).toEqual([true, false]);
});

test('only the no-copy operations make strided values', () => {
  const strided = x.transpose();
  const results = [
    strided.add(1),
    strided.cast('f64'),
    strided.cast('i32').floor(),
    strided.sort(0),
    strided.cumsum(0),
    strided.sum(1),
    strided.pad(0),
    strided.pad(0, { mode: 'edge' }),
    strided.tile([1]),
    strided.reshape([-1]),
    strided.asContiguous(),
    strided.bitcast('u8'),
    strided.sum([]),
    strided.pow(1),
    strided.take([0], 1),
  ];
  for (const value of [...results, ...materialize(results), strided.toSlot(), slot([2, 3], 'f32')])
    expect(value.isContiguous).toBe(true);
});

test("a promise's layout is its result's", () => {
  const view = x.add(1).transpose().slice('1:');
  const { shape, strides, offset } = view;
  expect(view.materialize()).toMatchObject({ shape, strides, offset });
});

test('view needs a contiguous value, where reshape copies', () => {
  expect(codeOf(() => x.transpose().view([-1]))).toBe('NonContiguousView');
  expect(x.transpose().reshape([-1]).slice(':3').toArray()).toEqual([0, 12, 4]);
});

test('every range on a short axis selects what Python would', () => {
  const items = [0, 1, 2, 3];
  const bounds = [null, -9, -5, -4, -1, 0, 1, 3, 4, 2 ** 40];
  const row = tensor(items);
  const fromEnd = (bound) => (bound < 0 ? bound + 4 : bound);
  for (const step of [1, 2, 5, -1, -3, 2 ** 40]) {
    const place = (bound, open) =>
      bound === null
        ? open
        : Math.min(Math.max(bound < 0 ? bound + 4 : bound, step > 0 ? 0 : -1), step > 0 ? 4 : 3);
    for (const [start, stop] of bounds.flatMap((first) =>
      bounds.map((second) => [first, second]),
    )) {
      const expected = [];
      for (
        let i = place(start, step > 0 ? 0 : 3);
        (place(stop, step > 0 ? 4 : -1) - i) * step > 0;
        i += step
      )
        expected.push(i);
      const isReversed =
        start !== null && stop !== null && (fromEnd(stop) - fromEnd(start)) * step < 0;
      const startsOutside = step > 0 ? start > 4 : start !== null && start < -5;
      for (const range of [[start, stop, step], `${start ?? ''}:${stop ?? ''}:${step}`]) {
        if (isReversed || startsOutside)
          expect(codeOf(() => row.slice(range))).toBe('SliceOutOfBounds');
        else expect(row.slice(range).toArray()).toEqual(expected);
      }
    }
  }
  expect(tensor([]).slice('1:').shape).toEqual([0]);
  expect([row.slice(':0'), tensor([1]).slice('1:')].map((x) => x.toArray())).toEqual([[], []]);
  expect(row.withSlice([[2, 2]], 9).toArray()).toEqual(items);
});

test('values are immutable', () => {
  expect(() => x.shape.push(1)).toThrow();
  expect(() => (x.dtype = 'f32')).toThrow();
  x.withSlice([0], 99).materialize();
  x.add(1).materialize();
  expect(x.get(0, 0, 1)).toBe(1);
});
