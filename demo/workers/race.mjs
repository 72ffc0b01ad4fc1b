// One runner in the race. Each has a worker to itself, since an engine's threads are set at its start.
import { info, initGpu, tensor } from 'lazuli';
import { answer } from './answer.mjs';
import { startEngine } from './downloads.mjs';
import { bestTime } from './timing.mjs';

const SIDE = 768;
const GELU_SIZE = 4_000_000;
const BUDGET_MILLISECONDS = 500;
const CHECKED_ELEMENTS = 200;
const TOLERANCE = 1e-3;

function noise(length) {
  const values = new Float32Array(length);
  for (let i = 0; i < length; i++) values[i] = 2 * Math.random() - 1;
  return values;
}

const gelu = (x) => 0.5 * x * (1 + Math.tanh(0.7978845608 * (x + 0.044715 * x * x * x)));

// `plain` is the loop that a careful programmer would write, and `expected` gives one element in f64.
const WORKLOADS = {
  product: {
    shape: [SIDE, SIDE],
    makeInputs: () => [noise(SIDE * SIDE), noise(SIDE * SIDE)],
    lazy: (a, b) => a.matmul(b),
    plain(a, b) {
      const c = new Float32Array(SIDE * SIDE);
      // In this order, the inner loop walks along rows.
      for (let i = 0; i < SIDE; i++) {
        for (let k = 0; k < SIDE; k++) {
          const factor = a[i * SIDE + k];
          for (let j = 0; j < SIDE; j++) c[i * SIDE + j] += factor * b[k * SIDE + j];
        }
      }
      return c;
    },
    expected(at, a, b) {
      const column = at % SIDE;
      let sum = 0;
      for (let k = 0; k < SIDE; k++) sum += a[at - column + k] * b[k * SIDE + column];
      return sum;
    },
  },
  gelu: {
    shape: [GELU_SIZE],
    makeInputs: () => [noise(GELU_SIZE)],
    lazy: (x) =>
      x.mul(x).mul(x).mul(0.044715).add(x).mul(0.7978845608).tanh().add(1).mul(x).mul(0.5),
    plain(x) {
      const y = new Float32Array(x.length);
      for (let i = 0; i < x.length; i++) y[i] = gelu(x[i]);
      return y;
    },
    expected: (at, x) => gelu(x[at]),
  },
};

function lazyRun({ shape, lazy }, inputs, device) {
  const promise = lazy(...inputs.map((values) => tensor(values, { shape })));
  return async () => {
    const result = await promise.materializeAsync({ device });
    const values = result.data();
    result.dispose();
    return values;
  };
}

answer({
  /** Gives `{ absent }` with the reason if this machine cannot field the runner. */
  async prepare({ runner, allowSoftware }) {
    if (runner === 'plain') return {};
    await startEngine(runner === 'simd' ? { threads: 1 } : {});
    const { threads } = info();
    if (runner === 'threads' && threads === 1)
      return { absent: crossOriginIsolated ? 'only one thread here' : 'needs isolation headers' };
    if (runner === 'gpu' && !(await initGpu({ allowSoftware })))
      return { absent: 'no GPU in this browser' };
    return { threads };
  },

  async time({ runner, name }) {
    const workload = WORKLOADS[name];
    const inputs = workload.makeInputs();
    const run =
      runner === 'plain'
        ? () => workload.plain(...inputs)
        : lazyRun(workload, inputs, runner === 'gpu' ? 'gpu' : 'cpu');
    let values;
    // The first run also compiles.
    const milliseconds = await bestTime(async () => (values = await run()), BUDGET_MILLISECONDS, 2);
    for (let check = 0; check < CHECKED_ELEMENTS; check++) {
      const at = Math.floor(Math.random() * values.length);
      const expected = workload.expected(at, ...inputs);
      if (!(Math.abs(values[at] - expected) <= TOLERANCE))
        throw new Error(`element ${at} is ${values[at]}, not ${expected}`);
    }
    return milliseconds;
  },
});
