import { compile, fft, grad, info, init, linalg, materialize, tensor } from '../../dist/index.js';
import { disposeAll, listOutputs } from './outputs.mjs';

export const op = {
  add: (a, b) => a.add(b),
  sub: (a, b) => a.sub(b),
  mul: (a, b) => a.mul(b),
  div: (a, b) => a.div(b),
  sqrt: (x) => x.sqrt(),
  tanh: (x) => x.tanh(),
  sum: (x, axis = null) => x.sum(axis),
  rowMean: (x) => x.mean(-1, { keepDims: true }),
  softmax: (x) => x.softmax(),
  matmul: (a, b) => a.matmul(b),
  matvec: (matrix, vector) => matrix.matmul(vector),
  dense(x, weights, bias, { relu }) {
    const linear = x.matmul(weights).add(bias);
    return relu ? linear.relu() : linear;
  },
  transposedCopy: (x) => x.transpose().asContiguous(),
  sort: (x) => x.sort(),
  argsort: (x) => x.argsort(),
  topkWithIndices: (x, k) => x.topkWithIndices(k),
  takeRows: (table, indices) => table.take(indices, 0),
  logSoftmax: (x) => x.logSoftmax(),
  gradients: (loss, values) => grad(loss(...values), values),
  solve: (a, b) => linalg.solve(a, b),
  eigh: (a) => linalg.eigh(a),
  rfft: (x) => fft.rfft(x),
  convolve: (images, kernel) => images.conv2d(kernel, { padding: 'same' }),
};

export async function start(threads) {
  await init({ threads });
  const started = info();
  return {
    threads: started.threads,
    note: started.threads < threads ? started.threadsReason : undefined,
  };
}

export function load({ data, shape, packable }) {
  const plain = tensor(data, { shape });
  if (!packable) return plain;
  const packed = plain.packed();
  plain.dispose();
  return packed;
}

function buildEachTime(compute, tensors) {
  return () => {
    const graph = compute(op, ...tensors);
    return Array.isArray(graph) ? materialize(graph) : graph.materialize();
  };
}

function buildOnce(compute, tensors) {
  const slots = tensors.map((input) => input.toSlot());
  const skeleton = compute(op, ...slots).intoSkeleton(slots);
  return () => skeleton.run(tensors);
}

function throughCompile(compute, tensors) {
  const compiled = compile((...slots) => compute(op, ...slots));
  return () => compiled(...tensors);
}

export function prepare({ compute, precompiled, compiled }, inputs) {
  const tensors = inputs.map(load);
  const build = compiled ? throughCompile : precompiled ? buildOnce : buildEachTime;
  const evaluate = build(compute, tensors);
  return {
    run: () => disposeAll(listOutputs(evaluate())),
    read() {
      const outputs = listOutputs(evaluate());
      // The peers give the parts of complex values as a last axis.
      const copies = outputs.map((output) => ({
        shape: output.dtype === 'c64' ? [...output.shape, 2] : output.shape,
        data: output.data(),
      }));
      disposeAll(outputs);
      return copies;
    },
    release: () => disposeAll(tensors),
  };
}
