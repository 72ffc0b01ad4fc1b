// Each kind of routine against the CPU, at sizes on both sides of where its shaders change.
import { assert, counting, matchesCpu, rejectsWith, wholeNumbers } from './compare.mjs';
import { checkRandomPrograms } from './random-programs.mjs';

const F32 = { dtype: 'f32' };
const ON_GPU = { device: 'gpu' };

const indices = (lib, shape, below, dtype = 'i32') =>
  lib.rng(below).integers(shape, { high: below, dtype }).materialize();

export async function packedProducts(lib) {
  for (const [dtype, k, n] of [
    ['f32', 40, 36],
    ['bf16', 33, 21],
    ['i8', 35, 44],
  ]) {
    // prettier-ignore
    const weights = wholeNumbers(lib, [k, n], dtype).packed();
    await matchesCpu(
      lib,
      dtype,
      [1, 20].map((m) => wholeNumbers(lib, [m, k]).matmul(weights)),
    );
  }
  const bytes = wholeNumbers(lib, [9, 35], 'i8');
  const wide = { dtype: 'i32' };
  await matchesCpu(lib, 'integers', bytes.matmul(wholeNumbers(lib, [35, 13], 'i8').packed(), wide));
}

export async function quantizedProducts(lib) {
  for (const [bits, k, n] of [
    [4, 96, 40],
    [8, 140, 27],
  ]) {
    // prettier-ignore
    const weights = lib.rng(bits).normal([k, n], F32).quantize({ bits });
    const exact = weights.dequantize().materialize();
    for (const m of [1, 18]) {
      const x = wholeNumbers(lib, [m, k]);
      const error = x.matmul(weights).sub(x.matmul(exact).materialize()).maxAbs();
      const worst = (await error.materializeAsync(ON_GPU)).item();
      assert(worst < 1e-4, `${m} rows by ${bits} bits are off by ${worst}`);
    }
    await matchesCpu(lib, 'columns', weights.take([3, 20], 1));
  }
}

export async function convolutions(lib) {
  const images = wholeNumbers(lib, [2, 13, 11, 8]);
  const withGradients = (result, inputs) => [
    result,
    ...lib.grad(result.mul(wholeNumbers(lib, result.shape)).sum(), inputs),
  ];
  for (const [shape, options] of [
    [[3, 3, 8, 20], { padding: 'same', stride: 2 }],
    [[2, 3, 4, 6], { groups: 2, dilation: [2, 1] }],
    [[3, 3, 1, 8], { groups: 8, padding: 1 }],
  ]) {
    const kernel = wholeNumbers(lib, shape);
    await matchesCpu(
      lib,
      `kernel ${shape}`,
      withGradients(images.conv2d(kernel, options), [images, kernel]),
    );
  }
  const pooled = images.maxPool2d(3, { stride: 2, padding: 1 });
  await matchesCpu(lib, 'max pool', withGradients(pooled, [images]), 1e-6);
  await matchesCpu(lib, 'resize', images.resize([20, 7]), 1e-6);
}

export async function scans(lib) {
  await matchesCpu(lib, 'three levels', wholeNumbers(lib, [4200]).cumsum());
  const x = wholeNumbers(lib, [3, 130, 5]);
  await matchesCpu(lib, 'each axis', [x.cumsum(1), x.cumsum(2), x.cast('i32').cumsum(1)]);
}

export async function sorts(lib) {
  const special = lib.tensor([NaN, Infinity, -0, NaN, -Infinity], F32);
  const long = lib.concat([wholeNumbers(lib, [1300]), special]).materialize();
  await matchesCpu(lib, 'ties and NaN', [long.argsort(), long.argsort(0, { descending: true })]);
  const rows = lib.rng(1).normal([3, 1100], F32).materialize();
  await matchesCpu(lib, 'rows', [
    rows.sort(),
    ...rows.topkWithIndices(7),
    rows.topk(300),
    rows.argsort(0),
  ]);
}

