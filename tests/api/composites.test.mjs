// What the conformance cases cannot show of composed operations: gradients at awkward points,
// errors, symbolic shapes, and what they keep alive.
import * as lazuli from 'lazuli';
import { expectClose } from './support/compare.mjs';
import { expectDerivatives, gradientsOf } from './support/differences.mjs';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const { canCast, compile, dim, grad, resultType, scalar, scope, slot, tensor } = lazuli;

const slopes = (name, points, ...given) => {
  const x = tensor(points);
  return gradientsOf(x[name](...given), [x])[0];
};

describe('gradients', () => {
  const random = new Random(1);

  test.each([
    [(x) => x.asinh(), -3, 3],
    [(x) => x.acosh(), 1.5, 9],
    [(x) => x.atanh(), -0.8, 0.8],
    [(x) => x.cbrt(), -3, -0.5],
    [(x) => x.exp2(), -3, 2],
    [(x) => x.erfc(), -3, 3],
    [(x) => x.erfInv(), -0.9, 0.9],
    [(x) => x.lgamma(), 0.5, 15],
    [(x) => x.lgamma(), -2.8, -2.2],
    [(x) => x.digamma(), 0.5, 15],
    [(x) => x.digamma(), -2.7, -2.3],
    [(x) => x.hypot(x.flip().add(4)), -3, 3],
    [(x) => x.logAddExp(x.flip()), -3, 3],
    [(x) => x.cumsum(0, { reverse: true, includeInitial: true }), -1, 1],
    [(x) => x.topk(2, 0, { smallest: true }), -1, 1],
    [(x) => x.mul(3).interp(x.abs().cumsum().sub(2), x.cos()), 0.5, 1],
    [(x) => x.add(lazuli.arange(7)).polyfit(x.exp(), 2), -0.3, 0.3],
    [(x) => x.reshape([1, 7, 1]).resize(10), -1, 1],
    [(x) => x.reshape([1, 7, 1, 1, 1]).avgPool3d(2, { padding: 'same' }), -1, 1],
    [(x) => x.cov({ y: x.sin() }), -1, 1],
    [(x) => x.mul(9).unwrap(), -1, 1],
  ])('of %s from %d to %d match differences, to the second order', (fn, low, high) => {
    expectDerivatives(random, fn, [random.uniform('f64', [7], low, high)]);
  });

  // Each slope is from the derivative's formula.
  const EULER = 0.5772156649015329;
  test.each(
    [
      ['asinh', [0, -0, 1e-300, -1e30, 1e300], [1, 1, 1, 1e-30, 1e-300]],
      ['acosh', [1, 1e300], [Infinity, 1e-300]],
      ['atanh', [0, 1], [1, Infinity]],
      ['cbrt', [0, -0, -8, Infinity], [Infinity, Infinity, 1 / 12, 0]],
      ['exp2', [0, 0.5, -3], [1, Math.SQRT2, 1 / 8].map((y) => y * Math.LN2)],
      ['erfc', [0, 20, Infinity], [1, Math.exp(-400), 0].map((y) => (-2 / Math.sqrt(Math.PI)) * y)],
      ['erfInv', [0, 1, -1], [Math.sqrt(Math.PI) / 2, Infinity, Infinity]],
      ['lgamma', [1, 2, 1e-200], [-EULER, 1 - EULER, -1e200]],
      ['digamma', [1, 0.5], [Math.PI ** 2 / 6, Math.PI ** 2 / 2]],
      ['hypot', [0, 1e-300, -1e300], [0, 1, -1], 0],
      ['logAddExp', [0, -Infinity, Infinity, -30], [0.5, 0, 1, 1 / (1 + Math.exp(30))], 0],
      ['copySign', [2, -2, 0], [-1, 1, 0], -1],
      ['nextAfter', [0, 1], [1, 1], 9],
      ['round', [0.123, 1e308], [0, 0], 2],
      ['nanToNum', [NaN, Infinity, 2], [0, 0, 1]],
      ['nanMax', [NaN, 1, 2], [0, 0, 1]],
      ['nanVariance', [NaN, 1, 3], [0, -1, 1]],
      ['nanStd', [NaN, 3, 3], [0, 0, 0]],
      ['nanMedian', [NaN, 1, 3], [0, 0.5, 0.5]],
      ['interp', [-1, 0, 0.5, 1, 3, Infinity], [0, 2, 2, -5, 0, 0], [0, 1, 1, 2], [0, 2, 5, 0]],
    ].map(([name, points, expected, ...given]) => [name, points, expected, given]),
  )('of %s at %j', (name, points, expected, given) => {
    expectClose(slopes(name, points, ...given), expected, 1e-13);
  });

  test('of logAddExp has its curvature at a tie', () => {
    const x = tensor(3);
    expect(grad(grad(x.logAddExp(3), [x])[0], [x])[0].item()).toBe(0.25);
  });

  test('of interp pass by a repeated point', () => {
    const [xp, fp] = [tensor([0, 1, 1, 2]), tensor([0, 2, 5, 1])];
    expect(gradientsOf(tensor([0.5]).interp(xp, fp), [xp, fp])).toEqual([
      [-1, -1, 0, 0],
      [0.5, 0.5, 0, 0],
    ]);
  });
});

