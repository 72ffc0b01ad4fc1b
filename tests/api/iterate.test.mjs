import {
  arange,
  compile,
  dim,
  grad,
  iterate,
  materialize,
  rng,
  scalar,
  slot,
  stack,
  tensor,
  zeros,
} from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();

/** The same loop, written out. */
function unrolled(step, initial, count, record) {
  const states = [initial];
  for (let i = 0; i < count; i++) states.push(step(states[i], tensor(i, { dtype: 'i32' })));
  return { state: states[count], history: record && stack(states.slice(1).map(record)) };
}

function expectClose(actual, expected) {
  const [got, wanted] = [actual.data(), expected.data()];
  expect(actual.shape).toEqual(expected.shape);
  wanted.forEach((x, at) => expect(Math.abs(got[at] - x)).toBeLessThan(1e-11 * (1 + Math.abs(x))));
}

test('Lorenz by RK4 has the bits of plain JavaScript', () => {
  const slope = ([x, y, z]) => [10 * (y - x), x * (28 - z) - y, x * y - z * (8 / 3)];
  const along = (s, k, h) => s.map((x, at) => x + k[at] * h);
  const expected = [];
  for (let s = [1, 1, 1]; expected.length < 5000; expected.push(s)) {
    const k1 = slope(s);
    const k2 = slope(along(s, k1, 0.005));
    const k3 = slope(along(s, k2, 0.005));
    const k4 = slope(along(s, k3, 0.01));
    s = along(
      s,
      k1.map((k, at) => k + k2[at] * 2 + k3[at] * 2 + k4[at]),
      0.01 / 6,
    );
  }
  const f = (s) => {
    const [x, y, z] = s;
    return stack([y.sub(x).mul(10), x.mul(z.neg().add(28)).sub(y), x.mul(y).sub(z.mul(8 / 3))]);
  };
  const rk4 = (s) => {
    const k1 = f(s);
    const k2 = f(s.add(k1.mul(0.005)));
    const k3 = f(s.add(k2.mul(0.005)));
    const k4 = f(s.add(k3.mul(0.01)));
    return s.add(
      k1
        .add(k2.mul(2))
        .add(k3.mul(2))
        .add(k4)
        .mul(0.01 / 6),
    );
  };
  const loop = materialize(iterate(rk4, tensor([1, 1, 1]), { count: 5000, record: (s) => s }));
  expectBits(loop.history.data(), expected.flat(), 'the history');
  expect([loop.state.toArray(), loop.steps.item()]).toEqual([expected.at(-1), 5000]);
});

test('a state may be a tree, with parts that swap, repeat, stay or are constant', () => {
  for (const size of [1, 500]) {
    const fill = (value) => zeros([size]).add(value);
    const captured = fill(9);
    const { state, history } = iterate(
      ({ pair: [a, b], more }, i) => ({
        more: new Map([
          ['total', more.get('total').add(i)],
          ['same', more.get('same')],
          ['twin', a.exp().log().round()],
          ['other', a.exp().log().round()],
          ['fixed', captured],
        ]),
        pair: [b, a.add(b)],
      }),
      {
        pair: [fill(0), fill(1)],
        more: new Map(['total', 'same', 'twin', 'other', 'fixed'].map((name) => [name, fill(7)])),
      },
      { count: 10, record: ({ pair }) => ({ first: pair[0].slice(-1), one: tensor(1) }) },
    );
    expect(state.pair.map((x) => x.get(-1))).toEqual([55, 89]);
    expect([...state.more.values()].map((x) => x.get(-1))).toEqual([52, 7, 34, 34, 9]);
    expect(history.first.toArray()).toEqual([1, 1, 2, 3, 5, 8, 13, 21, 34, 55]);
    expect(history.one.toArray()).toEqual(Array(10).fill(1));
  }
});

test('until is tested before each step, and count is then the most', () => {
  const halve = (start, options) => {
    const loop = iterate((x) => x.div(2), start, { until: (x) => x.max().less(1), ...options });
    return [loop.state.max().item(), loop.steps.item()];
  };
  for (const size of [1, 500]) {
    const start = (value) => zeros([size]).add(value);
    expect(halve(start(10))).toEqual([0.625, 4]);
    expect(halve(start(10), { count: 2 })).toEqual([2.5, 2]);
    expect(halve(start(10), { count: tensor(3n) })).toEqual([1.25, 3]);
    expect(halve(start(0.5))).toEqual([0.5, 0]);
  }
});

