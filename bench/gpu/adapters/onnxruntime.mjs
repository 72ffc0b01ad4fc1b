import { readFile } from 'node:fs/promises';
import { disposeAll } from '../../adapters/outputs.mjs';
import { exposeAsInBrowser } from '../dawn.mjs';

const LOG_ERRORS = 3;
const [COPY_SRC, COPY_DST, STORAGE] = [4, 8, 128];

let ort;

export async function start() {
  exposeAsInBrowser();
  ort = await import('onnxruntime-web/webgpu');
  // This build expects to fetch its engine.
  const engine = 'onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm';
  ort.env.wasm.wasmBinary = await readFile(new URL(import.meta.resolve(engine)));
  ort.env.wasm.numThreads = 1;
  return {};
}

function onDevice(device, { data, shape }) {
  const buffer = device.createBuffer({
    size: data.byteLength,
    usage: COPY_SRC | COPY_DST | STORAGE,
  });
  device.queue.writeBuffer(buffer, 0, data);
  return ort.Tensor.fromGpuBuffer(buffer, {
    dataType: 'float32',
    dims: shape,
    dispose: () => buffer.destroy(),
  });
}

export async function prepare({ isProgram, model }, inputs) {
  if (!model) return { lacks: isProgram ? 'has no gradients' : 'is timed on whole programs' };
  const session = await ort.InferenceSession.create(await model(), {
    executionProviders: ['webgpu'],
    graphOptimizationLevel: 'all',
    preferredOutputLocation: 'gpu-buffer',
    logSeverityLevel: LOG_ERRORS,
  });
  const device = await ort.env.webgpu.device;
  const residents = inputs.map((input) => input.resident && onDevice(device, input));
  async function read() {
    const feeds = inputs.map(({ name, data, shape }, at) => [
      name,
      residents[at] || new ort.Tensor(data, shape),
    ]);
    const outputs = await session.run(Object.fromEntries(feeds));
    const first = outputs[session.outputNames[0]];
    const results = [{ shape: first.dims, data: await first.getData() }];
    disposeAll(Object.values(outputs));
    return results;
  }
  return {
    run: read,
    read,
    release: () => (disposeAll(residents.filter(Boolean)), session.release()),
  };
}

export { withTraffic } from '../traffic.mjs';
