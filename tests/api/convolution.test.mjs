// Convolutions that cross block and thread boundaries, against plain loops, and einsum's plans.
import { arange, dim, einsum, grad, slot, stats, tensor, zeros } from 'lazuli';
import { expectValues } from './support/compare.mjs';
import { opsOf, startEngine } from './support/engine.mjs';
import { errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const random = new Random(63);
// Globals are slow to reach inside Jest.
const { floor, max } = Math;

function convolveByLoops(images, kernel, [, height, width], options) {
  const { stride = 1, dilation = 1, padding = 0, groups = 1 } = options;
  const [[batch, rows, columns, channels], [down, across, each, outputs]] = [
    images.shape,
    kernel.shape,
  ];
  const [x, k, out] = [
    images.data(),
    kernel.data(),
    new Float64Array(batch * height * width * outputs),
  ];
  for (let pixel = 0; pixel < batch * height * width; pixel++) {
    const line = floor(pixel / width);
    for (let tap = 0; tap < down * across; tap++) {
      const row = (line % height) * stride + floor(tap / across) * dilation - padding;
      const column = (pixel % width) * stride + (tap % across) * dilation - padding;
      if (row < 0 || row >= rows || column < 0 || column >= columns) continue;
      const at = ((floor(line / height) * rows + row) * columns + column) * channels;
      for (let o = 0; o < outputs; o++) {
        const first = at + floor((o * groups) / outputs) * each;
        for (let c = 0; c < each; c++)
          out[pixel * outputs + o] += x[first + c] * k[(tap * each + c) * outputs + o];
      }
    }
  }
  return out;
}

// prettier-ignore
describe.each([
  [[2, 19, 23, 32], [3, 3, 32, 20], { padding: 1 }],
  [[1, 6, 7, 250], [3, 3, 250, 9], { padding: 2, stride: 2 }],
  [[1, 9, 9, 74], [3, 3, 37, 6], { padding: 3, dilation: 2, groups: 2 }],
  [[1, 3, 3, 5], [2, 2, 5, 270], { padding: 4 }],
  [[2, 170, 211, 1], [3, 5, 1, 1], { padding: 2 }],
  [[1, 101, 233, 3], [3, 3, 1, 3], { padding: 1, dilation: 2, groups: 3 }],
  [[2, 41, 67, 18], [3, 3, 1, 18], { padding: 5, stride: 2, groups: 18 }],
  [[2, 13, 14, 2], [3, 3, 1, 6], { padding: 1, groups: 2 }],
  [[1, 2, 2, 1], [7, 7, 1, 1], { padding: 3 }],
  [[2, 3, 3, 0], [2, 2, 0, 3], {}],
  [[0, 3, 3, 2], [2, 2, 2, 3], {}],
])('%j by %j with %j', (shape, kernelShape, options) => {
  test.each(['f32', 'f64'])('%s', (dtype) => {
    const [x, kernel] = [random.whole(dtype, shape), random.whole(dtype, kernelShape)];
    const y = x.conv2d(kernel, options);
    const expected = convolveByLoops(x, kernel, y.shape, options);
    expectValues(y.data(), expected);
    const fused = y.add(2).relu();
    expect(opsOf(fused).at(-1)).toEqual(['convolution', 'add', 'maximum']);
    expectValues(fused.data(), expected.map((value) => max(value + 2, 0)));
    expectValues(y.greater(0).data(), expected.map((value) => value > 0));
  });
});

test('the images may start anywhere, and a NaN stays within its windows', () => {
  const images = zeros([2, 5, 5, 3]).withSlice([1, 0, 4, 0], NaN).materialize().slice('1:');
  for (const [channels, groups] of [
    [3, 1],
    [1, 3],
  ]) {
    const y = images.conv2d(random.uniform('f64', [3, 3, channels, 3]), {
      padding: 'same',
      groups,
    });
    expect(y.isNaN().sum().item()).toBe(4 * channels);
  }
});

test('the patches are never stored', () => {
  const [x, kernel] = [random.whole('f32', [1, 256, 256, 4]), random.whole('f32', [15, 15, 4, 1])];
  const before = stats();
  x.conv2d(kernel).materialize();
  // They would take 211 MB.
  expect(stats().peakBytes).toBeLessThan(before.peakBytes + 2 ** 23);
});

test.each([1, 2, 3])('symbolic sizes, with stride %i', (stride) => {
  const kernel = random.whole('f32', [3, 2, 2, 3]);
  const options = { stride, padding: 'same' };
  const layers = (x) => x.conv2d(kernel, options).maxPool2d(2, options).avgPool2d(3, options);
  const images = slot([dim('n'), dim('h'), dim('w'), 2], 'f32');
  const skeleton = layers(images).intoSkeleton([images]);
  for (const shape of [
    [1, 1, 2, 2],
    [2, 12, 7, 2],
    [1, 20, 33, 2],
  ]) {
    const x = random.whole('f32', shape);
    expect(skeleton.run([x]).toArray()).toEqual(layers(x).toArray());
  }
  const valid = images.conv2d(kernel, { stride }).intoSkeleton([images]);
  const width = Math.floor(3 / stride) + 1;
  expect(valid.run([random.whole('f32', [1, 2, 5, 2])]).shape).toEqual([1, 0, width, 3]);
});

test.each([
  [2, 2],
  [3, 2],
  [4, 1],
])('pooling many channels, by %i with stride %i', (size, stride) => {
  const [side, channels] = [9, 35];
  const x = random.whole('f64', [1, side, side, channels], -99, 99);
  const [image] = x.toArray();
  const upTo = (count) => [...Array(count).keys()];
  const corners = upTo(Math.floor((side - size) / stride) + 1).map((at) => at * stride);
  const windows = corners.flatMap((top) =>
    corners.flatMap((left) =>
      upTo(channels).map((channel) =>
        upTo(size).flatMap((down) =>
          upTo(size).map((across) => image[top + down][left + across][channel]),
        ),
      ),
    ),
  );
  expectValues(
    x.maxPool2d(size, { stride }).data(),
    windows.map((taps) => Math.max(...taps)),
  );
  expectValues(
    x.avgPool2d(size, { stride }).data(),
    windows.map((taps) => taps.reduce((a, b) => a + b) / taps.length),
  );
});

describe('einsum', () => {
  test('a contraction is one product, with no copy', () => {
    const [a, b] = [random.whole('f32', [2, 9, 8]), random.whole('f32', [2, 7, 8])];
    for (const spec of ['bik,bjk->bij', 'bik,bjk->bji', '...ik,...jk'])
      expect(opsOf(einsum(spec, a, b))).toEqual([['matmul']]);
  });

  test('a chain starts from its small end', () => {
    const [m, v] = [random.whole('f64', [40, 40]), random.whole('f64', [40])];
    const chain = einsum('ij,jk,kl,lm,m', m, m, m, m, v);
    expect(chain.explain().steps.map(({ shape }) => shape.reduce((p, q) => p * q))).toEqual([
      40, 40, 40, 40,
    ]);
    expectValues(chain.data(), m.matmul(m).matmul(m).matmul(m).matmul(v).data());
  });

  test('takes 64 operands, however long their spec is, and no more', () => {
    const x = tensor([2, -1]).reshape([1, 1, 2]);
    const power = (count) => einsum(`${Array(count).fill('a b c')} -> c`, ...Array(count).fill(x));
    expect(power(64).toArray()).toEqual([2 ** 64, 1]);
    expect(errorOf(() => power(65)).code).toBe('LimitExceeded');
  });

  test('f16 is rounded once, at the end', () => {
    // In f16, 2048 + 1 is 2048, and 300 * 300 overflows.
    const [a, b] = [[2048, 1], [300]].map((values) => tensor(values, { dtype: 'f16' }));
    expect(einsum('i,j->', a, tensor([3], { dtype: 'f16' })).item()).toBe(6148);
    expect(einsum('i,i,i->', b, b, tensor([1 / 16], { dtype: 'f16' })).item()).toBe(5624);
  });

  test('u8, i8 and f16 meet in f16, in any order', () => {
    const [u, i, f] = ['u8', 'i8', 'f16'].map((dtype) => tensor([2], { dtype }));
    expect([einsum('i,i,i', u, i, f).dtype, einsum('i,i,i', f, u, i).dtype]).toEqual([
      'f16',
      'f16',
    ]);
  });

  test.each([
    ['i.j,jk', "'i.j' in 'i.j,jk' must be letters, with at most one '...'"],
    ['ié,jk', "'ié' in 'ié,jk' must be letters, with at most one '...'"],
    ['ijk,jk', "'ijk' does not match shape [2, 3]"],
    ['ij,jk->iz', "no operand of 'ij,jk->iz' has the label 'z'"],
    ['ij,ik', "the label 'i' has the sizes 2 and 3"],
    ['...j,...k', "an axis of '...' has the sizes 2 and 3"],
  ])('says what is wrong with %s', (spec, message) => {
    const error = errorOf(() => einsum(spec, zeros([2, 3]), zeros([3, 4])));
    expect(error.message).toBe(`einsum: ${message}`);
  });

  test('errors name it, and leave its operands alive', () => {
    const x = tensor([1, 2]);
    for (const call of [
      () => einsum(1, x),
      () => einsum('i', 3),
      () => einsum(''),
      () => einsum('i,i', x, x.cast('u128')),
    ])
      expect(errorOf(call).message).toMatch(/^einsum: /);
    expect(einsum('i', x).toArray()).toEqual(x.toArray());
  });
});

test.each(Array.from({ length: 40 }, (_, seed) => seed))(
  'the f32 loops for gradients agree with the general forms in f64, seed %d',
  (seed) => {
    const random = new Random(seed);
    const channels = random.pick([4, 5, 16, 19, 70]);
    const [height, width] = random.pick([
      [1, 300],
      [7, 6],
      [9, 12],
      [40, 90],
    ]);
    const size = [Math.min(height, random.pick([1, 2, 3])), random.pick([2, 2, 3, 4])];
    const options = {
      stride: random.pick([1, 2, [3, 1]]),
      padding: random.pick(['valid', 'same', [0, [1, 0]]]),
    };
    // Few values, so that there are ties.
    const whole = random.whole('f32', [random.pick([1, 3]), height, width, channels]);
    const kernel = random.whole('f32', [...size, 1, channels]);
    const dilation = [1, random.pick([1, 2])];
    const spoilt = whole
      .equal(3)
      .where(random.pick([3, NaN]), whole.equal(-3).where(-Infinity, whole))
      .materialize();
    const gradientsIn = (dtype) => {
      const [x, pooled, k] = [whole, spoilt, kernel].map((each) => each.cast(dtype).materialize());
      const weighted = (y) => y.mul(arange(y.size, { dtype }).mod(5).reshape(y.shape)).sum();
      const [ofKernel] = grad(weighted(x.conv2d(k, { ...options, dilation, groups: channels })), [
        k,
      ]);
      const [ofSquares] = grad(x.maxPool2d(size, options).square().sum(), [x]);
      return [
        ofKernel,
        grad(weighted(pooled.maxPool2d(size, options)), [pooled])[0],
        grad(weighted(ofKernel), [x])[0],
        grad(weighted(ofSquares), [x])[0],
      ];
    };
    const expected = gradientsIn('f64');
    gradientsIn('f32').forEach((actual, at) =>
      expect(actual.allClose(expected[at], { rtol: 1e-5, atol: 1e-5 })).toBe(true),
    );
  },
);
