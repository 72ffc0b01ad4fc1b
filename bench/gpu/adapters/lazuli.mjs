import { init, initGpu, materializeAsync, stats } from '../../../dist/index.js';
import { load, op } from '../../adapters/lazuli.mjs';
import { disposeAll, listOutputs, readAll } from '../../adapters/outputs.mjs';
import { gpu } from '../dawn.mjs';

export async function start() {
  await init();
  // The runner has already refused a software adapter, unless it was told to allow one.
  // If this finds no device, the first run throws, and gives the reason.
  await initGpu({ gpu, allowSoftware: true });
  return {};
}

export function prepare({ compute }, inputs) {
  const tensors = inputs.map(load);
  // A result is in host memory once this resolves; `data()` would only copy it again.
  const evaluate = () => materializeAsync(listOutputs(compute(op, ...tensors)), { device: 'gpu' });
  return {
    run: async () => disposeAll(await evaluate()),
    async read() {
      const { gpuDispatches } = stats();
      const outputs = await evaluate();
      // Steps that the GPU lacks run on the CPU, which must not pass for a GPU time.
      if (stats().gpuDispatches === gpuDispatches) throw new Error('nothing ran on the GPU');
      return readAll(outputs).finally(() => disposeAll(outputs));
    },
    release: () => disposeAll(tensors),
  };
}
