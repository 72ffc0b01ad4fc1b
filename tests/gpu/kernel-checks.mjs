// Size sweeps of the GPU's kernels against the CPU, on values for which both are exact.
import { assert, matchesCpu, wholeNumbers } from './compare.mjs';

export async function products(lib) {
  const sizes = [[64, 64, 64], [17, 1, 19], [67, 131, 33], [132, 36, 260], [20, 4100, 20], [1, 301, 77], [77, 301, 1], [1, 9000, 1], [3, 5, 4]]; // prettier-ignore
  for (const [m, k, n] of sizes) {
    const [a, b] = [wholeNumbers(lib, [m, k]), wholeNumbers(lib, [k, n], 'f32', 2)];
    const [at, bt] = [wholeNumbers(lib, [k, m]).transpose(), wholeNumbers(lib, [n, k]).transpose()];
    await matchesCpu(lib, `${m}x${k}x${n}`, [a.matmul(b), at.matmul(bt)]);
  }
  const [a, b] = [wholeNumbers(lib, [3, 1, 40, 24]), wholeNumbers(lib, [2, 24, 36])];
  await matchesCpu(lib, 'broadcast batches', a.matmul(b));
  await matchesCpu(
    lib,
    'offset and reversed',
    a.slice(1, 0, '1:', '::-1').matmul(b.slice(1, null, '1:')),
  );
  await matchesCpu(
    lib,
    'the large tile',
    wholeNumbers(lib, [33, 130, 20]).matmul(wholeNumbers(lib, [20, 132])),
  );
  for (const k of [24, 25]) {
    await matchesCpu(
      lib,
      `f16, depth ${k}`,
      wholeNumbers(lib, [40, k], 'f16').matmul(wholeNumbers(lib, [k, 36], 'f16')),
    );
  }
}

export async function epilogues(lib) {
  for (const [m, k, n] of [
    [40, 24, 36],
    [20, 2100, 20],
    [1, 24, 36],
  ]) {
    // prettier-ignore
    const product = wholeNumbers(lib, [m, k]).matmul(wholeNumbers(lib, [k, n]));
    const fused = product
      .add(wholeNumbers(lib, [n]))
      .relu()
      .mul(wholeNumbers(lib, [m, 1]));
    const dispatches = await matchesCpu(lib, `${m}x${k}x${n}`, fused);
    assert(k > 1024 || dispatches === 1, `the epilogue took ${dispatches} dispatches`);
    await matchesCpu(lib, 'to bool', product.greater(0));
  }
}

export async function reductions(lib) {
  const cases = [[[5], null], [[70001], null], [[37, 300], 1], [[300, 37], 0], [[9001, 3], 0], [[3001, 3], 1], [[7, 50, 11], [0, 2]], [[7, 50, 11], 1]]; // prettier-ignore
  for (const [shape, axis] of cases) {
    const x = wholeNumbers(lib, shape);
    await matchesCpu(
      lib,
      `[${shape}] on ${axis}`,
      ['sum', 'max', 'argmin'].map((name) => x[name](axis)),
    );
  }
  const x = wholeNumbers(lib, [130, 260]).transpose();
  await matchesCpu(lib, 'transposed', [
    x.min(0),
    x.argmax(),
    x.argmax(1),
    x.greater(0).sum(1),
    x.less(-3).any(0),
  ]);
  await matchesCpu(lib, 'mean', [x.mean(), x.mean(0), x.cast('f16').mean(1)], 1e-3);
  for (const dtype of ['i8', 'u16', 'u32']) {
    const integers = wholeNumbers(lib, [41, 9], dtype);
    await matchesCpu(lib, dtype, [integers.max(0), integers.argmin(1)]);
  }
}

export async function specialValues(lib) {
  const data = new Float32Array(4 * 9000).fill(-0);
  data.set([NaN, 0, NaN], 8500);
  data.set([0, 1e-45, -1e-45], 9000 + 300);
  data.fill(-Infinity, 18000, 27000);
  data.set([Infinity, 1, Infinity], 27000 + 8990);
  const x = lib.tensor(data, { shape: [4, 9000] });
  await matchesCpu(
    lib,
    'extremes',
    ['max', 'min', 'argmax', 'argmin', 'sum'].map((name) => x[name](1)),
    1e-44,
  );
  await matchesCpu(lib, 'down the columns', [x.argmax(0), x.min(0)]);

  const y = lib.tensor(
    [NaN, Infinity, -Infinity, 0, -0, 1, -2.5, 0.01, 70000, 3e9, -3e9, 88, -100],
    { dtype: 'f32' },
  );
  const functions = [
    'exp',
    'log',
    'sqrt',
    'tanh',
    'sigmoid',
    'erf',
    'relu',
    'sign',
    'round',
    'isNaN',
    'isFinite',
  ];
  await matchesCpu(
    lib,
    'functions',
    functions.map((name) => y[name]()),
    1e-4,
  );
  await matchesCpu(
    lib,
    'casts',
    ['f16', 'i32', 'u32', 'i8', 'u16', 'bool'].map((dtype) => y.cast(dtype)),
  );
  const column = y.unsqueeze(1);
  await matchesCpu(
    lib,
    'pairs',
    ['maximum', 'minimum', 'less', 'equal', 'notEqual'].map((name) => y[name](column)),
  );
}

export async function elementwise(lib) {
  for (const dtype of ['f32', 'f16', 'i32', 'i8', 'u8', 'u32']) {
    const [a, b] = [wholeNumbers(lib, [13, 37], dtype), wholeNumbers(lib, [37], dtype)];
    await matchesCpu(
      lib,
      dtype,
      a.less(b).where(a.mul(100).sub(b), a.neg().abs().maximum(b.flip(0)).sign()),
    );
  }
  await matchesCpu(lib, 'iota', lib.arange(300, { dtype: 'i32' }).xor(5));
  const inputs = Array.from({ length: 40 }, (_, seed) => wholeNumbers(lib, [50], 'f32', seed));
  await matchesCpu(
    lib,
    'more inputs than bindings',
    inputs.reduce((sum, x, i) => sum.add(x.mul(inputs[(7 * i) % 40]))).sum(),
  );
}

export async function perceptron(lib) {
  const layer = (x, inputs, outputs) =>
    x
      .matmul(wholeNumbers(lib, [inputs, outputs]))
      .div(16)
      .add(wholeNumbers(lib, [outputs]));
  const logits = layer(layer(wholeNumbers(lib, [32, 48]), 48, 64).relu(), 64, 10);
  await matchesCpu(lib, 'softmax', logits.softmax(), 1e-5);
}

export async function rows(lib) {
  for (const shape of [
    [300, 3],
    [2, 5, 130],
    [1, 1100],
  ]) {
    // prettier-ignore
    const x = wholeNumbers(lib, shape);
    const [scale, bias] = [2, 3].map((seed) => wholeNumbers(lib, shape.slice(-1), 'f32', seed));
    for (const result of [x.softmax(), lib.nn.layerNorm(x.neg(), { scale, bias })]) {
      const dispatches = await matchesCpu(lib, `rows of ${shape}`, result, 1e-5);
      assert(dispatches === 1, `rows of ${shape} took ${dispatches} dispatches`);
    }
  }
  const x = wholeNumbers(lib, [9, 40]);
  const peaks = x.max(1, { keepDims: true });
  const lowered = x.sub(peaks);
  await matchesCpu(lib, 'every value wanted', [peaks, lowered, lowered.sum(1)]);
  await matchesCpu(lib, 'read out of order', lowered.flip(1).mul(lowered).sum(1));
}
