// Loading, and the model's own API.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  arange,
  compile,
  dim,
  grad,
  init,
  OpError,
  ones,
  scope,
  slot,
  stats,
  tensor,
} from 'lazuli';
import { loadOnnx } from 'lazuli/onnx';
import { OPERATORS } from '../../dist/onnx/operators/table.js';
import { serveFiles } from '../../scripts/file-server.mjs';
import { churn } from '../api/support/engine.mjs';
import { errorOf } from '../api/support/errors.mjs';
import { Random } from '../api/support/random.mjs';
import { temporaryFolder } from '../package/programs.mjs';
import { graph, modelBytes, node } from './writing.mjs';

await init();

const w = arange(64 * 32, { dtype: 'f32' })
  .mod(7)
  .reshape([64, 32])
  .materialize();
const dense = (parts) =>
  modelBytes({
    inputs: { x: 'f32[batch size, 64]' },
    weights: { w, b: ones([32], { dtype: 'f32' }) },
    nodes: ['p = MatMul(x, w)', 'y = Add(p, b)'],
    outputs: { y: 'f32[batch size, 32]' },
    ...parts,
  });
const x = ones([3, 64], { dtype: 'f32' }).materialize();
const expected = x.matmul(w).add(1).toArray();
const failureOf = (source, options) =>
  loadOnnx(source, options).then(
    () => 'loaded',
    ({ code, message }) => `${code} ${message}`,
  );

test('it describes itself, and runs on tensors, promises and arrays of other dtypes', async () => {
  const model = await scope(() => [loadOnnx(dense())])[0];
  expect(model.inputs).toEqual([{ name: 'x', dtype: 'f32', shape: [dim('batch_size'), 64] }]);
  for (const given of [x, x.cast('f64'), x.cast('i64'), x.toArray()]) {
    scope(() => expect(model.run({ x: given }).y.toArray()).toEqual(expected));
    churn();
  }
  expect((await model.runAsync(new Map([['x', x]]))).y.toArray()).toEqual(expected);
  await expect(model.runAsync({ x }, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'Aborted',
  });
});

test('inputs that do not fit are named', async () => {
  const model = await loadOnnx(dense());
  const messageOf = (inputs) => errorOf(() => model.run(inputs)).message;
  expect(messageOf({})).toMatch(/also needs 'x'/);
  expect(messageOf({ x, mask: x })).toMatch(/no input 'mask'; it has 'x'/);
  expect(messageOf(x)).toMatch(/object or a Map/);
  expect(messageOf({ x: x.slice(0) })).toMatch(/'x' must be f32\[batch_size, 64\], got f32\[64\]/);
  expect(errorOf(() => compile((y) => model.run({ x: y }))(x)).message).toMatch(/use apply/);

  const lookup = await loadOnnx(
    modelBytes({ inputs: { at: 'i64[n]' }, weights: { w }, nodes: ['y = Gather(w, at)'] }),
  );
  expect(lookup.run({ at: tensor([1]) }).y.get(0, 0)).toBe(32 % 7);
  expect(errorOf(() => lookup.run({ at: tensor([0.5]) })).message).toMatch(/i64 may not hold/);
  expect(errorOf(() => lookup.run({ at: [64] })).code).toBe('IndexOutOfBounds');
});

test('apply has gradients, with its own weights or with others, and takes slots', async () => {
  const model = await loadOnnx(dense());
  const own = model.weights;
  expect(grad(model.apply({ x }).y.sum(), [x])[0].get(0, 0)).toBe(w.slice(0).sum().item());
  const slopes = compile((weights) => grad(model.apply({ x }, { weights }).y.sum(), weights));
  for (const gradients of [slopes(own), grad(model.apply({ x }, { weights: own }).y.sum(), own)])
    expect([...gradients.values()].map((each) => each.unique().toArray())).toEqual([[3], [3]]);
  expect(
    model
      .apply({ x }, { weights: { w: w.mul(0) } })
      .y.unique()
      .toArray(),
  ).toEqual([1]);
  expect(errorOf(() => model.apply({ x }, { weights: { w: x } })).code).toBe('SlotMismatch');
  const rows = slot([dim('n'), 64], 'f32');
  expect(model.apply({ x: rows }).y.intoSkeleton([rows]).run([x]).toArray()).toEqual(expected);
});

