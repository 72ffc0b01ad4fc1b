import { jest } from '@jest/globals';
import { arange, compile, ones, scope, stats, Tensor, tensor } from 'lazuli';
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
  'a number takes the dtype of a %s tensor, and never retraces',
  (dtype) => {
    const traced = jest.fn((x, rate) => x.sub(x.mul(rate.div(2))));
    const run = compile(traced);
    const x = tensor([8], { dtype });
    expect([1, 0.5, 0].map((rate) => run(x, rate).item())).toEqual([4, 6, 8]);
    expect(run(x, 1).dtype).toBe(dtype);
    expect(traced).toHaveBeenCalledTimes(1);
  },
);

test('a number beside integers is refused, since it may be a fraction', () => {
  expect(codeOf(() => compile((x, k) => x.mul(k))(tensor([1n]), 2))).toBe('InvalidArgument');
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
  expect([x.item(), stats().liveBytes]).toEqual([100, liveBytes]);
});

test('errors in the function pass through, and what cannot be traced is refused', () => {
  expect(codeOf(() => compile((x) => x.sum(5))(tensor([1])))).toBe('AxesOutOfBounds');
  for (const call of [
    () => compile(3),
    () => compile((x) => x)(new Map()),
    () => compile(async (x) => x)(tensor(1)),
  ]) {
    expect(codeOf(call)).toBe('InvalidArgument');
  }
});
