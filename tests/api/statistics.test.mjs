// What the conformance cases leave out: long inputs, plain arrays, plans, and values with slots.
import { arange, compile, dim, grad, linspace, scalar, slot, Tensor, tensor, zeros } from 'lazuli';
import { expectValues } from './support/compare.mjs';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();

describe('inputs of several phases, against plain loops', () => {
  const [COUNT, BINS] = [540_001, 1000];
  const x = new Random(1).whole('i32', [COUNT], 0, BINS - 1);
  const data = x.data();
  const tally = new Int32Array(BINS);
  const sums = new Float64Array(BINS);
  for (let at = 0; at < COUNT; at++) {
    tally[data[at]]++;
    sums[data[at]] += at * 0.1;
  }

  test('bincount and histogram', () => {
    const weights = arange(COUNT).mul(0.1);
    expectValues(x.bincount(BINS).data(), tally);
    expectValues(x.bincount(BINS, { weights }).data(), sums);
    expectValues(x.histogram(arange(BINS + 1), { weights }).data(), sums);
  });

  test('searchSorted, unique and quantile', () => {
    let total = 0;
    const ends = tally.map((count) => (total += count));
    const sorted = x.sort().materialize();
    expectValues(sorted.searchSorted(arange(BINS), { side: 'right' }).data(), ends);
    expectValues(x.unique().data(), arange(BINS).data());
    const [quarter, half] = [1, 2].map((i) => ends.findIndex((end) => end > (i * (COUNT - 1)) / 4));
    expect([x.quantile(0.25).item(), x.median().item()]).toEqual([quarter, half]);
  });

  test('nonzero and filter', () => {
    const positions = [];
    for (let at = 0; at < COUNT; at++) if (data[at] < 30) positions.push(at);
    expectValues(x.less(30).nonzero().data(), positions);
    expectValues(
      x.filter(x.less(30)).data(),
      positions.map((at) => data[at]),
    );
    expectValues(
      x.slice('1:').less(30).reshape([100, 60, 90]).nonzero().data(),
      positions
        .filter((at) => at > 0)
        .flatMap((at) => [((at - 1) / 5400) | 0, (((at - 1) / 90) | 0) % 60, (at - 1) % 90]),
    );
  });

  test('a fault in the last phase is reported, and the engine goes on', () => {
    expect(errorOf(() => x.withSlice([-1], 1234).bincount(BINS).data()).message).toMatch(
      'bincount: 1234 is out of range for a length of 1000',
    );
    expect(errorOf(() => x.histogram(arange(COUNT).withSlice([-1], 0)).data()).message).toMatch(
      `edges ${COUNT - 2} and ${COUNT - 1}`,
    );
    expect(x.bincount(BINS).sum().item()).toBe(BigInt(COUNT));
  });
});

test('plain and typed arrays stand for tensors', () => {
  const x = tensor([1, 2, 3, 5]);
  expect(x.quantile(Float32Array.of(0, 0.5)).toArray()).toEqual([1, 2.5]);
  expect(x.searchSorted(Int8Array.of(4)).toArray()).toEqual([3]);
  expect(x.histogram([0, 2, 5], { weights: [1, 2, 3, 4] }).toArray()).toEqual([1, 9]);
  expect(x.filter([true, false, false, true]).toArray()).toEqual([1, 5]);
  expect(zeros([0, 2]).filter([]).shape).toEqual([0, 2]);
});

test('a search neither copies nor scans the sorted vector', () => {
  const column = arange(2000).reshape([1000, 2]).materialize().slice(null, 1).materialize();
  expect(column.searchSorted(100).explain().steps).toHaveLength(1);
  expect(column.searchSorted(100).item()).toBe(50);
});

test('other fractions and edges build no plan', () => {
  const x = linspace(0, 1, 50).materialize();
  const summarise = (q) => [x.quantile(q).item(), x.histogram([0, q, 1]).data()];
  summarise(0.5);
  expect(costOf(() => summarise(0.75)).plansBuilt).toBe(0);
});

test('a compiled function takes q as a scalar, and checks it', () => {
  const quantile = compile((x, q) => x.quantile(q));
  const x = tensor([10, 20, 50], { dtype: 'f32' });
  expect([0.25, 0.75].map((q) => quantile(x, scalar(q)).item())).toEqual([15, 35]);
  expect(codeOf(() => quantile(x, scalar(75)))).toBe('InvalidArgument');
});

test('a skeleton has a median of any count, and a quantile of any but 0', () => {
  const x = slot([dim('n')], 'i32');
  const inputs = [[], [4], [4, 1], [4, 1, 9]].map((list) => [tensor(list, { dtype: 'i32' })]);
  const median = x.median().intoSkeleton([x]);
  expect(inputs.map((input) => median.run(input).item())).toEqual([NaN, 4, 2.5, 4]);
  expect(codeOf(() => x.quantile(0.5).intoSkeleton([x]).run(inputs[0]))).toBe('SlotMismatch');
});

test('a median does not overflow', () => {
  expect(
    tensor([2 ** 1023, 1.5 * 2 ** 1023])
      .median()
      .item(),
  ).toBe(1.25 * 2 ** 1023);
});

describe('selections', () => {
  const x = tensor([0, 2, 2]);
  const SELECTIONS = {
    nonzero: (value) => value.nonzero(),
    filter: (value) => x.filter(value.greater(0)),
    unique: (value) => value.unique(),
  };

  test.each(Object.entries(SELECTIONS))('%s gives a tensor, and keeps no more', (_, select) => {
    const promise = x.add(1);
    expect(select(promise)).toBeInstanceOf(Tensor);
    expect(costOf(() => select(promise).dispose()).liveBytes).toBeLessThanOrEqual(0);
  });

  test.each(Object.entries(SELECTIONS))('%s says why it refuses a slot', (name, select) => {
    for (const call of [() => select(x.toSlot()), () => compile(select)(x)]) {
      const { code, message } = errorOf(call);
      expect(code).toBe('InvalidArgument');
      expect(message).toMatch(`${name}: the result's shape depends on the data`);
    }
  });
});

test('gradients reach the elements that decide a statistic, also of a strided value', () => {
  const x = tensor([
    [5, 1],
    [2, 4],
    [9, 7],
  ]).transpose();
  const gradientOf = (result) => grad(result.sum(), [x])[0].toArray().flat();
  expect(gradientOf(x.median(1))).toEqual([1, 0, 0, 0, 1, 0]);
  expect(gradientOf(x.quantile([0.125, 1], 1))).toEqual([0.25, 0.75, 1, 0.75, 0.25, 1]);
  expect(gradientOf(x.less(8).where(x, NaN).nanMean())).toEqual([0.2, 0.2, 0, 0.2, 0.2, 0.2]);
  const totals = x.histogram([2, 5, 7], { weights: x });
  expect(gradientOf(totals.mul(tensor([10, 20])))).toEqual([20, 10, 0, 0, 10, 20]);
});
