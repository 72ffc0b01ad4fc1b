// What must never change a bit of a result.
import { materialize, scope } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { FLOATS, Random } from './support/random.mjs';
import { runScenario, SCENARIO_TIMEOUT } from './support/scenario.mjs';

await startEngine();

test(
  'the thread count',
  async () => {
    const one = await runScenario('digests', { LAZULI_THREADS: '1' });
    const five = await runScenario('digests', { LAZULI_THREADS: '5' });
    expect([one.threads, five.threads]).toEqual([1, 5]);
    expect(five.digests).toEqual(one.digests);
  },
  SCENARIO_TIMEOUT,
);

const STEPS = [
  (x, y) => x.add(y),
  (x, y) => x.mul(y),
  (x, y) => x.sub(y.mul(0.3)),
  (x, y) => x.div(y.abs().add(1)),
  (x, y) => x.greater(y).where(x, y.neg()),
  (x) => x.mul(0.1).mul(10),
  (x) => x.tanh(),
  (x) => x.sigmoid(),
  (x) => x.erf(),
  (x) => x.sin(),
  (x) => x.flip(0),
  (x) => x.softmax(),
  (x) => x.cast('f16').cast(x.dtype),
  (x) => x.sub(x.mean(-1, { keepDims: true })),
  (x) => x.add(x.sum(0)),
  (x, y) => y.sub(x.max(-1, { keepDims: true })),
  (x, y) => x.matmul(y.slice([0, 1]).transpose()).add(x),
  (x, y) => x.slice(null, [0, 1]).matmul(y.slice([0, 1])),
];

test.each(FLOATS)('fusion, in random graphs of %s', (dtype) => {
  const random = new Random(2);
  for (let round = 0; round < 60; round++) {
    scope(() => {
      const shape =
        round === 0
          ? [523, 517]
          : random.pick([
              [1, 7],
              [33, 5],
              [19, 301],
              [3, 5003],
              [300, 17],
            ]);
      const fused = [random.uniform(dtype, shape), random.uniform(dtype, shape)];
      const stepwise = [...fused];
      for (let i = 0; i < 9; i++) {
        const [step, other] = [random.pick(STEPS), random.below(fused.length)];
        fused.push(step(fused.at(-1), fused[other]));
        stepwise.push(step(stepwise.at(-1), stepwise[other]).materialize());
      }
      const roots = [fused.length - 1, random.below(fused.length)];
      materialize(roots.map((at) => fused[at])).forEach((result, i) =>
        expectBits(result.data(), stepwise[roots[i]].data(), `round ${round}`),
      );
    });
  }
});

test.each([[[70_001]], [[301, 517]], [[3, 70_001]], [[20_011, 3]], [[17, 33, 129]]])(
  "the strides of a sum's input, at %j",
  (shape) => {
    const x = new Random(3).uniform('f32', shape);
    const views = [
      x.transpose().asContiguous().materialize().transpose(),
      x.flip().asContiguous().materialize().flip(),
      x
        .pad(1)
        .materialize()
        .slice(...shape.map(() => '1:-1')),
    ];
    for (const axis of [null, ...shape.keys()]) {
      for (const view of views)
        expectBits(view.sum(axis).data(), x.sum(axis).data(), `axis ${axis}`);
    }
  },
);

test('running in slices', async () => {
  const x = new Random(4).uniform('f32', [700, 700]);
  const y = x.matmul(x).sin().cumsum(0).sum(1);
  expectBits((await y.materializeAsync()).data(), y.data());
});
