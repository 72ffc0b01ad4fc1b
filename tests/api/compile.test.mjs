import { jest } from '@jest/globals';
import {
  arange,
  compile,
  dim,
  ones,
  rng,
  scalar,
  scope,
  slot,
  stats,
  Tensor,
  tensor,
} from 'lazuli';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';

await startEngine();

test('it traces once for each combination of shapes and dtypes', () => {
  const traced = jest.fn((x) => x.mul(2).sum());
  const run = compile(traced);
  expect(run(tensor([1, 2]))).toBeInstanceOf(Tensor);
  expect(
    costOf(() => expect(run(tensor([3, 4]).flip(0).materialize()).item()).toBe(14)).plansBuilt,
  ).toBe(0);
  expect(run(arange(2)).item()).toBe(2);
  expect(traced).toHaveBeenCalledTimes(1);
  expect([run(tensor([1, 2, 3])).item(), run(tensor([1n, 2n])).item()]).toEqual([12, 6n]);
  expect(traced).toHaveBeenCalledTimes(3);
});

test('its cache is bounded, and keeps what is in use', () => {
  const traced = jest.fn((x) => x.sum());
  const run = compile(traced);
  for (let size = 2; size < 300; size++)
    expect([run(ones([1])).item(), run(ones([size])).item()]).toEqual([1, size]);
  expect(traced).toHaveBeenCalledTimes(299);
  run(ones([2]));
  expect(traced).toHaveBeenCalledTimes(300);
});

test('arguments and results nest in arrays and plain objects', () => {
  const run = compile(({ layers: [w, b] }, x) => ({
    out: [x.mul(w).add(b)],
    same: x,
    note: 'kept',
  }));
  const { out, same, note } = run({ layers: [tensor(2), tensor(1)] }, tensor([1, 2]));
  expect([out[0].toArray(), same.toArray(), note]).toEqual([[3, 5], [1, 2], 'kept']);
});

test('objects with the same keys in another order are not confused', () => {
  const run = compile(({ p, q }) => p.sub(q));
  expect([
    run({ p: tensor(5), q: tensor(1) }).item(),
    run({ q: tensor(1), p: tensor(5) }).item(),
  ]).toEqual([4, 4]);
});

test('one tensor passed twice does not tie the arguments together', () => {
  const run = compile((p, q) => p.sub(q));
  const x = tensor(5);
  expect([run(x, x).item(), run(x, tensor(1)).item()]).toEqual([0, 4]);
});

test.each(['f16', 'f32', 'f64'])(
  'a scalar takes the dtype of a %s tensor, and never retraces',
  (dtype) => {
    const traced = jest.fn((x, rate) => x.sub(x.mul(rate.div(2))));
    const run = compile(traced);
    const x = tensor([8], { dtype });
    expect([1, 0.5, 0].map((rate) => run(x, scalar(rate)).item())).toEqual([4, 6, 8]);
    expect(run(x, scalar(1)).dtype).toBe(dtype);
    expect(traced).toHaveBeenCalledTimes(1);
  },
);

test('a scalar beside integers gives f64, since it may be a fraction', () => {
  const result = compile((x, k) => x.mul(k))(tensor([3n]), scalar(0.5));
  expect([result.dtype, result.item()]).toEqual(['f64', 1.5]);
  expect(codeOf(() => tensor([3n]).withSlice([0], scalar(0.5)))).toBe('InvalidArgument');
});

describe('a number', () => {
  const x = tensor([1, 2, 3]);

  test('is a number inside the function', () => {
    expect(compile((y, dt) => y.mul(dt / 2))(x, 4).toArray()).toEqual([2, 4, 6]);
    const flip = compile((y, p) => (p ? y.neg() : y));
    expect([0, 1, 0].map((p) => flip(x, p).get(0))).toEqual([1, -1, 1]);
    const double = compile((y, { turns }) => {
      for (let j = 0; j < turns; j++) y = y.mul(2);
      return y;
    });
    expect([3, 0, 5].map((turns) => double(x, { turns }).get(0))).toEqual([8, 1, 32]);
  });

  test('is told from -0, and works as a size or beside integers', () => {
    const invert = compile((y, zero) => y.mul(1 / zero));
    expect([0, -0].map((zero) => invert(x, zero).get(0))).toEqual([Infinity, -Infinity]);
    expect(compile((y, k) => y.topk(k))(x, 2).toArray()).toEqual([3, 2]);
    expect(compile((y, k) => y.mul(k))(tensor([3n]), 2).toArray()).toEqual([6n]);
  });

  test('of a new value builds no plan and copies no weights', () => {
    const weights = ones([512, 512]).materialize();
    const run = compile((y, rate) => y.matmul(weights).mul(rate));
    const rows = ones([64, 512]).materialize();
    const call = (rate) => scope(() => expect(run(rows, rate).get(0, 0)).toBe(512 * rate));
    call(3);
    const cost = costOf(() => [5, 7, 9, 11].forEach(call));
    expect(cost.plansBuilt).toBe(0);
    expect(cost.liveBytes).toBeLessThan(2 ** 16);
  });

  test('that changes at every call does not pile up what was computed from it', () => {
    const weights = ones([2 ** 19]).materialize();
    const run = compile((y, rate) => y.mul(weights.mul(rate).cumsum()).max());
    const { liveBytes } = costOf(() => {
      for (let rate = 1; rate < 40; rate++)
        expect(run(tensor(1), rate).item()).toBe(rate * 2 ** 19);
    });
    expect(liveBytes).toBeLessThan(32 * 2 ** 20);
  });
});

