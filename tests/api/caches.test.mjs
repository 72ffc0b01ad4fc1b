import { arange, CachedTensorPromise, materialize, scope, stats, Tensor, tensor } from 'lazuli';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';

await startEngine();
const doubled = () => tensor([1, 2, 3]).mul(2).cache();

test('a cache is empty until it has run, and then computes nothing', () => {
  const cached = doubled();
  expect(cached).toBeInstanceOf(CachedTensorPromise);
  expect(cached.cache()).toBe(cached);
  cached.explain();
  expect(cached.getCache()).toBeUndefined();
  expect(costOf(() => cached.snapshot()).cpuSteps).toBe(1);
  const cost = costOf(() => {
    for (const result of [cached.getCache(), cached.snapshot(), cached.materialize()]) {
      expect(result).toBeInstanceOf(Tensor);
      expect(result.toArray()).toEqual([2, 4, 6]);
      result.dispose();
    }
  });
  expect(cost).toMatchObject({ cpuSteps: 0, liveBytes: 0 });
});

test('it fills under another graph, and fusion does not cross it', () => {
  const cached = doubled();
  const total = cached.add(1).sum();
  expect(opsOf(total).flat()).toEqual(['mul', 'add', 'sum']);
  expect(total.item()).toBe(15);
  expect(cached.getCache().toArray()).toEqual([2, 4, 6]);
  expect(opsOf(total)).toEqual([['add', 'sum']]);
  expect(total.item()).toBe(15);
});

test('nested caches, caches of views and of tensors, and repeated roots all fill', () => {
  const inner = doubled();
  const caches = [
    inner,
    inner.flip(0).cache(),
    tensor([7]).toPromise().cache(),
    inner.sum().cache(),
    arange(0).cache(),
  ];
  materialize([caches[1].add(caches[2]), caches[3], caches[3], caches[4]]);
  expect(caches.map((cached) => cached.getCache().toArray())).toEqual([
    [2, 4, 6],
    [6, 4, 2],
    [7],
    12,
    [],
  ]);
});

test('it drops its inputs once it has run', () => {
  const { liveBytes } = stats();
  const cached = scope(() => tensor(new Float64Array(1000)).sum().cache());
  expect(stats().liveBytes - liveBytes).toBe(8000);
  expect(cached.item()).toBe(0);
  expect(stats().liveBytes - liveBytes).toBe(8);
  cached.dispose();
  expect(stats().liveBytes).toBe(liveBytes);
});

test('it still fills, for the graphs above it, after its handle is disposed', () => {
  const above = scope(() => doubled().sum());
  expect(above.item()).toBe(12);
  expect(opsOf(above)).toEqual([['sum']]);
  expect(above.item()).toBe(12);
});

test('a run that fails leaves it usable', () => {
  const cached = doubled();
  expect(codeOf(() => cached.take([5]).materialize())).toBe('IndexOutOfBounds');
  expect(cached.toArray()).toEqual([2, 4, 6]);
});

describe('with async runs', () => {
  const slow = () =>
    scope(() =>
      arange(2 ** 18)
        .unsqueeze(1)
        .broadcast([2 ** 18, 64])
        .atan2(0)
        .sum(1)
        .mul(0)
        .add(3)
        .cache(),
    );

  test('overlapping runs agree, and keep one result', async () => {
    const cached = slow();
    const { liveBytes } = stats();
    const runs = [
      cached.materializeAsync(),
      cached.materializeAsync(),
      cached.mean().materializeAsync(),
    ];
    expect(cached.max().item()).toBe(3);
    const [first, second, mean] = await Promise.all(runs);
    expect([first.get(-1), second.get(0), mean.item()]).toEqual([3, 3, 3]);
    expect(stats().liveBytes - liveBytes).toBeLessThanOrEqual(8 * cached.size + 8);
  });

  test('an aborted run leaves it empty', async () => {
    const [cached, controller] = [slow(), new AbortController()];
    const run = cached.materializeAsync({ signal: controller.signal });
    controller.abort();
    await expect(run).rejects.toMatchObject({ code: 'Aborted' });
    expect(cached.getCache()).toBeUndefined();
    expect(cached.min().item()).toBe(3);
  });
});
