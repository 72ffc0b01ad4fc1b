// Small graphs beside onnxruntime: what the node tests leave out.
import { arange, init, rng, stats, tensor } from 'lazuli';
import { loadOnnx } from 'lazuli/onnx';
import { difference } from './node-cases.mjs';
import { peerOf } from './peer.mjs';
import { float, graph, modelBytes, node } from './writing.mjs';

await init();
const random = rng(5);
const f32 = (...shape) => random.normal(shape, { std: 0.5, dtype: 'f32' }).materialize();
const whole = (dtype, low, high, ...shape) =>
  random.integers(shape, { low, high, dtype }).materialize();
const u8 = (...shape) => whole('u8', 0, 256, ...shape);
const i8 = (...shape) => whole('i8', -64, 64, ...shape);
const scales = (...shape) =>
  random.uniform(shape, { low: 0.01, high: 0.02, dtype: 'f32' }).materialize();
const of = (dtype) => (values) => tensor(values, { dtype });
const [i32, i64, number] = ['i32', 'i64', 'f32'].map(of);
const ms = (text, attributes) => node(text.replace('= ', '= com.microsoft.'), attributes);

/** Every size is declared to vary, and each set of inputs in `runs` must agree. Gives the model. */
async function expectAgreement({ runs, outputs = { y: 'f32' }, atol = 2e-5, ...parts }) {
  const declared = ([name, x]) => [
    name,
    `${x.dtype}[${x.shape.map((_, axis) => name + axis).join(', ')}]`,
  ];
  const bytes = modelBytes({
    ...parts,
    outputs,
    inputs: Object.fromEntries(Object.entries(runs[0]).map(declared)),
  });
  const [model, peer] = [await loadOnnx(bytes), await peerOf(bytes)];
  for (const inputs of runs) {
    const expected = await peer(inputs);
    for (const actual of [model.run(inputs), model.apply(inputs)]) {
      for (const name of Object.keys(outputs))
        expect([name, difference(actual[name], expected[name], { atol, rtol: 1e-4 })]).toEqual([
          name,
          undefined,
        ]);
    }
  }
  for (const [name, weight] of Object.entries(parts.weights ?? {}))
    if (weight.dtype)
      expect(difference(model.weights.get(name), weight, { atol: 0, rtol: 0 })).toBeUndefined();
  return model;
}

const images = (channels, ...sizes) =>
  sizes.map((size) => ({ x: f32(2, channels, ...[size].flat()) }));
const tokens = (width, ...counts) => counts.map((count) => ({ x: f32(2, count, width) }));
const RESULTS = { y: 'f32', k: 'f32', v: 'f32' };