test('weights are packed once, whatever the number of rows', () => {
  const weights = ones([512, 512], { dtype: 'f32' }).materialize();
  const run = compile((y) => y.matmul(weights));
  const rows = slot([dim('n'), 512], 'f32');
  const { liveBytes } = costOf(() => {
    rows.matmul(weights).intoSkeleton([rows]);
    for (let count = 20; count < 60; count++)
      scope(() => expect(run(ones([count, 512], { dtype: 'f32' })).get(0, 0)).toBe(512));
  });
  expect(liveBytes).toBeLessThan(2 * 2 ** 20);
});

test('a view with an offset is read at the right place in another dtype', () => {
  const tail = tensor([1, 2, 3, 4], { dtype: 'i32' }).slice('2:').materialize();
  expect(compile((y) => y.bitcast('u8'))(tail).toArray()).toEqual([3, 0, 0, 0, 4, 0, 0, 0]);
});

test('other primitives choose the trace', () => {
  const run = compile((x, name) => x[name]());
  expect(['min', 'max'].map((name) => run(tensor([1, 2]), name).item())).toEqual([1, 2]);
});

test('captured values are frozen, and outlive their handles and the scope of the first call', () => {
  let offset = tensor(1);
  const run = compile((x) => x.add(offset));
  scope(() => void run(tensor(0)));
  offset.dispose();
  offset = tensor(100);
  expect(run(tensor(1)).item()).toBe(2);
});

test('a compiled function may call another', () => {
  const scale = compile((x, factor) => x.mul(factor));
  const run = compile((x, factor) =>
    scale(scale(x, factor), 10).add(scale(tensor(1, { dtype: 'f32' }), 2)),
  );
  const result = run(tensor([1], { dtype: 'f32' }), 3);
  expect([result.dtype, result.item()]).toEqual(['f32', 32]);
});

test('a loop that disposes its results stays level', () => {
  const step = compile((x, by) => x.add(by));
  let x = step(tensor([0]), 0);
  const { liveBytes } = stats();
  for (let i = 0; i < 100; i++) {
    const next = step(x, 1);
    x.dispose();
    x = next;
  }
  expect(x.item()).toBe(100);
  // What earlier tests dropped may be freed meanwhile.
  expect(stats().liveBytes).toBeLessThanOrEqual(liveBytes);
});

test('errors in the function pass through, and what cannot be traced is refused', () => {
  expect(codeOf(() => compile((x) => x.sum(5))(tensor([1])))).toBe('AxesOutOfBounds');
  for (const call of [
    () => compile(3),
    () => compile((x) => x)(new Set()),
    () => compile(async (x) => x)(tensor(1)),
  ]) {
    expect(codeOf(call)).toBe('InvalidArgument');
  }
});

test('a generator among the arguments gives the numbers that it would outside, and advances', () => {
  const draw = (first, { second }) => [first.integers([3], { high: 1000 }), second.normal([2])];
  const inner = compile(draw);
  for (const compiled of [inner, compile((...given) => inner(...given))]) {
    const [ours, theirs, other, itsTwin] = [7, 7, 8, 8].map(rng);
    for (const [a, b] of [
      [ours, theirs],
      [other, itsTwin],
      [other, itsTwin],
      [ours, theirs],
    ]) {
      const read = (results) => results.map((result) => result.toArray());
      expect(read(compiled(ours, { second: a }))).toEqual(read(draw(theirs, { second: b })));
    }
  }
});

test('Maps go in and come out, and their keys are part of the signature', () => {
  const doubled = compile((map) => new Map([...map].map(([key, x]) => [key, x.mul(2)])));
  expect(
    doubled(new Map([['a', tensor(1)]]))
      .get('a')
      .item(),
  ).toBe(2);
  expect(
    doubled(new Map([[1, tensor(2)]]))
      .get(1)
      .item(),
  ).toBe(4);
  expect(
    doubled(new Map([['1', tensor(3)]]))
      .get('1')
      .item(),
  ).toBe(6);
});