test('disposing of what it gives leaves it whole', async () => {
  const model = await loadOnnx(dense({ outputs: { y: 'f32', w: 'f32' } }));
  for (const values of [
    model.weights.values(),
    Object.values(model.apply({ x })),
    Object.values(model.run({ x })),
  ])
    for (const value of values) value.dispose();
  expect(model.run({ x }).y.toArray()).toEqual(expected);
  expect(model.weights.get('w').toArray()).toEqual(w.toArray());
});

test('a graph on slots is refused at sizes that it was not built for', async () => {
  const bounds = (value) => tensor([value], { dtype: 'i64' });
  const model = await loadOnnx(
    modelBytes({
      inputs: { x: 'f32[n]' },
      weights: { a: bounds(0), b: bounds(20) },
      nodes: ['y = Slice(x, a, b)'],
    }),
  );
  const values = slot([dim('n')], 'f32');
  const skeleton = model.apply({ x: values }).y.intoSkeleton([values]);
  expect(skeleton.run([ones([9], { dtype: 'f32' })]).shape).toEqual([9]);
  expect(errorOf(() => skeleton.run([ones([21], { dtype: 'f32' })])).code).toBe('SlotMismatch');
});

test('weights are stored once', async () => {
  const bytes = dense({
    weights: { w: ones([64, 4096], { dtype: 'f32' }), b: ones([1], { dtype: 'f32' }) },
    outputs: { y: 'f32' },
  });
  const before = stats().liveBytes;
  const model = await loadOnnx(bytes);
  for (const rows of [1, 2, 3]) scope(() => void model.run({ x: x.slice([0, rows]) }));
  expect(stats().liveBytes - before).toBeLessThan(1.05 * bytes.length);
});

test('random numbers differ at each run', async () => {
  const model = await loadOnnx(
    modelBytes({ inputs: { x: 'f32' }, nodes: [node('y = RandomNormalLike(x)', { mean: 4.5 })] }),
  );
  const [a, b] = [model.run({ x }).y, model.run({ x }).y];
  expect(a.equal(b).any().item()).toBe(false);
  expect(Math.abs(a.mean().item() - 4.5)).toBeLessThan(0.5);
});

describe('external data', () => {
  const folder = temporaryFolder();
  const external = (location, offset = '8') =>
    dense({
      weights: {
        b: ones([32], { dtype: 'f32' }),
        w: {
          dataType: 1,
          dims: [64n, 32n],
          dataLocation: 1,
          externalData: Object.entries({ location, offset }).map(([key, value]) => ({
            key,
            value,
          })),
        },
      },
    });
  const data = Buffer.concat([Buffer.alloc(8), w.bytes()]);
  const saved = (name, bytes) => (writeFileSync(join(folder, name), bytes), join(folder, name));

  test('is read from beside the model, or from where it is said to be', async () => {
    mkdirSync(join(folder, 'data'));
    saved('data/w #1.bin', data);
    const path = saved('model.onnx', external('./data/w #1.bin'));
    saved('plain.bin', data);
    saved('plain.onnx', external('plain.bin'));
    const server = await serveFiles(folder);
    const fractions = [];
    const models = [
      await loadOnnx(path, { onProgress: (fraction) => fractions.push(fraction) }),
      await loadOnnx(`${server.origin}/plain.onnx`),
      await loadOnnx(external('w.bin'), { externalData: { 'w.bin': new Blob([data]) } }),
    ];
    server.close();
    for (const model of models) expect(model.run({ x }).y.toArray()).toEqual(expected);
    expect([fractions.at(-1), fractions]).toEqual([1, fractions.toSorted()]);
  });

  test('that is missing, short or outside the folder is refused', async () => {
    expect(await failureOf(external('w.bin'))).toMatch(/^LoadFailed.*'w.bin'.*externalData/);
    expect(await failureOf(external('w.bin', '9'), { externalData: { 'w.bin': data } })).toMatch(
      /^InvalidFile.*cut short/,
    );
    for (const location of ['../w.bin', join(folder, 'w.bin'), 'a/../../w.bin', 'C:\\w.bin', ''])
      expect(await failureOf(saved('bad.onnx', external(location)))).toMatch(
        /^InvalidFile.*within the model's folder/,
      );
  });
});

