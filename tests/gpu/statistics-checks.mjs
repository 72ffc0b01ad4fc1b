// Means and what is built on them, with their gradients, against the textbook formulas in doubles.
import { assert, onGpu, wholeNumbers } from './compare.mjs';

const F32 = { dtype: 'f32' };
const LARGEST = 2 ** 128 - 2 ** 104;

const sum = (row) => row.reduce((total, x) => total + x, 0);
const mean = (row) => sum(row) / row.length;
const deviations = (row, centre = mean(row)) => row.map((x) => x - centre);
const variance = (row) => mean(deviations(row).map((d) => d * d));
const logSumExp = (row) => Math.log(sum(row.map(Math.exp)));
const logSoftmax = (row) => deviations(row, logSumExp(row));
const softmax = (row) => logSoftmax(row).map(Math.exp);
const times = (row, factor) => row.map((x) => x * factor);

// The value for one row, and the gradient of that value times the weights `w`, added up.
const FORMULAS = {
  mean: [mean, (row, w) => row.map(() => w[0] / row.length)],
  nanMean: [mean, (row, w) => row.map(() => w[0] / row.length)],
  variance: [variance, (row, w) => times(deviations(row), (2 * w[0]) / row.length)],
  std: [
    (row) => Math.sqrt(variance(row)),
    (row, w) => times(deviations(row), w[0] / row.length / Math.sqrt(variance(row))),
  ],
  logSumExp: [logSumExp, (row, w) => times(softmax(row), w[0])],
  logSoftmax: [logSoftmax, (row, w) => softmax(row).map((p, i) => w[i] - p * sum(w))],
  softmax: [
    softmax,
    (row, w) => {
      const p = softmax(row);
      const expected = sum(p.map((share, i) => share * w[i]));
      return p.map((share, i) => share * (w[i] - expected));
    },
  ],
};

function assertClose(label, result, expected) {
  const got = result.data();
  assert(got.length === expected.length, `${label} has ${got.length} elements`);
  const allowance = 2e-6 * Math.max(...expected.map(Math.abs));
  const at = expected.findIndex((want, i) => !(Math.abs(got[i] - want) <= allowance));
  assert(at < 0, `${label}: element ${at} is ${got[at]}, expected ${expected[at]}`);
}

/** The results of `build(...inputs)` from the GPU alone, through slots whose sizes are all symbols. */
async function withSymbolicSizes(lib, label, build, inputs) {
  const slots = inputs.map(({ shape }) =>
    lib.slot(
      shape.map((size) => lib.dim(`n${size}`)),
      'f32',
    ),
  );
  const skeleton = lib.intoSkeleton(build(...slots), slots);
  const before = lib.stats().cpuSteps;
  const results = await skeleton.runAsync(inputs, { device: 'gpu' });
  assert(lib.stats().cpuSteps === before, `${label}: a step ran on the CPU`);
  return results;
}

const withFixedSizes = (lib, label, build, inputs) => onGpu(lib, label, build(...inputs));

export async function statistics(lib) {
  const x = wholeNumbers(lib, [5, 37]).div(3).materialize();
  for (const [name, [value, gradient]] of Object.entries(FORMULAS)) {
    const weights = wholeNumbers(lib, x[name](1).shape, 'f32', 2);
    const weightRows = weights.reshape([5, -1]).materialize().toArray();
    const build = (y, w) => [y[name](1), ...lib.grad(y[name](1).mul(w).sum(), [y])];
    for (const run of [withFixedSizes, withSymbolicSizes]) {
      const label = `${name} ${run.name}`;
      const [values, slopes] = await run(lib, label, build, [x, weights]);
      assertClose(label, values, x.toArray().flatMap(value));
      assertClose(
        `the gradient of ${label}`,
        slopes,
        x.toArray().flatMap((row, i) => gradient(row, weightRows[i])),
      );
    }
  }
}

/** Means that take one pass and several, of terms whose sum overflows or that vanish when scaled. */
export async function meansAtTheEdges(lib) {
  for (const length of [3, 64, 70_001]) {
    const rows = [
      () => 0.1,
      () => 3e38,
      () => -0.999 * LARGEST,
      () => 7 * 2 ** -149,
      (i) => (i < length / 2 ? 3e38 : -1e38),
      // Only the first part of this one has to be scaled early.
      (i) => (i < 2 ? 3e38 : 1e33),
      (i) => (i === 1 ? -Infinity : 3e38),
      (i) => (i === 1 ? NaN : 1),
    ].map((term) => Array.from({ length }, (_, i) => Math.fround(term(i))));
    const x = lib.tensor(rows, F32);
    for (const run of [withFixedSizes, withSymbolicSizes]) {
      const label = `the mean of ${length} ${run.name}`;
      const [means] = await run(lib, label, (y) => [y.mean(1)], [x]);
      means.data().forEach((got, i) => {
        const want = mean(rows[i]);
        // The scaled sum and its quotient are each rounded, which shows in a subnormal.
        const isClose = Math.abs(got - want) <= 2e-6 * Math.abs(want) + 2 ** -149;
        assert(
          Number.isFinite(want) ? isClose : Object.is(got, want),
          `${label}: row ${i} gave ${got}, expected ${want}`,
        );
      });
    }
  }
}

export async function statisticsAtTheEdges(lib) {
  const cases = [
    ['std', [3e38, -3e38], Math.fround(3e38)],
    ['std', [1e-30, -1e-30], Math.fround(1e-30)],
    ['variance', [1.5e19, -1.5e19], Math.fround(1.5e19) ** 2],
    ['variance', [2 ** 24, 2 ** 24 + 2], 1],
    ['logSumExp', [0, -40], Math.exp(-40)],
    ['logSumExp', [3e38, 3e38], Math.fround(3e38)],
  ];
  for (const [name, values, want] of cases) {
    const label = `${name} of ${values}`;
    assertClose(label, (await onGpu(lib, label, [lib.tensor(values, F32)[name]()]))[0], [want]);
  }
}
