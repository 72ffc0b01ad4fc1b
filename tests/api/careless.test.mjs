// The engine gives up values that lie idle in a synchronous loop, and builds or computes them again
// if they are used after all. None of that may show.
import {
  compile,
  dim,
  grad,
  iterate,
  linalg,
  materialize,
  rng,
  scalar,
  scope,
  slot,
  stack,
  stats,
  tensor,
} from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { churn, costOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();

// More than the engine ever waits, however often it has been wrong.
const forget = () => churn(300_000);
const matrix = () =>
  tensor([
    [1, 2],
    [3, 4],
  ]);

test('every kind of value reads the same after it has been given up', () => {
  const kinds = {
    tensor: [matrix, [1, 2, 3, 4]],
    view: [() => matrix().transpose().slice('::-1').materialize(), [2, 4, 1, 3]],
    bitcast: [() => tensor([-1], { dtype: 'i16' }).bitcast('u8').materialize(), [255, 255]],
    empty: [() => tensor([]), []],
    promise: [() => matrix().mul(matrix().slice(0)).sum(1), [5, 11]],
    pending: [() => matrix().neg().cache(), [-1, -2, -3, -4]],
    filled: [() => [matrix().neg().cache()].map((x) => (x.data(), x))[0], [-1, -2, -3, -4]],
    pair: [() => matrix().sortWithIndices(1, { descending: true })[1], [1, 0, 1, 0]],
    decomposition: [() => linalg.svd(matrix().mul(0).add(1))[1].round(), [2, 0]],
    gradient: [
      () => [matrix()].map((x) => grad(x.mul(x).add(matrix()).sum(), [x])[0])[0],
      [2, 4, 6, 8],
    ],
    packed: [() => matrix().packed(), [1, 2, 3, 4]],
    product: [() => matrix().matmul(matrix().add(0).packed()), [7, 10, 15, 22]],
    compiled: [() => compile((x) => x.add(matrix().neg().abs()))(matrix()), [2, 4, 6, 8]],
    composed: [
      () => {
        const x = slot([dim('n'), 2], 'f64');
        return x.add(matrix().sum(0)).intoSkeleton([x]).compose([matrix()]);
      },
      [5, 8, 7, 10],
    ],
    loop: [() => iterate((x) => x.add(matrix()), matrix(), { count: 2 }).state, [3, 6, 9, 12]],
  };
  const held = Object.entries(kinds).flatMap(([name, [make, expected]]) => [
    [name, make(), expected],
    // Here all that it was made from has been disposed.
    [`${name} from a scope`, scope(make), expected],
  ]);
  const [drawn, number] = [rng(1).normal([3]), scalar(2)];
  const noise = drawn.toArray();
  for (let round = 0; round < 2; round++) {
    forget();
    for (const [name, value, expected] of held)
      expect([name, ...value.data()]).toEqual([name, ...expected]);
    expect(drawn.toArray()).toEqual(noise);
    expect(tensor([1], { dtype: 'f32' }).mul(number).dtype).toBe('f32');
  }
});

test('an argument that is changed later does not change the value', () => {
  const [shape, range] = [[4], [0, 2]];
  const value = matrix().reshape(shape).slice(range);
  [shape[0], range[0]] = [3, 1];
  forget();
  expect(value.toArray()).toEqual([1, 2]);
});

test('a gradient still finds its values, and still refuses what it should', () => {
  const [x, y] = [tensor([1, 2]), tensor([5, 7])];
  const inner = x.mul(y);
  const loss = inner.mul(inner).sum();
  const squared = compile((z) => z.mul(z))(x);
  const cached = x.neg().cache();
  cached.data();
  forget();
  expect(materialize(grad(loss, [x, inner])).map((g) => g.toArray())).toEqual([
    [50, 196],
    [10, 28],
  ]);
  forget();
  expect(errorOf(() => grad(squared.add(x).sum(), [x])).message).toMatch(/already computed/);
  expect(errorOf(() => grad(cached.add(x).sum(), [x])).message).toMatch(/cache/);
  expect(grad(squared.mul(y).sum(), [y])[0].toArray()).toEqual([1, 4]);
});

test('a cache runs once, and a slot stays the same slot', () => {
  const cached = matrix().cumsum().cache();
  const x = slot([2, 2], 'f64');
  const sum = x.add(1);
  forget();
  const doubled = cached.mul(2);
  doubled.data();
  forget();
  expect(costOf(() => cached.getCache()).cpuSteps).toBe(0);
  expect(doubled.toArray().flat()).toEqual([2, 6, 6, 14]);
  expect(sum.intoSkeleton([x]).run([matrix()]).toArray().flat()).toEqual([2, 3, 4, 5]);
});

test('a scope around a long loop stays small, and disposes what it has given up', () => {
  let early;
  const kept = scope(() => {
    early = matrix();
    const first = early.neg();
    const { liveBytes } = costOf(() => {
      for (let i = 0; i < 300_000; i++) tensor(i);
    });
    expect(liveBytes).toBeLessThan(8 * 200_000);
    return first;
  });
  expect(codeOf(() => early.data())).toBe('Disposed');
  expect(kept.toArray().flat()).toEqual([-1, -2, -3, -4]);
});

test('skeletons that are made in a loop are given up too', () => {
  const functions = Array.from({ length: 6000 }, (_, i) => {
    const weights = tensor([i, 1]);
    const scale = compile((x) => x.mul(weights.cumsum()));
    scale(weights);
    return scale;
  });
  forget();
  for (const i of [0, 1, 2999])
    expect(functions[i](tensor([1, 2])).toArray()).toEqual([i, 2 * i + 2]);
});

describe('a loop over large values', () => {
  const SIZE = 20_000;
  const advance = (x, before) => x.mul(3).add(before).mod(1009);

  test('keeps few of its results in the heap', () => {
    let x = tensor(new Float64Array(SIZE));
    // The engine first forgets that it has had to compute some again.
    for (let i = 0; i < 3000; i++) x = x.add(1).materialize();
    const before = stats().liveBytes;
    for (let i = 0; i < 200; i++) x = x.add(1).materialize();
    expect(stats().liveBytes - before).toBeLessThan(20 * 8 * SIZE);
    expect(x.min().item()).toBe(3200);
  });

  test.each(['lazy', 'compiled', 'asynchronous'])('can read any old result: %s', async (mode) => {
    const random = new Random(mode.length);
    const compiled = compile(advance);
    const states = [0, 1].map(() => random.whole('f64', [SIZE], 0, 1008));
    const expected = states.map((state) => state.data());
    for (let i = 2; i < 300; i++) {
      const [before, x] = states.slice(-2);
      if (mode === 'compiled') states.push(compiled(x, before));
      else if (mode === 'lazy') states.push(advance(x, before).materialize());
      else states.push(await advance(x, before).materializeAsync());
      expected.push(expected[i - 1].map((value, at) => (value * 3 + expected[i - 2][at]) % 1009));
      if (random.below(5) === 0) states[i - 2] = before.dispose();
      if (i % 70 === 0) states[i] = states[i].withSlice([0], expected[i][0]).materialize();
      if (i % 100 === 0) churn();
    }
    const alive = random.shuffled([...states.keys()].filter((at) => states[at]));
    for (const at of alive.slice(0, 20)) expectBits(states[at].data(), expected[at], `state ${at}`);
    const lasts = stack(alive.map((at) => states[at].slice(-1)));
    expect(lasts.toArray()).toEqual(alive.map((at) => expected[at].at(-1)));
  });
});
