import * as ort from 'onnxruntime-web';
import { withChannelsFirst } from './channels-first.mjs';
import { buildModel } from './onnx-model.mjs';
import { disposeAll } from './outputs.mjs';

// Errors only: it warns about each input that has a default, which is deliberate here.
const LOG_ERRORS = 3;

export function start(threads) {
  ort.env.wasm.numThreads = threads;
  return { threads };
}

export const lacks = ['gradients', 'solve', 'eigh'];

export const prepare = withChannelsFirst(async ({ compute }, inputs) => {
  const model = await ort.InferenceSession.create(buildModel(compute, inputs), {
    executionProviders: ['wasm'],
    graphOptimizationLevel: 'all',
    enableCpuMemArena: true,
    enableMemPattern: true,
    logSeverityLevel: LOG_ERRORS,
  });
  // Its API always copies outputs out of the wasm heap, so that copy is timed.
  const evaluate = async () => {
    const outputs = await model.run({});
    return model.outputNames.map((name) => outputs[name]);
  };
  return {
    run: async () => disposeAll(await evaluate()),
    read: async () => (await evaluate()).map(({ dims, data }) => ({ shape: dims, data })),
    release: () => model.release(),
  };
});
