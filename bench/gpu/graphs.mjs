// Models with the layers of well-known ones and seeded weights, which take as long as trained ones
// and need no download.

import { seededRandom } from '../inputs.mjs';
import {
  addInitializer,
  addIntegers,
  addNode,
  describe,
  emptyGraph,
  modelOf,
} from '../onnx-writer.mjs';

const countOf = (shape) => shape.reduce((count, size) => count * size, 1);

function startGraph() {
  const [graph, random] = [emptyGraph(), seededRandom(1)];
  const filled = (data, dtype, shape, element) => {
    for (let at = 0; at < data.length; at++) data[at] = element(at);
    return addInitializer(graph, { data, dtype, shape });
  };
  const floats = (shape, element) =>
    filled(new Float32Array(countOf(shape)), 'f32', shape, element);
  return {
    graph,
    floats,
    weights: (shape, reach, centre = 0) => floats(shape, () => centre + reach * (2 * random() - 1)),
    bytes: (shape) => filled(new Uint8Array(countOf(shape)), 'u8', shape, () => 256 * random()),
    node: (...description) => addNode(graph, ...description)[0],
    finish: (inputs, outputs) =>
      modelOf({ ...graph, input: inputs.map(describe), output: outputs.map(describe) }),
  };
}

/** As exporters write it, with each batch normalisation folded into its convolution. */
export function resnet18(side) {
  const { graph, weights, node, finish } = startGraph();
  const convolve = (x, from, to, taps, stride) => {
    const kernel = weights([to, from, taps, taps], Math.sqrt(3 / from) / taps);
    const how = {
      kernel_shape: [taps, taps],
      strides: [stride, stride],
      pads: Array(4).fill(taps >> 1),
    };
    return node('Conv', [x, kernel, weights([to], 0.1)], how);
  };
  const pixels = { name: 'pixels', dtype: 'f32', shape: [1, 3, side, side] };
  let x = node('Relu', [convolve(pixels, 3, 64, 7, 2)]);
  x = node('MaxPool', [x], { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] });
  [64, 64, 128, 128, 256, 256, 512, 512].forEach((width, block, widths) => {
    const from = widths[block - 1] ?? width;
    const stride = width / from;
    const y = convolve(node('Relu', [convolve(x, from, width, 3, stride)]), width, width, 3, 1);
    x = node('Relu', [node('Add', [y, stride === 1 ? x : convolve(x, from, width, 1, stride)])]);
  });
  x = node('ReduceMean', [x, addIntegers(graph, 2, 3)], { keepdims: 0 });
  return finish(
    [pixels],
    [node('Gemm', [x, weights([1000, 512], 0.05), weights([1000], 0.1)], { transB: 1 })],
  );
}

export const DECODER = { hidden: 576, dense: 1536, heads: 9, shared: 3, width: 64, past: 127 };

/** SmolLM2-135M at 4 bits, from a token's embedding to the logits, as onnxruntime's model builder writes it. */
export function decoder(layers, words) {
  const { hidden, dense, heads, shared, width, past } = DECODER;
  const { graph, floats, weights, bytes, node, finish } = startGraph();
  const product = (x, K, N) => {
    const scales = weights([(N * K) / 32], 0.2 / Math.sqrt(K));
    return node('com.microsoft.MatMulNBits', [x, bytes([N, K / 32, 16]), scales], {
      K,
      N,
      bits: 4,
      block_size: 32,
    });
  };
  const norm = (x) =>
    node('SimplifiedLayerNormalization', [x, weights([hidden], 0.1, 1)], { axis: -1 });
  const turns = [Math.cos, Math.sin].map((of) =>
    floats([past + 1, width / 2], (at) =>
      of(Math.floor(at / (width / 2)) * 1e5 ** (-(at % (width / 2)) / (width / 2))),
    ),
  );
  const lengths = [[past, [1]], [past + 1, []]].map(([length, shape]) => addInitializer(graph, { data: Int32Array.of(length), dtype: 'i32', shape })); // prettier-ignore
  const [inputs, presents] = [[{ name: 'embedding', dtype: 'f32', shape: [1, 1, hidden] }], []];
  let [x] = inputs;
  for (let layer = 0; layer < layers; layer++) {
    const caches = ['key', 'value'].map((kind) => ({
      name: `past_${kind}${layer}`,
      dtype: 'f32',
      shape: [1, shared, past, width],
    }));
    const normal = norm(x);
    const qkv = [heads, shared, shared].map((count) => product(normal, hidden, count * width));
    const [seen, ...grown] = addNode(
      graph,
      'com.microsoft.GroupQueryAttention',
      [...qkv, ...caches, ...lengths, ...turns],
      { num_heads: heads, kv_num_heads: shared, do_rotary: 1 },
      ['f32', 'f32', 'f32'],
    );
    inputs.push(...caches);
    presents.push(...grown);
    x = node('Add', [x, product(seen, hidden, hidden)]);
    const wide = norm(x);
    const [gate, up] = [0, 1].map(() => product(wide, hidden, dense));
    const active = node('Mul', [node('Mul', [gate, node('Sigmoid', [gate])]), up]);
    x = node('Add', [x, product(active, dense, hidden)]);
  }
  return finish(inputs, [product(norm(x), hidden, words), ...presents]);
}

/** Its outputs are the middle row, and the grid. ONNX has no assignment, so the border is added back. */
export function jacobi(side, steps) {
  const { graph, floats, node, finish } = startGraph();
  const cut = (x, starts, ends) =>
    node('Slice', [x, addIntegers(graph, ...starts), addIntegers(graph, ...ends)]);
  const grid = { name: 'grid', dtype: 'f32', shape: [side, side] };
  const padded = (x) => node('Pad', [x, addIntegers(graph, 1, 1, 1, 1)]);
  const shifted = (x, down, across) =>
    cut(x, [1 + down, 1 + across], [side - 1 + down, side - 1 + across]);
  const border = node('Sub', [grid, padded(shifted(grid, 0, 0))]);
  const fifth = floats([], () => 0.2);
  let x = grid;
  for (let step = 0; step < steps; step++) {
    const terms = [[0, 0], [0, -1], [0, 1], [1, 0], [-1, 0]].map((shift) => shifted(x, ...shift)); // prettier-ignore
    const sum = terms.reduce((total, term) => node('Add', [total, term]));
    x = node('Add', [padded(node('Mul', [sum, fifth])), border]);
  }
  return finish([grid], [cut(x, [side >> 1, 0], [(side >> 1) + 1, side]), x]);
}