test('no steps, no elements, and a number for a state', () => {
  const none = iterate((x) => x.add(1), tensor([1, 2]), { count: 0, record: (x) => x });
  expect([none.state.toArray(), none.history.shape, none.steps.item()]).toEqual([
    [1, 2],
    [0, 2],
    0,
  ]);
  expect(none.history.toArray()).toEqual([]);
  expect(iterate((x) => x.add(1), zeros([0]), { count: 3 }).steps.item()).toBe(3);
  expect(iterate((sum, i) => sum.add(i), 0, { count: 101 }).state.item()).toBe(5050);
});

test('it is lazy, traces once, and shares its plan across data, scalars and counts', () => {
  let traces = 0;
  const grow = (rate, count) => iterate((x) => (traces++, x.mul(rate)), tensor([rate]), { count });
  expect(costOf(() => grow(2, 5)).cpuSteps).toBe(0);
  expect(opsOf(grow(2, 5).state)).toEqual([['iterate']]);
  expect(grow(2, 5).state.item()).toBe(64);
  expect(costOf(() => expect(grow(3, 2).state.item()).toBe(27)).plansBuilt).toBe(0);
  expect(traces).toBe(4);
  // Steps that differ only in an offset are different loops.
  const pick = (at) => iterate((x) => x.add(x.slice(at)), tensor([1, 10]), { count: 1 });
  expect([0, 1].map((at) => pick(at).state.toArray())).toEqual([
    [2, 11],
    [11, 20],
  ]);
});

test('it nests, and works in skeletons with symbolic sizes', () => {
  const triangle = (x, count) =>
    iterate((outer, i) => iterate((inner, j) => inner.add(j), outer, { count: i }).state, x, {
      count,
    }).state;
  expect(triangle(tensor([0]), 10).item()).toBe(120);
  expect(compile((x) => triangle(x, 10))(tensor([1, 2])).toArray()).toEqual([121, 122]);
  const decay = compile((x, rate) => iterate((y) => y.mul(rate), x, { count: 2 }).state);
  expect([2, 3].map((rate) => decay(tensor([1], { dtype: 'f32' }), scalar(rate)).item())).toEqual([
    4, 9,
  ]);

  const n = dim('n');
  const x = slot([n], 'f64');
  const { history } = iterate((y, i) => y.add(x.take(i)), x, {
    count: n,
    record: (y) => y.slice('1:'),
  });
  const skeleton = history.intoSkeleton([x]);
  expect(skeleton.run([tensor([1, 2])]).toArray()).toEqual([[3], [5]]);
  const expected = [[3, 4], [5, 6], [8, 9]]; // prettier-ignore
  expect(skeleton.run([tensor([1, 2, 3])]).toArray()).toEqual(expected);
  const given = tensor([1, 2, 3]);
  const composed = skeleton.compose([given]);
  expect(composed.toArray()).toEqual(expected);
  expect(grad(composed.sum(), [given])[0].toArray()).toEqual([6, 7, 5]);
});

test('a step assigns into its state, and leaves the first state as it was', () => {
  const first = zeros([3000, 50]).materialize();
  const fill = (x, i) => x.withAt([i], x.at(i.sub(1)).add(1));
  const last = iterate(fill, first, { count: 3000 }).state;
  expectBits(last.slice(null, 49).data(), arange(1, 3001).data());
  expect(first.max().item()).toBe(0);
});

test('each step draws its own random numbers, the same at every run', () => {
  const noise = rng(5);
  const fixed = noise.uniform([]);
  const draw = () => iterate(() => noise.uniform([]), 0, { count: 40, record: (x) => x }).history;
  const { history } = iterate(() => [draw(), fixed], [zeros([40]), 0], {
    count: 50,
    record: (x) => x,
  });
  const numbers = history[0].data();
  expect(new Set(numbers).size).toBe(2000);
  expect(Math.abs(history[0].mean().item() - 0.5)).toBeLessThan(0.03);
  expectBits(history[0].data(), numbers, 'the second run');
  expect(history[1].toArray()).toEqual(Array(50).fill(fixed.item()));
});

test.each([1, 500])('with %i elements, it pauses and aborts', async (size) => {
  const forever = iterate((x) => x.add(1), zeros([size]), { until: (x) => x.min().less(0) });
  await expect(
    forever.state.materializeAsync({ signal: AbortSignal.timeout(30) }),
  ).rejects.toMatchObject({ code: 'Aborted' });
  const count = Math.ceil(3e6 / Math.sqrt(size));
  const fractions = [];
  const { state } = iterate((x) => x.add(1), zeros([size]), { count });
  const result = await state.materializeAsync({ onProgress: (done) => fractions.push(done) });
  expect(result.min().item()).toBe(count);
  expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
});

