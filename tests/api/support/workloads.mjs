// Inexact work of every family, large enough to be shared between threads.
import { createHash } from 'node:crypto';
import { arange, concat, scope } from 'lazuli';
import { Random } from './random.mjs';

const ROWS = {
  updateWindowDims: [1],
  insertedWindowDims: [0],
  scatterDimsToOperandDims: [0],
  indexVectorDim: 1,
};

export function workloads(random, dtype) {
  const x = random.uniform(dtype, [701, 613]);
  const flat = x.reshape([-1]);
  const rows = random.whole('i32', [701], 0, 9);
  return {
    chain: x.mul(x).add(x.slice(0)).tanh().div(3),
    transposed: x.transpose().add(1),
    total: x.sum(),
    rowSums: x.sum(1),
    columnSums: x.sum(0),
    narrowSums: x.slice(null, ':612').reshape([-1, 3]).sum(0),
    variance: x.variance(0),
    product: x.div(100).add(1).prod(),
    softmax: x.softmax(),
    longSoftmax: flat.softmax(),
    argmax: flat.mul(4).round().argmax(),
    matmul: x.slice(':150').matmul(x.transpose()).relu(),
    deepMatmul: flat
      .slice(':420000')
      .reshape([6, -1])
      .matmul(flat.slice(':420000').reshape([-1, 6])),
    matrixVector: x.matmul(x.slice(0)),
    vectorMatrix: x.slice(null, 0).matmul(x),
    dot: flat.matmul(flat),
    longScan: flat.cumsum(),
    columnScan: x.cumsum(0),
    argsort: flat.mul(100).round().argsort(),
    topk: flat.argtopk(50),
    take: x.take(rows),
    scatter: x.scatter(rows, x, ROWS, { combine: 'add' }),
    nearest: x.slice(':150').matmul(x.transpose()).mul(4).round().argmax(1),
    search: x.slice(':150').matmul(x.transpose()).mul(4).round().topkWithIndices(4)[0],
    assignment: x.withAt([rows, '1:'], x.slice(null, ':-1'), { combine: 'mul' }),
    narrowed: x.add(arange(613, { dtype })).matmul(x.transpose()).softmax().slice([100, 400]),
    concat: concat([x, x.flip(1)], 1),
  };
}

/** A hash of each result's bytes. */
export function workloadDigests() {
  const digests = {};
  for (const dtype of ['f32', 'f64']) {
    scope(() => {
      for (const [name, value] of Object.entries(workloads(new Random(1), dtype))) {
        digests[`${name} ${dtype}`] = createHash('sha1').update(value.bytes()).digest('hex');
      }
    });
  }
  return digests;
}
