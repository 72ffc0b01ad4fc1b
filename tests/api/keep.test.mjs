// Without a GPU, a program that keeps its results runs on the CPU, under the same rules.
import {
  compile,
  DeviceTensor,
  grad,
  materialize,
  materializeAsync,
  ones,
  rng,
  scalar,
  slot,
  stats,
  tensor,
  Tensor,
  zeros,
} from 'lazuli';
import { saveNpy, loadNpy } from 'lazuli/io';
import { startEngine } from './support/engine.mjs';

await startEngine();
const KEEP = { keep: true };
const kept = (values) => tensor(values).mul(1).materializeAsync(KEEP);
const refusal = expect.objectContaining({
  code: 'InvalidArgument',
  message: expect.stringMatching(/DeviceTensor.*read\(\)/),
});

test('every asynchronous run can keep its results, and read gives a Tensor', async () => {
  const x = await kept([1, 2, 3]);
  const input = slot([3], 'f64');
  const results = [
    (await materializeAsync({ y: x.mul(2) }, KEEP)).y,
    await input.mul(2).intoSkeleton([input]).runAsync([x], KEEP),
    (await compile((a, factor) => [a.mul(factor)]).runAsync([x, 2], KEEP))[0],
  ];
  for (const result of results) {
    expect(result).toBeInstanceOf(DeviceTensor);
    expect(`${result}`).toBe('DeviceTensor f64[3]');
    const copy = await result.read();
    expect(copy).toBeInstanceOf(Tensor);
    expect(copy.toArray()).toEqual([2, 4, 6]);
  }
});

test.each([
  ['toArray', (x) => x.toArray()],
  ['get', (x) => x.get(0, 1)],
  ['materialize', (x) => x.materialize()],
  ['a view', (x) => materialize([x.transpose()])],
  ['a small graph', (x) => [0, 1].map(() => x.sum().item())],
  ['a large graph', (x) => x.broadcast([5000, 2, 2]).exp().sum().item()],
  ['packed', (x) => x.packed()],
  ['nonzero', (x) => x.nonzero()],
  ['an argument', (x) => compile((a) => a.neg())(x)],
  ['a strided argument', (x) => compile((a) => a.neg())(x.transpose())],
  ['a captured one', (x) => compile((a) => a.add(x.exp()))(ones([2]))],
])('%s is refused', async (_, use) => {
  const x = await kept([[1, 2], [3, 4]]); // prettier-ignore
  expect(() => use(x)).toThrow(refusal);
});

test('a run that does not keep gives readable results, even for views and arguments', async () => {
  const x = await kept([[1, 2], [3, 4]]); // prettier-ignore
  expect((await x.slice(1).materializeAsync()).toArray()).toEqual([3, 4]);
  expect((await compile((a) => a).runAsync([x])).toArray()).toEqual([[1, 2], [3, 4]]); // prettier-ignore
  expect((await compile((a) => a.matmul(x.neg())).runAsync([ones([2])])).toArray()).toEqual([
    -4, -6,
  ]);
  expect((await grad(x.square().sum(), x).materializeAsync()).data()).toEqual(
    Float64Array.of(2, 4, 6, 8),
  );
  expect((await loadNpy(await saveNpy(x))).data()).toEqual(Float64Array.of(1, 2, 3, 4));
});

test('an assignment is in place, and old versions keep their values', async () => {
  const write = compile((cache, at) => cache.withAt([at.cast('i32')], at));
  const versions = [await zeros([2 ** 17]).materializeAsync(KEEP)];
  const { liveBytes } = stats();
  for (let at = 1; at <= 20; at++)
    versions.push(await write.runAsync([versions.at(-1), scalar(at)], KEEP));
  expect(stats().liveBytes - liveBytes).toBeLessThan(2 ** 20);
  for (const at of [20, 3, 0])
    expect((await versions[at].sum().materializeAsync()).item()).toBe((at * (at + 1)) / 2);
});

test('results of kept data outlive it, however many handles pass meanwhile', async () => {
  const x = await kept(Array(4000).fill(2));
  const [promise, results] = [x.add(1), []];
  for (let at = 0; at < 50; at++) results.push(await x.mul(at).materializeAsync());
  x.dispose();
  for (let at = 0; at < 20_000; at++) tensor([at]).add(1);
  expect(results.map((result) => result.get(7))).toEqual(results.map((_, at) => 2 * at));
  expect(() => promise.get(0)).toThrow(refusal);
  expect((await promise.materializeAsync()).get(0)).toBe(3);
});

test('runAsync of a compiled function advances a generator as a call does', async () => {
  const draw = compile((random) => random.uniform([3]));
  const [one, other] = [rng(1), rng(1)];
  const overlapping = await Promise.all([draw.runAsync([one]), draw.runAsync([one])]);
  expect(overlapping.map((x) => x.toArray())).toEqual([
    draw(other).toArray(),
    draw(other).toArray(),
  ]);
});

test.each([
  [() => ones([1]).materializeAsync({ keep: 1 }), /keep.*true or false/],
  [() => compile((a) => a).runAsync(ones([1])), /arguments.*an array/],
  [() => compile((a) => a).runAsync([slot([1], 'f64')]), /inside another trace/],
])('%s says what is wrong', (call, message) => expect(call()).rejects.toThrow(message));