describe('its gradient is that of the loop written out', () => {
  test.each([3, 200])('with %i elements', (size) => {
    const random = new Random(size);
    const [start, bias] = [random.uniform('f64', [2, size]), random.uniform('f64', [size])];
    const weights = random.uniform('f64', [size, size]).div(size).materialize();
    const inputs = random.uniform('f64', [6, size]);
    const scaled = bias.mul(2);
    const step = ([h, previous, turns, constant], i) => [
      h
        .matmul(weights.transpose())
        .add(inputs.take(i))
        .add(scaled)
        .mul(constant)
        .tanh()
        .add(previous),
      h.mul(turns),
      turns.add(1),
      constant,
    ];
    const initial = [start, start.mul(0.1), tensor(0, { dtype: 'i32' }), bias];
    const record = ([h]) => h.mul(h).sum(0);
    const wanted = [start, bias, weights, inputs, scaled];
    const slopes = ({ state, history }) => grad(state[1].sum().add(history.sin().sum()), wanted);
    const [actual, expected] = [
      iterate(step, initial, { count: 6, record }),
      unrolled(step, initial, 6, record),
    ].map(slopes);
    actual.forEach((g, at) => expectClose(g, expected[at]));
    const curvature = (first) => grad(first[0].mul(first[0]).sum(), [weights])[0];
    expectClose(curvature(actual), curvature(expected));
  });

  test('of a long loop, a nested one and a noisy one', () => {
    const rate = tensor(1.0001);
    const power = iterate((x) => x.mul(rate), 1, { count: 50_000 }).state;
    expectClose(grad(power, [rate])[0].div(50_000 * 1.0001 ** 49_999), tensor(1));
    const inner = (x) => iterate((y) => y.mul(rate), x, { count: 3 }).state;
    expectClose(grad(iterate(inner, 1, { count: 4 }).state, [rate])[0], tensor(12 * 1.0001 ** 11));
    const noise = rng(1);
    const walk = iterate((x) => x.add(noise.normal([]).mul(rate)), 0, { count: 9 }).state;
    expectClose(grad(walk, [rate])[0], walk.div(rate));
  });
});

test('an error in a step is that of the operation', () => {
  for (const size of [1, 500]) {
    const table = zeros([4, size]).materialize();
    const { state } = iterate((x, i) => x.add(table.take(i)), zeros([size]), { count: 5 });
    expect(errorOf(() => state.data())).toMatchObject({
      code: 'IndexOutOfBounds',
      message: expect.stringMatching(/index 4/),
    });
  }
});

test('bad arguments name their cause', () => {
  const x = tensor([1, 2], { dtype: 'f32' });
  const same = (y) => y;
  const stops = (y) => y.sum().greater(9);
  for (const [call, cause] of [
    [() => iterate(same, x), /count or until/],
    [() => iterate(same, x, 5), /options/],
    [() => iterate(same, x, { count: -1 }), /count must be/],
    [() => iterate(same, x, { count: 1.5 }), /count must be/],
    [() => iterate(same, x, { count: tensor(2n), record: same }), /count must be/],
    [() => iterate(same, x, { until: stops, record: same }), /record cannot go with until/],
    [() => iterate(same, x, { until: (y) => y.greater(9) }), /until must give.*bool\[2\]/],
    [() => iterate(same, x, { until: () => true }), /until must give/],
    [() => iterate((y) => y.cast('f64'), x, { count: 1 }), /from f32\[2\] into f64\[2\]/],
    [() => iterate(({ a }) => ({ b: a }), { a: x }, { count: 1 }), /state\.a .* into nothing/],
    [() => iterate(() => {}, x, { count: 1 }), /must be a tensor, got undefined/],
    [() => iterate(async (y) => y, x, { count: 1 }), /Promise/],
    [() => grad(iterate((y) => y.mul(2), x, { until: stops }).state.sum(), [x]), /until/],
  ]) {
    expect(errorOf(call)).toMatchObject({
      code: 'InvalidArgument',
      message: expect.stringMatching(cause),
    });
  }
  let leaked;
  iterate((y) => (leaked = y.neg()), x, { count: 1 });
  expect(codeOf(() => materialize([leaked]))).toBe('InvalidArgument');
});
