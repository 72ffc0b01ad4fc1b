import * as jax from '@jax-js/jax';
import { compile } from '../../adapters/jax-js.mjs';
import { disposeAll, readAll } from '../../adapters/outputs.mjs';
import { exposeAsInBrowser } from '../dawn.mjs';

let leavesResultsOnDevice;

export async function start(_threads, settings) {
  leavesResultsOnDevice = settings?.leavesResultsOnDevice;
  exposeAsInBrowser();
  const devices = await jax.init('webgpu');
  if (!devices.includes('webgpu')) throw new Error('the WebGPU backend did not start');
  jax.defaultDevice('webgpu');
  return {};
}

export function prepare({ compute }, inputs) {
  const { evaluate, release } = compile(jax, compute, inputs);
  // Reading an array also frees it.
  const read = () => readAll(evaluate());
  async function runOnDevice() {
    const outputs = await jax.blockUntilReady(evaluate());
    await jax.getWebGPUDevice().queue.onSubmittedWorkDone();
    disposeAll(outputs);
  }
  return { run: leavesResultsOnDevice ? runOnDevice : read, read, release };
}