describe('an error', () => {
  const x = tensor([1, 2, 3]);

  test.each([
    ['hypot', [[1, 2]], /\[3\] and \[2\]/],
    ['roll', [1, 4], /axis 4 .* \[3\]/],
    ['diff', [0, { order: 2 }], /'order'; the options are n, prepend, append/],
    ['tril', [-1], /\{ k \}, got -1/],
    ['conv1d', [x], /rank 3, got shape \[3\]/],
    ['histogram', [0], /from 1 up, got 0/],
    ['nanQuantile', [2], /from 0 to 1/],
    ['cumsum', [1, { reverse: true }], /axis 1/],
    ['outer', ['x'], /got 'x'/],
    ['add', [[1, 'two', 3]], /entry at \[1\]/],
  ])('in %s has that name, and its cause', (name, given, cause) => {
    const { message } = errorOf(() => x[name](...given));
    expect(message).toMatch(new RegExp(`^${name}: `));
    expect(message).toMatch(cause);
  });

  test('in the data has the name too', () => {
    expect(errorOf(() => x.interp(x.neg(), x).data()).message).toMatch('interp: xp must ascend');
    const weights = [1, -1, 0];
    expect(errorOf(() => x.average(0, { weights }).item()).message).toMatch('average: the weights');
  });
});

describe('symbolic sizes', () => {
  const n = dim('n');
  const x = slot(n, 'f32');

  test('stay simple, so that results still broadcast with their inputs', () => {
    const same = [x.convolve([1, 2], { mode: 'same' }), x.roll(1), x.gradient(), x.diag().diag()];
    for (const y of [...same, x.unwrap(), x.diff(0, { prepend: 0 })]) expect(y.shape).toEqual([n]);
    expect(x.split([2]).map((part) => String(part.size))).toEqual(['2', 'n - 2']);
  });

  test('are checked where the result assumes something of them', () => {
    const run = (y) => y.intoSkeleton([x]).run([tensor([1, 2, 3], { dtype: 'f32' })]);
    expect(codeOf(() => run(x.convolve([1, 1, 1, 1], { mode: 'same' })))).toBe('SlotMismatch');
    expect(codeOf(() => run(x.split(2)[0]))).toBe('SlotMismatch');
    expect(codeOf(() => x.unstack())).toBe('InvalidArgument');
    expect(codeOf(() => x.convolve(x))).toBe('InvalidArgument');
  });
});

test('composites run in compile, and take the dtype beside a scalar()', () => {
  const fn = (x, s) => [x.hypot(s), x.mul(s.exp2()), x.repeat([1, 2]), x.isIn([3]), x.histogram(2)];
  const results = compile(fn)(tensor([3, 0], { dtype: 'f32' }), scalar(4));
  expect(results.map((y) => [y.dtype, y.toArray()])).toEqual([
    ['f32', [5, 4]],
    ['f32', [48, 0]],
    ['f32', [3, 0, 0]],
    ['bool', [true, false]],
    ['i32', [1, 1]],
  ]);
});

test('a composite with nothing to do still gives a value of its own', () => {
  const x = tensor([1, 2], { dtype: 'i32' });
  const results = [x.diff(0, { n: 0 }), x.nanToNum(), x.round(1), x.roll([], []), x.unsqueeze([])];
  for (const y of [...results, ...lazuli.broadcastAll([x]), ...lazuli.meshgrid([x])]) y.dispose();
  expect(x.toArray()).toEqual([1, 2]);
});

test('zerosLike and its kin neither compute nor keep their operand', () => {
  let made;
  const cost = costOf(() => {
    made = scope(() => {
      const x = tensor(new Float32Array(2 ** 18)).exp();
      return [lazuli.zerosLike(x), lazuli.onesLike(x), lazuli.fullLike(x, 2)];
    });
  });
  expect(cost.liveBytes).toBeLessThan(2 ** 10);
  expect(made.map((y) => y.mean().item())).toEqual([0, 1, 2]);
  expect(lazuli.onesLike(slot(2, 'u8')).data()).toEqual(Uint8Array.of(1, 1));
});

test('allClose gives a boolean', () => {
  const x = tensor([1, Infinity]);
  expect([x.allClose([1 + 1e-9, Infinity]), x.allClose(1), x.allClose(x.neg())]).toEqual([
    true,
    false,
    false,
  ]);
});

test('resultType and canCast answer as NumPy does', () => {
  expect(resultType('u8', 'i8')).toBe('i16');
  expect(resultType('u8', 'i8', 'f16')).toBe('f16');
  expect(resultType(1.5, tensor([1], { dtype: 'f32' }), 2)).toBe('f32');
  expect(resultType('i8', 1.5)).toBe('f64');
  const pairs = ['i8 i16', 'i64 f64', 'bool u8', 'i8 u64', 'i32 f32', 'f16 i64', 'u64 u128'];
  const answers = pairs.map((pair) => canCast(...pair.split(' ')));
  expect(answers).toEqual([true, true, true, false, false, false, false]);
  expect(codeOf(() => canCast('float32', 'f64'))).toBe('UnsupportedDType');
});