const CASES = {
  'slices that clamp, at sizes on both sides of each bound': {
    weights: {
      from: i64([2, -2]),
      to: i64([5, -(2n ** 63n)]),
      axes: i64([1, 2]),
      steps: i64([2, -3]),
    },
    nodes: ['y = Slice(x, from, to, axes, steps)'],
    runs: [
      [9, 8],
      [3, 4],
      [2, 7],
      [1, 2],
      [5, 3],
      [0, 6],
      [9, 8],
    ].map((sizes) => ({ x: f32(2, ...sizes) })),
  },
  'a branch on a size': {
    weights: { one: i64(1), four: i64(4) },
    nodes: [
      's = Shape(x)',
      'n = Gather(s, one)',
      'long = Greater(n, four)',
      node('y = If(long)', {
        then_branch: graph({ nodes: ['a = Exp(x)'], outputs: { a: 'f32' } }),
        else_branch: graph({ nodes: ['b = Neg(x)'], outputs: { b: 'f32' } }),
      }),
    ],
    runs: tokens(3, 7, 4, 5, 2),
  },
  'a mask as long as the past and the new tokens together': {
    nodes: [node('all = Concat(past, x)', { axis: 0 }), 'y = Mul(all, mask)'],
    runs: [
      [5, 3],
      [9, 1],
      [0, 4],
      [2, 2],
      [10, 1],
    ].map(([a, b]) => ({ past: f32(a), x: f32(b), mask: f32(a + b) })),
  },
  'sizes that depend on data': {
    nodes: [
      'e = Exp(x)',
      'r = Relu(x)',
      'at = NonZero(r)',
      't = Transpose(at)',
      'y = GatherND(e, t)',
    ],
    runs: tokens(3, 5, 6, 0),
  },
  'a loop that its data ends': {
    weights: { limit: number(50), yes: tensor(true) },
    nodes: [
      node('y, all = Loop(, yes, x)', {
        body: graph({
          inputs: { i: 'i64[]', going: 'bool[]', a: 'f32[n]' },
          nodes: [
            'b = Add(a, a)',
            node('top = ReduceL1(b)', { keepdims: 0 }),
            'on = Less(top, limit)',
          ],
          outputs: { on: 'bool[]', b: 'f32', top: 'f32' },
        }),
      }),
    ],
    outputs: { y: 'f32', all: 'f32' },
    runs: [{ x: f32(3) }, { x: f32(40) }],
  },
  'a function with a default and a reference to it': {
    functions: [
      {
        name: 'Twice',
        input: ['a'],
        output: ['c'],
        attributeProto: [{ name: 'slope', ...float(0.5) }],
        node: [
          node('b = LeakyRelu(a)', { alpha: { type: 1, refAttrName: 'slope' } }),
          node('c = Add(b, a)'),
        ],
      },
    ],
    nodes: ['h = local.Twice(x)', node('y = local.Twice(h)', { slope: 0.25 })],
    runs: tokens(3, 5),
  },
  'a convolutional block': {
    weights: {
      w: f32(20, 6, 3, 3),
      b: f32(20),
      d: f32(20, 1, 3, 3),
      s: f32(20),
      m: f32(20),
      v: scales(20),
      slope: f32(20, 1, 1),
      by: number([1, 1, 2, 1.5]),
      pads: i64([0, 0, 1, 0, 0, 1, -1, 2]),
    },
    nodes: [
      node('c = Conv(x, w, b)', { auto_pad: 'SAME_LOWER', strides: [2, 1] }),
      'n = BatchNormalization(c, s, b, m, v)',
      'p = PRelu(n, slope)',
      node('e = Conv(p, d)', { group: 20, pads: [1, 1, 1, 1] }),
      node('j = Concat(e, p)', { axis: 1 }),
      node('u = Resize(j, , by)', { mode: 'linear' }),
      'q = Pad(u, pads)',
      node('y = AveragePool(q)', {
        kernel_shape: [3, 2],
        strides: [2, 2],
        pads: [1, 0, 1, 0],
        ceil_mode: 1,
      }),
    ],
    atol: 2e-4,
    runs: images(6, [9, 8], [12, 12], [7, 10]),
  },
  'convolutions of one dimension': {
    weights: { w: f32(33, 16, 3), t: f32(33, 4, 8) },
    nodes: [
      node('c = Conv(x, w)', { dilations: [2], pads: [2, 1] }),
      node('y = ConvTranspose(c, t)', { strides: [4], pads: [2, 2], group: 3 }),
    ],
    runs: images(16, 9, 30),
  },
  'softmax and upsampling in opset 9': {
    opset: 9,
    weights: { by: number([1, 1, 2, 3]) },
    nodes: [
      node('u = Upsample(x, by)', { mode: 'linear' }),
      'n = Upsample(u, by)',
      node('y = Softmax(n)', { axis: 2 }),
    ],
    runs: images(2, [3, 4]),
  },
  'attention written out': {
    weights: { root: number(3), least: number(-3.4028234e38) },
    nodes: [
      node('t = Transpose(k)', { perm: [0, 2, 1] }),
      's = MatMul(x, t)',
      'd = Div(s, root)',
      'm = Where(mask, d, least)',
      'b = Add(bias, m)',
      'p = Softmax(b)',
      'y = MatMul(p, k)',
    ],
    outputs: { y: 'f32', p: 'f32' },
    runs: [
      [4, 6],
      [1, 9],
    ].map(([a, b]) => ({
      x: f32(2, a, 8),
      k: f32(2, b, 8),
      mask: f32(a, b).greater(a > 1 ? 0 : 9),
      bias: f32(2, 1, b),
    })),
  },
  ...Object.fromEntries(
    [
      ['LSTM', 4],
      ['GRU', 3],
      ['RNN', 1],
    ].map(([name, gates]) => [
      `${name} in both directions, with lengths`,
      {
        weights: { w: f32(2, 5 * gates, 3), r: f32(2, 5 * gates, 5), b: f32(2, 10 * gates) },
        nodes: [
          node(`y, h = ${name}(x, w, r, b, lengths, first)`, {
            direction: 'bidirectional',
            hidden_size: 5,
            ...(name === 'GRU' && { linear_before_reset: 1 }),
          }),
        ],
        outputs: { y: 'f32', h: 'f32' },
        runs: [6, 9].map((steps) => ({
          x: f32(steps, 2, 3),
          lengths: i32([steps, 3]),
          first: f32(2, 2, 5),
        })),
      },
    ]),
  ),
  'dequantised weights': {
    weights: {
      w: i8(40, 33),
      s: scales(33),
      b: u8(35, 33),
      t: scales(),
      z: u8(),
      c: i8(35, 9),
      u: scales(5, 9),
    },
    nodes: [
      'd = DequantizeLinear(w, s)',
      'h = MatMul(x, d)',
      'e = DequantizeLinear(b, t, z)',
      node('g = Gemm(h, e)', { transB: 1 }),
      node('f = DequantizeLinear(c, u)', { axis: 0, block_size: 8 }),
      'y = MatMul(g, f)',
    ],
    atol: 0.01,
    runs: [{ x: f32(5, 40) }, { x: f32(1, 40) }],
  },
  'weights of 4 bits': {
    weights: {
      w: { dataType: 22, dims: [3n, 3n], rawData: Uint8Array.of(0x8f, 0x17, 0x92, 0xe0, 0x05) },
      s: scales(3),
    },
    nodes: ['d = DequantizeLinear(w, s)', 'y = MatMul(x, d)'],
    runs: tokens(3, 4),
  },
  'integer products': {
    weights: { w: u8(41, 35), z: u8(35), s: scales(35), b: f32(35) },
    nodes: [
      'q, scale, zero = DynamicQuantizeLinear(x)',
      'y = MatMulInteger(q, w, zero, z)',
      ms('a = DynamicQuantizeMatMul(x, w, s, z, b)'),
      ms('c = MatMulIntegerToFloat(q, w, scale, s, zero, z, b)'),
    ],
    outputs: { y: 'i32', a: 'f32', c: 'f32' },
    runs: tokens(41, 5, 1),
  },
  'operators on codes': {
    weights: {
      w: u8(8, 3, 3, 3),
      s: scales(),
      each: scales(8),
      z: of('u8')(120),
      b: whole('i32', -999, 999, 8),
      big: number(0.1),
      g: u8(8, 8),
    },
    nodes: [
      node('c = QLinearConv(x, s, z, w, each, z, big, z, b)', { pads: [1, 1, 1, 1] }),
      ms('a = QLinearAdd(c, big, z, c, s, z, big, z)'),
      ms('p = QLinearGlobalAveragePool(a, big, z, s, z)'),
      'f = Flatten(p)',
      ms('y = QGemm(f, s, z, g, s, z, b)', { transB: 1 }),
    ],
    outputs: { c: 'u8', p: 'u8', y: 'f32' },
    runs: [{ x: u8(2, 3, 5, 4) }],
  },
  ...Object.fromEntries(
    [
      [4, ''],
      [4, 'z'],
      [4, 'real'],
      [8, 'z'],
    ].map(([bits, zeros]) => [
      `MatMulNBits of ${bits} bits, with zeros '${zeros}'`,
      {
        weights: {
          w: u8(13, 3, 2 * bits),
          s: scales(39),
          b: f32(13),
          ...(zeros && { [zeros]: zeros === 'z' ? u8(13, bits === 4 ? 2 : 3) : f32(13, 3) }),
        },
        nodes: [
          ms(`y = MatMulNBits(x, w, s, ${zeros}, , b)`, { K: 40, N: 13, bits, block_size: 16 }),
        ],
        atol: 5e-4,
        runs: [{ x: f32(1, 1, 40) }, ...tokens(40, 3)],
      },
    ]),
  ),
  'fused normalisations and activations': {
    weights: { words: f32(9, 8), places: f32(7, 8), kinds: f32(2, 8), g: f32(8), b: f32(8) },
    nodes: [
      ms('e, lengths = EmbedLayerNormalization(ids, types, words, places, kinds, g, b, mask)'),
      ms('a = BiasGelu(e, b)'),
      ms('c, , , sum = SkipLayerNormalization(a, e, g, b, b)'),
      ms('d = FastGelu(c, b)'),
      ms('f = SkipSimplifiedLayerNormalization(d, sum, g)'),
      ms('h = QuickGelu(f)'),
      'y = SimplifiedLayerNormalization(h, g)',
    ],
    outputs: { y: 'f32', lengths: 'i32' },
    runs: [
      {
        ids: whole('i32', 0, 9, 2, 3),
        types: whole('i32', 0, 2, 2, 3),
        mask: i32([
          [1, 1, 1],
          [1, 1, 0],
        ]),
      },
    ],
  },
  ...Object.fromEntries(
    Object.entries({
      counts: i32([7, 5]),
      flags: arange(7)
        .mod([[7], [3]])
        .greater(0)
        .cast('i32'),
    }).map(([kind, mask]) => [
      `Microsoft's Attention with ${kind}`,
      {
        weights: { w: f32(32, 48), b: f32(48) },
        nodes: [ms('y, k = Attention(x, w, b, mask, past)', { num_heads: 2, unidirectional: 1 })],
        outputs: { y: 'f32', k: 'f32' },
        runs: [{ x: f32(2, 3, 32), mask, past: f32(2, 2, 2, 4, 8) }],
      },
    ]),
  ),
  MultiHeadAttention: {
    weights: { b: f32(48) },
    nodes: [ms('y, k, v = MultiHeadAttention(x, a, c, b, mask, added, pk, pv)', { num_heads: 2 })],
    outputs: RESULTS,
    runs: [
      {
        x: f32(2, 3, 16),
        a: f32(2, 3, 16),
        c: f32(2, 3, 16),
        mask: i32([7, 2]),
        added: f32(1, 2, 3, 7),
        pk: f32(2, 2, 4, 8),
        pv: f32(2, 2, 4, 8),
      },
    ],
  },
  ...Object.fromEntries(
    [-1, 3].map((window) => [
      `GroupQueryAttention with a window of ${window}`,
      {
        weights: { cos: f32(20, 8), sin: f32(20, 8) },
        nodes: [
          ms('y, k, v = GroupQueryAttention(x, a, c, pk, pv, last, total, cos, sin)', {
            num_heads: 4,
            kv_num_heads: 2,
            do_rotary: 1,
            local_window_size: window,
          }),
        ],
        outputs: RESULTS,
        runs: [
          [5, 0],
          [1, 5],
          [3, 6],
        ].map(([count, past]) => ({
          x: f32(1, count, 64),
          a: f32(1, count, 32),
          c: f32(1, count, 32),
          pk: f32(1, 2, past, 16),
          pv: f32(1, 2, past, 16),
          last: i32([count + past - 1]),
          total: i32(count + past),
        })),
      },
    ]),
  ),
  "Microsoft's RotaryEmbedding": {
    weights: { cos: f32(20, 4), sin: f32(20, 4) },
    nodes: [ms('y = RotaryEmbedding(x, at, cos, sin)', { interleaved: 1 })],
    runs: [{ x: f32(2, 3, 16), at: whole('i64', 0, 20, 2, 3) }],
  },
};

test.each(Object.keys(CASES))('%s', (name) => expectAgreement(CASES[name]));

test('one plan serves every length, and stores no scores', async () => {
  const model = await expectAgreement({ ...CASES['attention written out'], outputs: { y: 'f32' } });
  const inputsOf = (a, b) => ({
    x: f32(2, a, 8),
    k: f32(2, b, 8),
    mask: f32(a, b).greater(0).materialize(),
    bias: f32(2, 1, b),
  });
  const all = [
    [5, 7],
    [30, 11],
    [3, 40],
  ].map(([a, b]) => inputsOf(a, b));
  const before = stats().plansBuilt;
  for (const inputs of all) model.run(inputs);
  expect(stats().plansBuilt).toBe(before);
  const steps = model
    .apply(all[0])
    .y.explain()
    .steps.flatMap(({ ops }) => ops);
  expect([steps.includes('attention'), steps.includes('matmul')]).toEqual([true, false]);
});
