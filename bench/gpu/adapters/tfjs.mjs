import * as tf from '@tensorflow/tfjs-core';
import { disposeAll, listOutputs, readAll } from '../../adapters/outputs.mjs';
import { op } from '../../adapters/tfjs-vocabulary.mjs';
import { exposeAsInBrowser } from '../dawn.mjs';

let leavesResultsOnDevice;

export async function start(_threads, settings) {
  leavesResultsOnDevice = settings?.leavesResultsOnDevice;
  tf.enableProdMode();
  exposeAsInBrowser();
  // The backend registers itself only if it finds `navigator.gpu` as it is imported.
  await import('@tensorflow/tfjs-backend-webgpu');
  if (!(await tf.setBackend('webgpu'))) throw new Error('the WebGPU backend did not start');
  return {};
}

// The backend holds commands back until a read, or until it has a batch of them.
function finishQueue() {
  const backend = tf.backend();
  backend.ensureCommandEncoderReady();
  backend.endComputePassEncoder();
  backend.submitQueue();
  return backend.queue.onSubmittedWorkDone();
}

export function prepare({ compute, isProgram }, inputs) {
  if (isProgram) return { lacks: 'is timed on single expressions' };
  const tensors = inputs.map(({ data, shape }) => tf.tensor(data, shape));
  function evaluateThen(finish) {
    const outputs = listOutputs(tf.tidy(() => compute(op, ...tensors)));
    return finish(outputs).finally(() => disposeAll(outputs));
  }
  return {
    run: () => evaluateThen(leavesResultsOnDevice ? finishQueue : readAll),
    read: () => evaluateThen(readAll),
    release: () => disposeAll(tensors),
  };
}

export { withTraffic } from '../traffic.mjs';
