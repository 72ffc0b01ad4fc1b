import {
  compile,
  grad,
  init,
  initGpu,
  iterate,
  materializeAsync,
  stats,
  tensor,
} from '../../../dist/index.js';
import { crossEntropy } from '../../../dist/nn/index.js';
import { loadOnnx } from '../../../dist/onnx/index.js';
import { op } from '../../adapters/lazuli.mjs';
import { disposeAll, listOutputs, readAll } from '../../adapters/outputs.mjs';
import { LEARNING_RATE } from '../programs.mjs';

let device;

export async function start(_threads, settings) {
  ({ device } = settings);
  await init();
  // The runner has already refused a software adapter, unless it was told to allow one.
  // If this finds no device, the first run throws, and gives the reason.
  if (device === 'gpu')
    await initGpu({ gpu: (await import('../dawn.mjs')).gpu, allowSoftware: true });
  return {};
}

const load = ({ data, shape }) => tensor(data, { shape });

// Each gives its outputs, the one for the host first.
const OWN_CODE = {
  training:
    () =>
    (images, labels, ...weights) => {
      const layer = (x, kernel) => x.conv2d(kernel, { padding: 'same' }).relu().maxPool2d(2);
      const features = layer(layer(images, weights[0]), weights[1]);
      const loss = crossEntropy(features.reshape([images.shape[0], -1]).matmul(weights[2]), labels);
      return [
        loss,
        ...grad(loss, weights).map((slope, at) => weights[at].sub(slope.mul(LEARNING_RATE))),
      ];
    },
  jacobi:
    ({ steps }) =>
    (grid) => {
      const [middle, before, after] = ['1:-1', ':-2', '2:'];
      const relax = (a) => {
        const places = [[middle, middle], [middle, before], [middle, after], [after, middle], [before, middle]]; // prettier-ignore
        const sum = places
          .map((place) => a.slice(...place))
          .reduce((total, term) => total.add(term));
        return a.withSlice([middle, middle], sum.mul(0.2));
      };
      const { state } = iterate(relax, grid, { count: steps });
      const row = grid.shape[0] >> 1;
      return [state.slice([row, row + 1]), state];
    },
};

async function runnerOf(program) {
  if (OWN_CODE[program.name]) return compile(OWN_CODE[program.name](program)).runAsync;
  const model = await loadOnnx(await program.model());
  return async (values, options) => {
    const named = new Map(program.inputs.map(({ name }, at) => [name, values[at]]));
    return Object.values(await model.runAsync(named, options));
  };
}

async function prepareProgram(program, inputs) {
  const run = await runnerOf(program);
  const residents = inputs.map((input) => input.resident && load(input));
  const keep = residents.some(Boolean);
  async function evaluate() {
    const values = inputs.map((input, at) => residents[at] || load(input));
    const outputs = await run(values, { device, keep });
    disposeAll(values.filter((_, at) => !residents[at]));
    if (!keep) return outputs;
    return [await outputs[0].read().finally(() => disposeAll(outputs))];
  }
  return [evaluate, residents.filter(Boolean)];
}

function prepareExpression({ compute }, inputs) {
  const tensors = inputs.map(load);
  return [() => materializeAsync(listOutputs(compute(op, ...tensors)), { device }), tensors];
}

export async function prepare(workload, inputs) {
  // A result is in host memory once `evaluate` resolves; `data()` would only copy it again.
  const [evaluate, held] = await (workload.isProgram ? prepareProgram : prepareExpression)(
    workload,
    inputs,
  );
  return {
    run: async () => disposeAll(await evaluate()),
    async read() {
      const { cpuSteps } = stats();
      const outputs = await evaluate();
      // Steps that the GPU lacks run on the CPU, which must not pass for a GPU time.
      if (device === 'gpu' && stats().cpuSteps > cpuSteps) throw new Error('a step ran on the CPU');
      return readAll(outputs).finally(() => disposeAll(outputs));
    },
    release: () => disposeAll(held),
  };
}

export { withTraffic } from '../traffic.mjs';
