// Each workload is written once, against a small vocabulary (`op`) that every adapter implements in
// its library's best way, so that no library can be given easier mathematics than another.
//
// An input is `{ shape, dtype?, fill?, constant?, packable? }` (see inputs.mjs). A constant one is
// part of the model rather than data; a packable one is also the right operand of a product.
// `tolerance` is the relative error allowed between libraries.

import { listJobs } from './jobs.mjs';

const EXACT = 0;
const F32_ROUNDING = 1e-4;
const F64_ROUNDING = 1e-12;
// Some peers add millions of f32 values in order, which loses more than one product does.
const F32_LONG_SUM = 2e-3;

function arithmeticChain(op, a, b) {
  return op.add(op.mul(op.sub(op.mul(op.add(op.mul(a, b), a), 0.5), b), a), 1);
}

function gelu(op, x) {
  const cube = op.mul(op.mul(x, x), x);
  const inner = op.mul(op.add(op.mul(cube, 0.044715), x), Math.sqrt(2 / Math.PI));
  return op.mul(op.mul(op.add(op.tanh(inner), 1), x), 0.5);
}

function layerNorm(op, x, gain, bias) {
  const centred = op.sub(x, op.rowMean(x));
  const deviation = op.sqrt(op.add(op.rowMean(op.mul(centred, centred)), 1e-5));
  return op.add(op.mul(op.div(centred, deviation), gain), bias);
}

function perceptron(op, x, hiddenWeights, hiddenBias, outputWeights, outputBias) {
  const hidden = op.dense(x, hiddenWeights, hiddenBias, { relu: true });
  return op.softmax(op.dense(hidden, outputWeights, outputBias, { relu: false }));
}

export function product(name, shape, dtype = 'f32') {
  const batches = shape.length > 2 ? `${shape[0]} batches of ` : '';
  return {
    name,
    title: `matmul ${dtype} ${batches}${shape.at(-1)}²`,
    inputs: [
      { shape, dtype },
      { shape, dtype },
    ],
    compute: (op, a, b) => op.matmul(a, b),
    flops: 2 * shape.reduce((count, size) => count * size) * shape.at(-1),
    tolerance: dtype === 'f64' ? F64_ROUNDING : F32_ROUNDING,
  };
}

export function total(name, title, length) {
  const inputs = [{ shape: [length] }];
  return { name, title, inputs, compute: (op, x) => op.sum(x), tolerance: F32_LONG_SUM };
}

export function search(documents, features) {
  return {
    name: 'search',
    title: `search ${documents} × ${features}, top 10`,
    inputs: [{ shape: [documents, features], constant: true }, { shape: [features] }],
    compute: (op, rows, query) => op.topkWithIndices(op.matvec(rows, query), 10),
    tolerance: F32_ROUNDING,
  };
}

function layer(inputs, outputs) {
  // This scale keeps the logits small, so that softmax is not all zeros and ones.
  const scale = Math.sqrt(6 / inputs);
  return [
    { shape: [inputs, outputs], scale, constant: true, packable: true },
    { shape: [outputs], constant: true },
  ];
}

/** The workloads; with `odd`, every size is three less, so none is a multiple of a vector or tile. */
export function listWorkloads({ odd }) {
  const size = (listed) => (odd ? listed - 3 : listed);
  const square = (side) => [size(side), size(side)];
  const long = { shape: [size(2 ** 22)] };
  const short = { shape: [size(16)] };
  const keys = { shape: [size(2 ** 20)], fill: 'distinct' };
  const matrix = { shape: square(2048) };
  const features = { shape: [size(1024)], constant: true };
  const table = { shape: [size(50_000), size(128)], constant: true };

  const workloads = [
    { ...product('matmul-1024', square(1024)), comparedWithPeak: true, comparedWith: 'tfjs' },
    product('matmul-256', square(256)),
    product('matmul-batched', [size(256), ...square(64)]),
    product('matmul-f64', square(512), 'f64'),
    {
      name: 'chain',
      title: 'six-operation chain, 4M',
      inputs: [long, long],
      compute: arithmeticChain,
    },
    {
      name: 'gelu',
      title: 'GELU written out, 4M',
      inputs: [long],
      compute: gelu,
      comparedWith: 'tfjs',
    },
    total('sum-all', 'sum 4M', size(2 ** 22)),
    {
      name: 'sum-axis0',
      title: `sum on axis 0 of ${size(2048)}²`,
      inputs: [matrix],
      compute: (op, x) => op.sum(x, 0),
    },
    {
      name: 'softmax',
      title: `softmax ${size(2048)}²`,
      inputs: [matrix],
      compute: (op, x) => op.softmax(x),
    },
    {
      name: 'layer-norm',
      title: `layer norm written out, ${size(4096)} × ${size(1024)}`,
      inputs: [{ shape: [size(4096), size(1024)] }, features, features],
      compute: layerNorm,
    },
    {
      name: 'transpose',
      title: `transposed copy ${size(2048)}²`,
      inputs: [matrix],
      compute: (op, x) => op.transposedCopy(x),
      tolerance: EXACT,
    },
    {
      name: 'sort',
      title: 'sort 1M',
      inputs: [keys],
      compute: (op, x) => op.sort(x),
      tolerance: EXACT,
    },
    {
      name: 'argsort',
      title: 'argsort 1M',
      inputs: [keys],
      compute: (op, x) => op.argsort(x),
      tolerance: EXACT,
    },
    {
      name: 'topk',
      title: 'top 100 of 1M',
      inputs: [keys],
      compute: (op, x) => op.topkWithIndices(x, 100),
      tolerance: EXACT,
    },
    {
      name: 'take',
      title: `take ${size(32_768)} rows of ${table.shape.join(' × ')}`,
      inputs: [
        table,
        { shape: [size(32_768)], dtype: 'i32', fill: 'indices', below: table.shape[0] },
      ],
      compute: (op, rows, indices) => op.takeRows(rows, indices),
      tolerance: EXACT,
    },
    search(size(100_000), size(384)),
    {
      name: 'mlp',
      title: `MLP ${size(784)}-${size(512)}-10, batch ${size(256)}`,
      inputs: [
        { shape: [size(256), size(784)] },
        ...layer(size(784), size(512)),
        ...layer(size(512), 10),
      ],
      compute: perceptron,
    },
    {
      name: 'tiny-chain',
      title: `precompiled chain, ${size(16)} elements`,
      inputs: [short, short],
      compute: arithmeticChain,
      precompiled: true,
    },
    ...listJobs(size),
  ];
  return workloads.map((workload) => ({ tolerance: F32_ROUNDING, ...workload }));
}
