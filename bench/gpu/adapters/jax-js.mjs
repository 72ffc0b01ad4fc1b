import * as jax from '@jax-js/jax';
import { ONNXModel } from '@jax-js/onnx';
import { compile } from '../../adapters/jax-js.mjs';
import { disposeAll, readAll } from '../../adapters/outputs.mjs';
import { exposeAsInBrowser } from '../dawn.mjs';
import { LEARNING_RATE } from '../programs.mjs';

const { jit, lax, nn, numpy: np, valueAndGrad } = jax;

let leavesResultsOnDevice;

export async function start(_threads, settings) {
  leavesResultsOnDevice = settings?.leavesResultsOnDevice;
  exposeAsInBrowser();
  const devices = await jax.init('webgpu');
  if (!devices.includes('webgpu')) throw new Error('the WebGPU backend did not start');
  jax.defaultDevice('webgpu');
  return {};
}

function lossOf([first, second, dense], images, labels) {
  // Its convolutions put the channels first.
  const layer = (x, kernel) =>
    lax.reduceWindow(
      nn.relu(lax.conv(x, kernel.transpose([3, 2, 0, 1]), [1, 1], 'SAME')),
      np.max,
      [2, 2],
      [2, 2],
    );
  const [count] = images.shape;
  const features = layer(layer(images.transpose([0, 3, 1, 2]), first), second).transpose([
    0, 2, 3, 1,
  ]);
  return nn
    .logSoftmax(np.matmul(features.reshape([count, -1]), dense))
    .mul(labels)
    .sum()
    .mul(-1 / count);
}

// Each gives its outputs, the one for the host first.
const OWN_CODE = {
  training: () =>
    jit((images, labels, ...weights) => {
      const [loss, slopes] = valueAndGrad(lossOf)(
        weights.map((each) => each.ref),
        images,
        labels,
      );
      return [loss, ...weights.map((each, at) => each.sub(slopes[at].mul(LEARNING_RATE)))];
    }),
  // It has no assignment, so the border is added back.
  jacobi({ steps }) {
    const shifted = (x, down, across) =>
      x.ref.slice([1 + down, x.shape[0] - 1 + down], [1 + across, x.shape[0] - 1 + across]);
    const relax = jit((x, border) => {
      const terms = [[0, 0], [0, -1], [0, 1], [1, 0], [-1, 0]].map((shift) => shifted(x, ...shift)); // prettier-ignore
      x.dispose();
      return np.pad(terms.reduce((total, term) => total.add(term)).mul(0.2), 1).add(border);
    });
    return (grid) => {
      const [border, row] = [grid.ref.sub(np.pad(shifted(grid, 0, 0), 1)), grid.shape[0] >> 1];
      let x = grid;
      for (let step = 0; step < steps; step++) x = relax(x, border.ref);
      border.dispose();
      return [x.ref.slice([row, row + 1]), x];
    };
  },
};

async function runnerOf(program) {
  if (OWN_CODE[program.name]) return OWN_CODE[program.name](program);
  const model = new ONNXModel(await program.model());
  const named = (values) =>
    Object.fromEntries(program.inputs.map(({ name }, at) => [name, values[at]]));
  return jit((...values) => Object.values(model.run(named(values))));
}

async function prepareProgram(program, inputs) {
  if (program.name === 'decoder') return { lacks: 'has no quantised product' };
  if (leavesResultsOnDevice) return { lacks: 'a program always gives a result' };
  const run = await runnerOf(program);
  // It has no 64-bit integers.
  const load = ({ data, shape, dtype }) =>
    np.array(dtype === 'i64' ? Int32Array.from(data, Number) : data, { shape });
  const residents = inputs.map((input) => input.resident && load(input));
  function read() {
    const [first, ...rest] = run(
      ...inputs.map((input, at) => (residents[at] ? residents[at].ref : load(input))),
    );
    return readAll([first]).finally(() => disposeAll(rest));
  }
  return { run: read, read, release: () => disposeAll(residents.filter(Boolean)) };
}

export function prepare(workload, inputs) {
  if (workload.isProgram) return prepareProgram(workload, inputs);
  const { compute } = workload;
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

export { withTraffic } from '../traffic.mjs';
