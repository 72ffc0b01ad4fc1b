// What graphs share: one plan for every offset, and one step for equal subexpressions.
import { arange, compile, dim, grad, linalg, materialize, rng, slot, tensor } from 'lazuli';
import { expectClose } from './support/compare.mjs';
import { gradientsOf } from './support/differences.mjs';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { errorOf } from './support/errors.mjs';

await startEngine();

const range = (count) => Array.from({ length: count }, (_, i) => i);

describe('an offset is an argument', () => {
  const items = range(60);
  const x = tensor(items);
  const table = arange(180).reshape([60, 3]).materialize();
  const doubled = compile((y, i) => y.slice([i, i + 9]).mul(2));

  test.each([
    [(i) => x.withSlice([i], -1), (i) => items.with(i, -1)],
    [(i) => x.neg().slice([i, i + 9]), (i) => items.slice(i, i + 9).map((item) => -item)],
    [
      (i) =>
        x
          .add(1)
          .slice([i, i + 2])
          .flip(0)
          .mul(2),
      (i) => [2 * i + 4, 2 * i + 2],
    ],
    [(i) => table.add(1).slice(i).cumsum(), (i) => [3 * i + 1, 6 * i + 3, 9 * i + 6]],
    [(i) => table.add(1).slice(i).matmul(table.slice(0)), (i) => 9 * i + 8],
    [(i) => x.sub(1).slice(i).sub(x.sub(1).slice(7)), (i) => i - 7],
    [
      (i) =>
        x
          .cast('u8')
          .slice([i, i + 2])
          .add(1),
      (i) => [i + 1, i + 2],
    ],
    [(i) => doubled(x, i), (i) => items.slice(i, i + 9).map((item) => 2 * item)],
    [(i) => grad(x.slice(i).mul(3), [x])[0], (i) => items.map((item) => (item === i ? 3 : 0))],
    [
      (i) => grad(x.withSlice([i], 0).sum(), [x])[0],
      (i) => items.map((item) => (item === i ? 0 : 1)),
    ],
  ])('50 calls of %s build one plan', (build, expected) => {
    const { plansBuilt } = costOf(() => {
      for (const i of range(50)) expect(build(i).toArray()).toEqual(expected(i));
    });
    expect(plansBuilt).toBe(1);
  });

  test('so skeletons with one plan keep their own offsets, and so do their frozen steps', () => {
    const rows = slot([dim('n'), 3], 'f64');
    const skeletons = [0, 1, 2].map((i) =>
      rows
        .add(1)
        .slice(null, i)
        .add(
          x
            .cumsum()
            .slice([i, i + 2])
            .cumsum()
            .slice(1),
        )
        .intoSkeleton([rows]),
    );
    const results = skeletons.map((skeleton) => skeleton.run([table.slice([0, 2])]).toArray());
    expect(results).toEqual([
      [2, 5],
      [6, 9],
      [12, 15],
    ]);
  });

  test('a slice of everything still fuses', () => {
    expect(opsOf(x.exp().slice([0, 60]).neg())).toEqual([['exp', 'neg']]);
  });
});

describe('common subexpressions', () => {
  const m = tensor([
    [2, 1],
    [0, 3],
  ]);
  const countOf = (op, value) =>
    opsOf(value)
      .flat()
      .filter((name) => name === op).length;

  test.each([
    ['matmul', () => m.matmul(m)],
    ['matmul', () => m.mul(2).matmul(m.transpose())],
    ['exp', () => m.add(1).exp()],
    ['neg', () => m.neg()],
    ['sum', () => m.slice(1).sum()],
    ['sort', () => m.exp().slice('1:').sort()],
    ['qr', () => linalg.qr(m)[1]],
  ])('one %s serves two of %s', (op, build) => {
    const twice = build().add(build());
    expect(countOf(op, twice)).toBe(1);
    expect(twice.toArray()).toEqual(build().mul(2).toArray());
  });

  test.each([
    ['exp', (i) => m.add(i).exp()],
    ['exp', (i) => m.slice(i).exp()],
    ['exp', (i) => m.neg().slice(i).exp()],
    ['exp', (i) => m.mul(i === 0 ? 0 : -0).exp()],
    ['sum', (i) => m.sum(i)],
    ['matmul', (i) => m.withSlice([i], 0).matmul(m)],
    ['random', (i) => rng(i).uniform([2])],
  ])('two %s stay apart in %s', (op, build) => {
    const difference = build(0).sub(build(1));
    expect(countOf(op, difference)).toBe(2);
    expect(difference.toArray()).toEqual(
      build(0).materialize().sub(build(1).materialize()).toArray(),
    );
  });

  test('two slots, two draws and two caches stay apart', () => {
    const random = rng(1);
    expect(random.uniform([]).sub(random.uniform([])).item()).not.toBe(0);
    expect(compile((a, b) => a.exp().sub(b.exp()))(tensor(0), tensor(-Infinity)).item()).toBe(1);
    const caches = [m.matmul(m).cache(), m.matmul(m).cache()];
    materialize(caches);
    expect(caches.map((cache) => cache.getCache().get(0, 1))).toEqual([5, 5]);
  });

  test('equal values keep their own gradients', () => {
    const [a, b] = [m.exp(), m.exp()];
    expect(gradientsOf(a.add(b.mul(2)), [a, b]).map((slope) => slope[0])).toEqual([
      [1, 1],
      [2, 2],
    ]);
    const [slope] = gradientsOf(m.exp().add(m.stopGradient().exp()), [m]);
    expectClose(slope.flat(), [2, 1, 0, 3].map(Math.exp), 1e-15);
  });
});

test('a decomposition is one step with several results, of which any may go unused', () => {
  const [q, r] = linalg.qr(tensor([[3], [4]]));
  expect(
    opsOf(q.matmul(r))
      .flat()
      .filter((op) => op === 'qr'),
  ).toEqual(['qr']);
  expectClose([Math.abs(r.item())], [5], 1e-15);
  const scale = compile((x) => x.mul(r.abs()));
  expectClose(scale(tensor(2)).data(), [10], 1e-15);
});

describe('a cache beneath a wanted value', () => {
  test.each([false, true])('does not stop its gradient or another (has run: %p)', (hasRun) => {
    const [source, c] = [tensor([1, 2]), tensor([3, 4])];
    const cache = source.add(1).cache();
    if (hasRun) cache.materialize();
    const a = cache.mul(2);
    expect(gradientsOf(a.mul(c), [a, c])).toEqual([
      [3, 4],
      [4, 6],
    ]);
    // Here it hides a share of the second gradient.
    expect(errorOf(() => grad(a.mul(source).sum(), [a, source])).code).toBe('InvalidArgument');
  });
});
