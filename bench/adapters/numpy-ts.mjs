import * as np from 'numpy-ts';
import { disposeAll, listOutputs } from './outputs.mjs';

const DTYPES = { f32: 'float32', f64: 'float64', i32: 'int32' };
// Past its default heap of 256 MiB it falls back to slower JavaScript arrays.
const HEAP_BYTES = 2 ** 30;

// It has no `tidy`, so every array is recorded, to be freed as its docs advise for tight loops.
let temporaries = [];

function keep(value) {
  if (typeof value !== 'number') temporaries.push(value);
  return value;
}

function freeTemporaries() {
  disposeAll(temporaries);
  temporaries = [];
}

// Its wasm kernels need equal shapes. Expanding the smaller operand first is many times faster than
// its own broadcasting, which runs in JavaScript.
function binary(call) {
  return (a, b) => {
    const needsExpanding = typeof b !== 'number' && b.size < a.size;
    return keep(call(a, needsExpanding ? keep(keep(np.broadcast_to(b, a.shape)).copy()) : b));
  };
}

const op = {
  add: binary(np.add),
  sub: binary(np.subtract),
  mul: binary(np.multiply),
  div: binary(np.divide),
  sqrt: (x) => keep(np.sqrt(x)),
  tanh: (x) => keep(np.tanh(x)),
  sum: (x, axis) => keep(np.sum(x, axis)),
  rowMean: (x) => keep(np.mean(x, -1, true)),
  softmax(x) {
    const powers = keep(np.exp(op.sub(x, keep(np.max(x, -1, true)))));
    return op.div(powers, keep(np.sum(powers, -1, true)));
  },
  matmul: (a, b) => keep(np.matmul(a, b)),
  matvec: (matrix, vector) => keep(np.matvec(matrix, vector)),
  dense(x, weights, bias, { relu }) {
    const linear = op.add(op.matmul(x, weights), bias);
    return relu ? keep(np.maximum(linear, 0)) : linear;
  },
  transposedCopy: (x) => keep(np.ascontiguousarray(keep(np.transpose(x)))),
  sort: (x) => keep(np.sort(x)),
  argsort: (x) => keep(np.argsort(x)),
  // NumPy's idiom: partition, then order only the winners.
  topkWithIndices(x, k) {
    const tail = keep(keep(np.argpartition(x, x.size - k)).slice(`${x.size - k}:`));
    // Its `take` ignores the offset of a view.
    const winners = keep(tail.copy());
    const order = op.argsort(keep(np.negative(op.takeRows(x, winners))));
    const indices = op.takeRows(winners, order);
    return [op.takeRows(x, indices), indices];
  },
  takeRows: (table, indices) => keep(np.take(table, indices, 0)),
  solve: (a, b) => keep(np.linalg.solve(a, b)),
  eigh(a) {
    const { w, v } = np.linalg.eigh(a);
    return [keep(w), keep(v)];
  },
  rfft: (x) => keep(np.fft.rfft(x)),
};

export const lacks = ['gradients', 'convolve'];

export function start() {
  np.configureWasm({ maxMemory: HEAP_BYTES });
  return { threads: 1 };
}

function load({ data, shape, dtype }) {
  // np.array would pass millions of elements through a plain array.
  const array = np.empty(shape, DTYPES[dtype]);
  array.data.set(data);
  return array;
}

function copyOut(output) {
  if (typeof output === 'number') return { shape: [], data: Float64Array.of(output) };
  const shape = output.dtype.startsWith('complex') ? [...output.shape, 2] : output.shape;
  return { shape, data: keep(np.ravel(output)).data.slice() };
}

export function prepare({ compute }, inputs) {
  const arrays = inputs.map(load);
  return {
    run() {
      compute(op, ...arrays);
      freeTemporaries();
    },
    read() {
      const copies = listOutputs(compute(op, ...arrays)).map(copyOut);
      freeTemporaries();
      return copies;
    },
    release: () => disposeAll(arrays),
  };
}