export async function gathers(lib) {
  const table = wholeNumbers(lib, [700, 12]);
  await matchesCpu(lib, 'rows', table.take(indices(lib, [5, 9], 1400, 'i64').sub(700)));
  const cube = wholeNumbers(lib, [2, 3, 4, 5, 6], 'i8').flip(1);
  await matchesCpu(
    lib,
    'five indices',
    cube.at(...cube.shape.map((size) => indices(lib, [30], size))),
  );
  await rejectsWith('IndexOutOfBounds', table.take([2n ** 32n]).materializeAsync(ON_GPU));
}

export async function scatters(lib) {
  const table = wholeNumbers(lib, [700, 12]);
  for (const [count, below] of [
    [1, 700],
    [40, 700],
    [600, 2],
  ]) {
    // prettier-ignore
    const [rows, updates] = [indices(lib, [count], below), wholeNumbers(lib, [count, 12])];
    const [slopes] = lib.grad(table.take(rows).mul(updates).sum(), [table]);
    await matchesCpu(lib, `${count} rows`, [table.withAt([rows], updates), slopes]);
  }
}

export async function assignments(lib) {
  const x = wholeNumbers(lib, [70, 60], 'f16');
  await matchesCpu(lib, 'assignments', [
    x.withSlice([3], x.slice(4).mul(2)).withSlice([null, '::7'], 1),
    lib.concat([x, x.neg().slice('0:0'), x.abs()], 0),
    x.pad([[1, 2], [0, 3]], { value: 5 }), // prettier-ignore
  ]);
}

export async function randomNumbers(lib) {
  const random = lib.rng(2n ** 63n + 5n);
  await matchesCpu(lib, 'exact', [
    random.uniform([4099], F32),
    random.uniform([33]),
    // About every third draw of these is made again.
    random.integers([500], { high: 3e9, dtype: 'u32' }),
    random.integers([500], { high: 12n * 10n ** 18n, dtype: 'u64' }),
    random.permutation(300),
  ]);
  await matchesCpu(lib, 'normal', random.normal([4099], F32), 5e-7);
  await matchesCpu(lib, 'normal doubles', random.normal([99]), 1e-15);
}

export async function attention(lib) {
  const { attention: attend } = lib.nn;
  const random = lib.rng(3);
  const normal = (...shape) => random.normal(shape, F32).materialize();
  const [q, k, v] = [normal(2, 4, 21, 10), normal(2, 2, 37, 10), normal(2, 2, 37, 70)];
  const mask = random.uniform([21, 37]).less(0.6).withSlice([5], false).materialize();
  await matchesCpu(
    lib,
    'masked',
    [attend(q, k, v, { causal: true }), attend(q, k, v, { mask })],
    1e-5,
  );
  // What lies past the length is never read.
  const cache = normal(3, 100, 8).withSlice([null, '90:'], NaN).cast('f16').materialize();
  await matchesCpu(
    lib,
    'a token',
    attend(normal(3, 1, 8), cache, cache, { length: lib.scalar(90) }),
    1e-5,
  );
}

export async function loops(lib) {
  const x = wholeNumbers(lib, [50, 50]);
  const swapped = lib.iterate(([a, b], i) => [b, a.withAt([i], b.slice(0).add(1))], [x, x.neg()], {
    count: 9,
    record: ([a]) => a.slice(0),
  });
  const [, { gpuSubmits }] = await counting(lib, () =>
    matchesCpu(lib, 'counted', [...swapped.state, swapped.history, swapped.steps]),
  );
  assert(gpuSubmits === 1, `a counted loop took ${gpuSubmits} submits`);
  for (const limit of [1000, 0.5]) {
    const until = (y) => y.max().greater(limit);
    const { state, steps } = lib.iterate((y) => y.mul(2), x, { until });
    await matchesCpu(lib, `until ${limit}`, [state, steps]);
  }
  const inner = (y, i) => lib.iterate((z) => z.add(1), y, { count: i }).state;
  await matchesCpu(lib, 'nested', lib.iterate(inner, x, { count: 4 }).state);
}

export const randomPrograms = (lib) => checkRandomPrograms(lib, 100, 12);
