// What the runner asks of a process that has one library and one model.
import { medianTime, warmUp } from '../timing.mjs';
import { CASES } from './cases.mjs';

const SAMPLED = 4096;

const residentBytes = () => globalThis.process?.memoryUsage.rss();
let bytesBeforeModel;

// Each run takes typed arrays, and reads its first output into one.
const LIBRARIES = {
  async lazuli(source, threads) {
    const [{ init, tensor }, { loadOnnx }] = await Promise.all([
      import('../../dist/index.js'),
      import('../../dist/onnx/index.js'),
    ]);
    await init({ threads });
    bytesBeforeModel = residentBytes();
    const model = await loadOnnx(source);
    const input = ([name, { shape, data }]) => [name, tensor(data, { shape })];
    return (inputs, count = 1) => {
      const outputs = model.run(Object.fromEntries(Object.entries(inputs).map(input)));
      return Object.values(outputs)
        .slice(0, count)
        .map((x) => ({ shape: x.shape, data: x.data() }));
    };
  },
  async onnxruntime(source, threads) {
    const ort = await import('onnxruntime-web');
    ort.env.wasm.numThreads = threads;
    const options = {
      graphOptimizationLevel: 'all',
      enableCpuMemArena: true,
      enableMemPattern: true,
      logSeverityLevel: 3,
    };
    const session = await ort.InferenceSession.create(source, options);
    const input = ([name, { shape, data }]) => [name, new ort.Tensor(data, shape)];
    return async (inputs, count = 1) => {
      const outputs = await session.run(Object.fromEntries(Object.entries(inputs).map(input)));
      return session.outputNames
        .slice(0, count)
        .map((name) => ({ shape: outputs[name].dims, data: outputs[name].data }));
    };
  },
};

let model;
let run;
let timed;

/** The milliseconds from before the library is imported to the first result. */
export async function open({ library, name, source, threads }) {
  model = CASES[name];
  timed = model.inputs(...model.sizes[0]);
  const began = performance.now();
  run = await LIBRARIES[library](source, threads);
  const loadedBytes = residentBytes() - bytesBeforeModel;
  await run(timed);
  return { firstMs: performance.now() - began, loadedBytes };
}

/** Evenly spread elements of every output, at every size. */
export async function samples() {
  const all = [];
  for (const size of model.sizes) all.push(...(await run(model.inputs(...size), Infinity)));
  return all.map(({ shape, data }) => ({
    shape: String(shape),
    values: Array.from(
      { length: Math.min(SAMPLED, data.length) },
      (_, at) => data[Math.floor(at * Math.max(data.length / SAMPLED, 1))],
    ),
  }));
}

export const warm = (budgetMs) => warmUp(() => run(timed), budgetMs);
export const measure = (budgetMs) => medianTime(() => run(timed), budgetMs);

/** The cost of lengths that it has never seen, over that of each again at once. */
export async function stream(steps) {
  const [totals, resident] = [[0, 0], []];
  for (let at = 0; at < 2 * steps; at++) {
    // The longest come first, so that growth is not that of the buffers.
    const inputs = model.inputs(...model.stream(2 * steps - at));
    for (const repeat of [0, 1]) {
      const began = performance.now();
      await run(inputs);
      totals[repeat] += performance.now() - began;
    }
    if ((at + 1) % steps === 0) resident.push(residentBytes());
  }
  return { ratio: totals[0] / totals[1], grownBytes: resident[1] - resident[0] };
}