test('all that is unsupported is listed at load', async () => {
  const message = await failureOf(
    dense({
      nodes: [
        'a = local.Strange(x)',
        node('b1 = Relu(a)', { slope: 2 }),
        node('c = Pad(b1)', { mode: 'mirror' }),
        node('d = Cast(c)', { to: 17 }),
        node('y = Unheard(d)', { body: graph({ nodes: ['z = Hidden(x)'], outputs: {} }) }),
      ],
    }),
  );
  expect(message).toMatch(/^UnsupportedOperator/);
  for (const part of [
    'local.Strange',
    "Relu with the attribute 'slope'",
    "Pad with mode 'mirror'",
    'Cast with to float8e4m3fn',
    'Unheard',
    'Hidden',
  ])
    expect(message).toContain(part);
  expect(await failureOf(dense({ opset: 99 }))).toMatch(/opset 99/);
});

test.each([
  [/cycle through Add/, dense({ nodes: ['p = Add(x, y)', 'y = Neg(p)'] })],
  [/nothing defines the value 'q'/, dense({ nodes: ['y = Neg(q)'] })],
  [/defined twice/, dense({ nodes: ['y = Neg(x)', 'y = Abs(x)'] })],
  [
    /takes 4000000000 bytes, but there are 4/,
    dense({ weights: { b: w, w: { dataType: 1, dims: [10n ** 9n], rawData: new Uint8Array(4) } } }),
  ],
  [/negative size/, dense({ weights: { b: w, w: { dataType: 1, dims: [-1n] } } })],
  [
    /not in a cycle/,
    dense({
      nodes: ['y = local.F(x)'],
      functions: [{ name: 'F', input: ['a'], output: ['b'], node: [node('b = local.F(a)')] }],
    }),
  ],
  [/cut short/, dense().subarray(0, 3000)],
  [/it is empty/, new Uint8Array(0)],
  [/Git LFS pointer/, Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:00\n')],
  [/HTML or XML page/, Buffer.from('<!doctype html><title>Not found</title>')],
])('a bad file is refused: %s', async (message, bytes) => {
  expect(await failureOf(bytes)).toMatch(message);
});

test('nodes may come in any order', async () => {
  const model = await loadOnnx(dense({ nodes: ['y = Add(p, b)', 'p = MatMul(x, w)'] }));
  expect(model.run({ x }).y.toArray()).toEqual(expected);
});

test('a damaged file runs or gives an OpError', async () => {
  const small = (...shape) => ones(shape, { dtype: 'f32' });
  const bytes = modelBytes({
    inputs: { x: 'f32[n, 2, 4, 4]' },
    weights: { w: small(2, 2, 1, 1), to: tensor([0, -1], { dtype: 'i64' }) },
    nodes: [
      node('c = Conv(x, w)', { pads: [1, 1, 1, 1] }),
      node('p = MaxPool(c)', { kernel_shape: [2, 2] }),
      'r = Reshape(p, to)',
      node('y, z = Split(r)', { axis: 1, num_outputs: 2 }),
    ],
  });
  const random = new Random(1);
  const others = [];
  for (let round = 0; round < 1500; round++) {
    const damaged = bytes.with(random.below(bytes.length), random.below(256));
    await loadOnnx(damaged)
      .then((model) => model.run({ x: small(1, 2, 4, 4) }))
      .catch((error) => error instanceof OpError || others.push(error.stack));
  }
  expect(others).toEqual([]);
});

test('the docs list the operators', () => {
  const page = readFileSync(new URL('../../docs/onnx.md', import.meta.url), 'utf8');
  const table = page.slice(page.indexOf('## Operators'), page.indexOf('These are refused'));
  const listed = [...table.matchAll(/^\| (\w+).*`(.*)`/gm)].flatMap(([, family, names]) =>
    names.split(' ').map((name) => (family === 'Microsoft' ? `com.microsoft.${name}` : name)),
  );
  expect(listed.sort()).toEqual([...OPERATORS.keys(), 'Constant'].sort());
});
