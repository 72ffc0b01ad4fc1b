// Expected values are PyTorch's, from write_expected.py.
import { readFileSync } from 'node:fs';
import { arange, compile, concat, grad, init, ones, rng, scalar, Tensor, tensor } from 'lazuli';
import * as nn from 'lazuli/nn';
import { expectClose } from '../api/support/compare.mjs';
import { codeOf, errorOf } from '../api/support/errors.mjs';

await init();
const expected = JSON.parse(readFileSync(new URL('expected.json', import.meta.url), 'utf8'));
const x = arange(24).mul(1.7).sin().mul(3).reshape([2, 3, 4]).materialize();
const [scale, bias] = [
  [1, -2, 0.5, 3],
  [0.25, 0, -1, 2],
];
const labels = [
  [0, 3, 1],
  [2, 2, 0],
];

const LAYERS = {
  layerNorm: (x) => nn.layerNorm(x, { scale: tensor(scale), bias, eps: 0.1 }),
  rmsNorm: (x) => nn.rmsNorm(x, { scale }),
  gelu: (x) => nn.gelu(x),
  approximateGelu: (x) => nn.gelu(x, { approximate: true }),
  silu: (x) => nn.silu(x),
  rope: (x) => nn.rope(x, { offset: 5, base: 100 }),
  interleavedRope: (x) => nn.rope(x, { positions: [5, 6, 7], base: 100, interleaved: true }),
  crossEntropy: (x) => nn.crossEntropy(x, labels),
  softCrossEntropy: (x) => nn.crossEntropy(x, x.cos().softmax()),
};

test.each(Object.keys(LAYERS))('%s is as in PyTorch, and keeps its dtype', (name) => {
  expectClose(LAYERS[name](x).data(), expected[name], 1e-11);
  expectClose(compile(LAYERS[name])(x).data(), expected[name], 1e-11);
  for (const [dtype, error] of [
    ['f32', 1e-5],
    ['f16', 0.02],
  ]) {
    const narrow = LAYERS[name](x.cast(dtype));
    expect(narrow.dtype).toBe(dtype);
    expect(narrow.reshape(-1).sub(tensor(expected[name])).maxAbs().item()).toBeLessThan(error);
  }
});

test('a label that is no class is an error', () => {
  for (const label of [-1, -100, 4, 0.5, NaN])
    expect(codeOf(() => nn.crossEntropy(x.slice(0), [0, 1, label]).item())).toBe(
      'IndexOutOfBounds',
    );
  expect(codeOf(() => nn.crossEntropy(x, [0, 1, 2]))).toBe('CannotBroadcast');
  expect(nn.crossEntropy(tensor([0, -Infinity]), [1, 0]).item()).toBeCloseTo(0, 15);
});

const OPTIMIZERS = {
  sgd: () => nn.sgd({ learningRate: scalar(0.01) }),
  momentum: () => nn.sgd({ learningRate: 0.01, momentum: 0.9 }),
  clipped: () => nn.sgd({ learningRate: (step) => step.mul(0).add(0.1) }),
  adam: () => nn.adam({ learningRate: 0.1, beta1: 0.8, beta2: 0.9 }),
  adamW: () => nn.adamW({ learningRate: 0.1, weightDecay: 0.2 }),
};

test.each(Object.keys(OPTIMIZERS))('five steps of %s are as in PyTorch', (name) => {
  const optimizer = OPTIMIZERS[name]();
  const step = ({ params, state }) => {
    const gradients = grad(
      x.matmul(params.get('w')).add(params.get('rest').b).square().mean(),
      params,
    );
    return optimizer.update(
      params,
      name === 'clipped' ? nn.clipByNorm(gradients, 2) : gradients,
      state,
    );
  };
  for (const run of [step, compile(step)]) {
    const params = new Map([
      ['w', tensor(scale)],
      ['rest', { b: tensor(0.5) }],
    ]);
    let now = { params, state: optimizer.init(params) };
    for (let i = 0; i < 5; i++) now = run(now);
    expect(now.params.get('w')).toBeInstanceOf(Tensor);
    expectClose(
      concat([now.params.get('w'), now.params.get('rest').b], null).data(),
      expected[name],
      1e-11,
    );
  }
});

test('an optimizer keeps dtypes, and matches gradients by name', () => {
  const params = { a: ones([2], { dtype: 'f16' }), b: ones([2], { dtype: 'f32' }) };
  const optimizer = nn.sgd({ learningRate: 0.5 });
  const state = optimizer.init(params);
  const { a, b } = optimizer.update(params, { b: tensor([4, 4]), a: tensor([1, 1]) }, state).params;
  expect([a.dtype, a.get(0), b.dtype, b.get(0)]).toEqual(['f16', 0.5, 'f32', -1]);
  expect(errorOf(() => optimizer.update(params, { a }, state)).message).toMatch(
    /gradients.b is nothing/,
  );
  expect(errorOf(() => nn.adam().update(params, params, state)).message).toMatch(/the state/);
  expect(errorOf(() => nn.adam({ lr: 1 })).message).toMatch(
    /^adam: unknown option 'lr'.*learningRate/,
  );
});

test('dropout keeps the mean, and differs at each call of a compiled function', () => {
  const drop = compile((values, random) => nn.dropout(values, 0.25, random));
  const [random, values] = [rng(3), ones([40_000], { dtype: 'f32' })];
  const [first, second] = [drop(values, random), drop(values, random)];
  expect(first.unique().toArray()).toEqual([0, Math.fround(4 / 3)]);
  expect(Math.abs(first.mean().item() - 1)).toBeLessThan(0.015);
  expect(Math.abs(first.equal(second).mean().item() - 0.625)).toBeLessThan(0.015);
  expect(nn.dropout(values, 1, random).maxAbs().item()).toBe(0);
});

test.each([
  [{}, [0.1, 0.4, 0, 0.2, 0.3]],
  [{ temperature: 0.5 }, [1, 16, 0, 4, 9].map((square) => square / 30)],
  [{ temperature: 0 }, [0, 1, 0, 0, 0]],
  [{ topK: 2 }, [0, 4 / 7, 0, 0, 3 / 7]],
  [{ topK: 99, topP: 0.75 }, [0, 4 / 9, 0, 2 / 9, 3 / 9]],
  [{ topP: 0.01 }, [0, 1, 0, 0, 0]],
])('sample with %j draws in the right shares', (options, shares) => {
  const logits = tensor([1, 4, 0, 2, 3], { dtype: 'f32' }).log().broadcast([40_000, 5]);
  const drawn = nn.sample(logits, rng(1), options).oneHot(5).mean(0).toArray();
  shares.forEach((share, at) =>
    expect(Math.abs(drawn[at] - share)).toBeLessThanOrEqual(share && 0.012),
  );
});
