import * as tf from '@tensorflow/tfjs-core';
import { getThreadsCount, setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
// It registers the gradients, which the core package leaves out.
import '@tensorflow/tfjs-layers';
import { reportCores } from './cores.mjs';
import { disposeAll, listOutputs } from './outputs.mjs';
import { op } from './tfjs-vocabulary.mjs';

export async function start(threads) {
  tf.enableProdMode();
  if (globalThis.document) {
    setWasmPaths(new URL('.', import.meta.resolve('@tensorflow/tfjs-backend-wasm')).href);
  }
  // The build without threads is what a page gets when it wants one.
  if (threads === 1) tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  setThreadsCount(threads);
  const isCapped = threads > 1 && navigator.hardwareConcurrency < 2 * threads;
  const note = isCapped
    ? `uses at most half of the cores, so ${reportCores(2 * threads)}`
    : undefined;
  if (!(await tf.setBackend('wasm'))) throw new Error('the wasm backend did not start');
  return { threads: getThreadsCount(), note };
}

// Its FFT has no kernel in the wasm backend.
export const lacks = ['solve', 'eigh', 'rfft'];

export function prepare({ compute }, inputs) {
  if (inputs.some(({ dtype }) => dtype === 'f64')) return { lacks: 'has no f64' };
  const tensors = inputs.map(({ data, shape }) => tf.tensor(data, shape));
  // The wasm backend is synchronous: when this returns, the result is computed.
  const evaluate = () => listOutputs(tf.tidy(() => compute(op, ...tensors)));
  return {
    run: () => disposeAll(evaluate()),
    read() {
      const outputs = evaluate();
      const copies = outputs.map((output) => ({ shape: output.shape, data: output.dataSync() }));
      disposeAll(outputs);
      return copies;
    },
    release: () => disposeAll(tensors),
  };
}
