import { withChannelsFirst } from './channels-first.mjs';
import { reportCores } from './cores.mjs';
import { disposeAll, listOutputs, readAll } from './outputs.mjs';

const DTYPES = { f32: 'float32', f64: 'float64', i32: 'int32' };

let jax;

const borrow = (value) => value?.ref ?? value;

function vocabulary({ grad, lax, nn, numpy: np }) {
  const consuming = {
    add: np.add,
    sub: np.subtract,
    mul: np.multiply,
    div: np.trueDivide,
    sqrt: np.sqrt,
    tanh: np.tanh,
    sum: np.sum,
    rowMean: (x) => np.mean(x, -1, { keepdims: true }),
    softmax: nn.softmax,
    matmul: np.matmul,
    matvec: np.dot,
    dense(x, weights, bias, { relu }) {
      const linear = np.matmul(x, weights).add(bias);
      return relu ? nn.relu(linear) : linear;
    },
    transposedCopy: np.transpose,
    sort: np.sort,
    argsort: np.argsort,
    topkWithIndices: lax.topK,
    takeRows: (table, indices) => np.take(table, indices, 0),
    logSoftmax: nn.logSoftmax,
    gradients: (loss, values) => grad((all) => loss(...all))(values.map(borrow)),
    solve: np.linalg.solve,
    eigh: (a) => np.linalg.eigh(a, { symmetrizeInput: false }),
    rfft(x) {
      const { real, imag } = np.fft.rfft(x);
      return np.stack([real, imag], -1);
    },
    convolve: (images, kernel) => lax.conv(images, kernel, [1, 1], 'SAME'),
  };
  // A jax-js function consumes its arguments, but workloads reuse theirs. These wrappers run only
  // while `jit` traces, so the extra references hold no data and cost no time.
  return Object.fromEntries(
    Object.entries(consuming).map(([name, call]) => [name, (...args) => call(...args.map(borrow))]),
  );
}

// jax-js has no thread setting: as it is imported, it plans a worker per core if `Worker` exists.
function limitThreads(threads) {
  if (!globalThis.Worker) return { threads: 1 };
  if (threads > 1) return { threads, note: `has no thread setting, so ${reportCores(threads)}` };
  globalThis.Worker = undefined;
  return { threads, note: 'has no thread setting, so the page hides Worker from it' };
}

export async function start(threads) {
  const started = limitThreads(threads);
  jax = await import('@jax-js/jax');
  await jax.init('wasm');
  jax.defaultDevice('wasm');
  return started;
}

/** Puts the inputs on the default device, and wraps the workload in `jit`. */
export function compile(jax, compute, inputs, { isEager = false } = {}) {
  const arrays = inputs.map(({ data, shape, dtype }) =>
    jax.numpy.array(data, { shape, dtype: DTYPES[dtype] }),
  );
  const call = (...tracers) => compute(vocabulary(jax), ...tracers);
  const compiled = isEager ? Object.assign(call, { dispose() {} }) : jax.jit(call);
  return {
    evaluate: () => listOutputs(compiled(...arrays.map(borrow))),
    release: () => disposeAll([...arrays, compiled]),
  };
}

export const prepare = withChannelsFirst(({ compute, precompiled, needs }, inputs) => {
  // Its solve fails under `jit`.
  const { evaluate, release } = compile(jax, compute, inputs, { isEager: needs === 'solve' });
  const runAndWait = async () => disposeAll(await jax.blockUntilReady(evaluate()));
  // For a tiny result, a synchronous read (which frees it) is cheaper than a trip to a worker.
  const runAndRead = () => evaluate().forEach((output) => output.dataSync());
  return {
    run: precompiled && globalThis.Worker ? runAndRead : runAndWait,
    read: () => readAll(evaluate()),
    release,
  };
});
