// Gradients where a plain chain rule loses a path, its digits or its meaning.
import { compile, einsum, grad, linalg, tensor } from 'lazuli';
import { expectClose } from './support/compare.mjs';
import { gradientsOf } from './support/differences.mjs';
import { startEngine } from './support/engine.mjs';
import { errorOf } from './support/errors.mjs';

await startEngine();

const slopeOf = (use, values, dtype = 'f64') => {
  const x = tensor(values, { dtype });
  return gradientsOf(use(x), [x])[0];
};

describe('a result that was computed from the value', () => {
  const square = compile((w) => w.mul(w));
  const input = tensor([1, 2, 3]).toSlot();
  const skeleton = input.mul(input).intoSkeleton([input]);
  const capturing = (x) => compile((y) => y.mul(x))(tensor([1, 2, 3]));

  test.each([
    ['a compiled function', square],
    ['two of them', (x) => square(square(x.add(1)))],
    ['a function that captures it', capturing],
    ['a skeleton', (x) => skeleton.run([x])],
    ['packed', (x) => x.mul(x).packed()],
    ['filter', (x) => x.filter(x.greater(0))],
    ['unique', (x) => x.unique()],
  ])('by %s is refused, and not left out', (_, compute) => {
    expect(errorOf(() => slopeOf((x) => compute(x).add(x), [1, 2, 3]))).toMatchObject({
      code: 'InvalidArgument',
      message: expect.stringMatching(/already computed from value 0/),
    });
  });

  test('has its gradient inside compile, and through packed weights', () => {
    const slope = compile((x) => grad(square(x).add(x).sum(), [x])[0]);
    expect(slope(tensor([1, 2, 3])).toArray()).toEqual([3, 5, 7]);
    expect(slopeOf((x) => x.packed().mul(x).add(x), [1, 2, 3])).toEqual([3, 5, 7]);
  });

  test('is a value of its own, so a loop can train', () => {
    let w = tensor([2]);
    for (let turn = 0; turn < 3; turn++) w = square(w);
    expect(gradientsOf(w.mul(w), [w])).toEqual([[512]]);
  });
});

describe('zero beats infinity', () => {
  test('where a selection left the element out', () => {
    expect(slopeOf((x) => x.greater(0).where(x.log(), 0), [0, 2])).toEqual([0, 0.5]);
    expect(slopeOf((x) => x.sqrt().slice('1:'), [0, 4])).toEqual([0, 0.25]);
    expect(slopeOf((x) => x.sqrt().take([1]), [0, 4])).toEqual([0, 0.25]);
    expect(slopeOf((x) => x.log().max(), [0, 2])).toEqual([0, 0.5]);
    expect(slopeOf((x) => x.log().relu(), [0, 2])).toEqual([0, 0.5]);
  });

  test('and not where the zero is an underflow', () => {
    expect([1, NaN]).toContainEqual(slopeOf((x) => x.exp().log1p(), 100, 'f32'));
    expect([1, NaN]).toContainEqual(slopeOf((x) => x.exp().log(), 1000));
  });
});

test.each([
  (y) => einsum('bi,bi->b', y, y).sqrt(),
  (y) => y.mul(y).sum(1).sqrt(),
  (y) => y.pow(2).sum(1).pow(0.5),
  (y) => y.mul(y).mean(1).mul(2).sqrt(),
  (y) => y.unsqueeze(1).matmul(y.unsqueeze(2)).sqrt(),
  (y) => linalg.norm(y, 1),
])('the distance %s has a gradient of 0 on a zero row', (distance) => {
  const rows = [
    [0, 0],
    [3, 4],
  ];
  expectClose(slopeOf(distance, rows).flat(), [0, 0, 0.6, 0.8], 1e-15);
});

describe.each([
  ['f32', 1e-5],
  ['f64', 1e-14],
])('no %s rule cancels its digits', (dtype, error) => {
  const nearOne = 1 - 2 ** -20;
  test.each([
    ['sigmoid', [15, 20, -20, 60], (x) => 0.25 / Math.cosh(x / 2) ** 2],
    ['tanh', [5, 9, -20], (x) => 1 / Math.cosh(x) ** 2],
    ['expm1', [-20, -60], Math.exp],
    ['asin', [nearOne, -nearOne], (x) => 1 / Math.sqrt((1 - x) * (1 + x))],
    ['acos', [nearOne], (x) => -1 / Math.sqrt((1 - x) * (1 + x))],
    ['atan', [2 ** 60], (x) => 1 / (x * x)],
  ])('%s', (name, points, exact) => {
    expectClose(
      slopeOf((x) => x[name](), points, dtype),
      points.map(exact),
      error,
    );
  });

  const small = Math.exp(-40);
  test.each([
    ['softmax', (x) => x.softmax().slice(0), [small, -small]],
    ['logSoftmax', (x) => x.logSoftmax().slice(0), [small, -small]],
    ['logSumExp', (x) => x.logSumExp(), [1, small]],
  ])('%s', (_, use, exact) => {
    expectClose(slopeOf(use, [0, -40], dtype), exact, error);
  });
});

test('padding takes no share of a maximum', () => {
  const pool = (x) => x.reshape([1, 1, 1, 1]).maxPool2d(2, { padding: 'same' });
  expect(slopeOf(pool, [-Infinity])).toEqual([1]);
});
