// Laziness, fusion, buffer reuse and the plan cache, as stats() and explain() show them.
import {
  arange,
  full,
  materialize,
  ones,
  slot,
  stats,
  Tensor,
  tensor,
  TensorPromise,
} from 'lazuli';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const random = new Random(1);
const [x, w, bias] = [[40, 40], [40, 40], [40]].map((shape) => random.whole('f32', shape));

test('building and explaining run nothing, and each materialize runs again', () => {
  let y;
  expect(costOf(() => (y = x.mul(2).sum()).explain())).toMatchObject({ cpuSteps: 0, liveBytes: 0 });
  expect(y).toBeInstanceOf(TensorPromise);
  expect(costOf(() => [y.materialize(), y.item()]).cpuSteps).toBe(2);
});

test('materializing a tensor gives a new handle, and computes nothing', () => {
  const cost = costOf(() => {
    for (const again of [x.materialize(), x.toPromise().materialize(), ...materialize([x, x])]) {
      expect(again).toBeInstanceOf(Tensor);
      expect(again).not.toBe(x);
      again.dispose();
    }
  });
  expect(cost).toMatchObject({ cpuSteps: 0, liveBytes: 0, plansBuilt: 0 });
  expect(materialize([])).toEqual([]);
  const tree = materialize({ list: [x.neg()], map: new Map([['key', x]]) });
  expect([tree.list[0], tree.map.get('key'), materialize(x)]).toEqual(
    Array(3).fill(expect.any(Tensor)),
  );
  expect(codeOf(() => materialize([x, 1]))).toBe('InvalidArgument');
});

test('no value is a thenable', async () => {
  for (const value of [x, x.add(1), x.add(1).cache(), x.toSlot()]) expect(await value).toBe(value);
});

test.each([
  [() => x.mul(2).add(1).tanh(), ['mul', 'add', 'tanh']],
  [() => x.transpose().add(bias).mul(w.flip(0)), ['add', 'mul']],
  [() => x.mul(2).add(1).tanh().sum(1), ['mul', 'add', 'tanh', 'sum']],
  [() => x.sub(w).abs().argmin(0), ['sub', 'abs', 'argmin']],
  [() => x.exp().reshape([-1]).neg(), ['exp', 'neg']],
  [() => x.matmul(w.transpose()).add(bias).relu(), ['matmul', 'add', 'maximum']],
])('%s is one pass', (build, ops) => {
  const value = build();
  expect(opsOf(value)).toEqual([ops]);
  expect(costOf(() => value.materialize())).toMatchObject({
    cpuSteps: 1,
    liveBytes: 4 * value.size,
  });
});

test('explain gives data, and a readable form', () => {
  const plan = x.matmul(w).sort().explain();
  expect(plan.steps[0]).toMatchObject({
    ops: ['matmul'],
    shape: [40, 40],
    device: 'cpu',
    why: expect.any(String),
    buffer: expect.any(Number),
  });
  expect(String(plan)).toMatch(/matmul.*40, 40[^]*sort/);
});

test('a shared subgraph runs once, under one root or several', () => {
  const shared = x.matmul(w);
  expect(
    opsOf(shared.sort().add(shared.transpose()))
      .flat()
      .filter((op) => op === 'matmul'),
  ).toHaveLength(1);
  expect(costOf(() => materialize([shared.sort(), shared.cumsum(), shared, shared])).cpuSteps).toBe(
    3,
  );
});

test('a graph with 2^60 paths takes 60 operations', () => {
  let doubled = tensor(1);
  for (let i = 0; i < 60; i++) doubled = doubled.add(doubled);
  expect(opsOf(doubled).flat()).toHaveLength(60);
  expect(doubled.item()).toBe(2 ** 60);
});

test('fusion neither reassociates nor merges constants', () => {
  expect(
    tensor(1, { dtype: 'f32' })
      .add(2 ** 30)
      .sub(2 ** 30)
      .item(),
  ).toBe(0);
  expect(tensor(Infinity).mul(0).item()).toBeNaN();
  expect(tensor(-0).add(0).item()).toBe(0);
  // A fused multiply-add would give 2^-60.
  expect(
    tensor(1 + 2 ** -30)
      .mul(1 + 2 ** -30)
      .sub(1 + 2 ** -29)
      .item(),
  ).toBe(0);
});

test('buffers are reused by lifetime, though every intermediate has a handle', () => {
  const bytes = 2 ** 22;
  const chain = [ones([1024, 1024], { dtype: 'f32' }).materialize()];
  for (let i = 0; i < 20; i++)
    chain.push(
      chain
        .at(-1)
        .cummax(i % 2)
        .add(1),
    );
  const { liveBytes } = stats();
  expect(chain.at(-1).get(5, 5)).toBe(21);
  expect(stats().peakBytes - liveBytes).toBeLessThan(3 * bytes);
  expect(stats().liveBytes).toBe(liveBytes);
  const { steps } = chain.at(-1).explain();
  expect(new Set(steps.map((step) => step.buffer)).size).toBeLessThan(steps.length);
});

describe('plans are cached by structure', () => {
  test('whatever the data, the scalars and the offset', () => {
    const rows = tensor([
      [1, 2],
      [3, 4],
      [5, 6],
    ]);
    const results = [];
    const cost = costOf(() => {
      for (let i = 0; i < 3; i++)
        results.push(
          rows
            .slice(i)
            .mul(i + 5)
            .sum()
            .item(),
        );
    });
    expect([cost.plansBuilt, results]).toEqual([1, [15, 42, 77]]);
  });

  test('but never shared between graphs that differ', () => {
    const [a, b] = [
      tensor([
        [1, 2],
        [3, 4],
      ]),
      tensor([
        [10, 20],
        [30, 40],
      ]),
    ];
    expect(a.sub(a).toArray()).toEqual([
      [0, 0],
      [0, 0],
    ]);
    expect(a.sub(b).toArray()).toEqual([
      [-9, -18],
      [-27, -36],
    ]);
    expect(a.sub(a.transpose()).toArray()).toEqual([
      [0, -1],
      [1, 0],
    ]);
    expect([a.sum(0).toArray(), a.sum(1).toArray()]).toEqual([
      [4, 6],
      [3, 7],
    ]);
    expect([0, 1].map((row) => a.neg().slice(row).toArray())).toEqual([
      [-1, -2],
      [-3, -4],
    ]);
    const [p, q] = [a.sum(), a.max()];
    expect([...materialize([p, q]), ...materialize([q, p])].map((value) => value.item())).toEqual([
      10, 4, 4, 10,
    ]);
  });

  test('in a bounded cache', () => {
    // A chain of operations that spells its number in binary.
    const run = (number) =>
      [...number.toString(2)]
        .reduce((y, bit) => (bit === '1' ? y.neg() : y.abs()), x.cumsum())
        .data();
    for (let number = 1; number <= 2000; number++) run(number);
    expect([costOf(() => run(2000)).plansBuilt, costOf(() => run(1)).plansBuilt]).toEqual([0, 1]);
  });
});

test('the layers of a compiled function share one table of sines', async () => {
  const [x, position] = [slot([2, 8], 'f32'), slot([], 'f64')];
  const table = () => full([], 100).pow(arange(8)).mul(position).sin().cast('f32');
  const skeleton = x.mul(table()).cumsum().mul(table()).intoSkeleton([x, position]);
  const { steps } = await skeleton.profile([ones([2, 8], { dtype: 'f32' }), tensor(2)]);
  expect(steps.flatMap(({ ops }) => ops).filter((op) => op === 'sin')).toEqual(['sin']);
});
