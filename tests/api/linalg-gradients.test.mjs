// First and second derivatives of the solvers, decompositions and transforms, against differences.
import { beforeAll, expect, test } from '@jest/globals';
import {
  complex,
  concat,
  dim,
  eye,
  fft,
  grad,
  intoSkeleton,
  linalg,
  slot,
  tensor,
  zeros,
} from 'lazuli';
import { expectDerivatives, gradientsOf } from './support/differences.mjs';
import { startEngine } from './support/engine.mjs';
import { errorOf } from './support/errors.mjs';
import {
  distance,
  lowerOf,
  matrixOf,
  transposed,
  withSingularValues,
} from './support/matrices.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(63);
const noise = (...shape) => random.uniform('f64', shape);
/** A dominant diagonal of distinct values keeps every derivative moderate. */
const tame = (...shape) =>
  noise(...shape)
    .mul(0.2)
    .add(matrixOf(...shape.slice(-2), (i, j) => (i === j ? 1 + i : 0)))
    .materialize();
/** Squared, since a vector's sign may flip between neighbouring inputs. */
const unsigned = (results) => concat(results.map((x) => x.mul(x).reshape([-1])));

test.each(['inv', 'det'])('%s', (name) => {
  expectDerivatives(random, (a) => linalg[name](a), [tame(2, 3, 3)]);
});

test('solve, with each way to broadcast', () => {
  expectDerivatives(random, linalg.solve, [tame(2, 3, 3), noise(3)]);
  expectDerivatives(random, linalg.solve, [tame(3, 3), noise(2, 3, 2)]);
});

test.each([
  [3, 3],
  [4, 2],
  [2, 4],
])('qr, svd and lstsq of %i by %i', (m, n) => {
  expectDerivatives(random, (a) => unsigned(linalg.qr(a)), [tame(2, m, n)]);
  expectDerivatives(random, (a) => unsigned(linalg.svd(a)), [tame(2, m, n)]);
  expectDerivatives(random, linalg.lstsq, [tame(m, n), noise(m, 2)]);
});

test('eigh and cholesky, of a symmetric matrix and of a triangle', () => {
  for (const inputOf of [(a) => a.add(transposed(a)), lowerOf]) {
    expectDerivatives(random, (a) => unsigned(linalg.eigh(inputOf(a))), [tame(2, 3, 3)]);
    expectDerivatives(random, (a) => linalg.cholesky(inputOf(a)), [tame(2, 3, 3)]);
  }
});

test('lstsq, along matrices of one deficient rank', () => {
  const b = noise(4);
  expectDerivatives(random, (u, v) => linalg.lstsq(u.matmul(v), b), [tame(4, 2), tame(2, 3)]);
});

test('norm, whose gradient is a unit vector at any scale and 0 at 0', () => {
  expectDerivatives(random, (x) => linalg.norm(x, 0), [noise(3, 2)]);
  const x = tensor([2 ** 1000, 1, 2 ** -1000, 0].map((scale) => [3 * scale, -4 * scale]));
  const expected = tensor([...Array(3).fill([0.6, -0.8]), [0, 0]]);
  expect(distance(grad(linalg.norm(x, 1).sum(), [x])[0], expected)).toBeLessThan(1e-15);
});

test.each(['fft', 'ifft', 'rfft', 'irfft'])('%s, cropped and padded', (name) => {
  const transform = (options) => (re, im) => {
    const result = fft[name](name === 'rfft' ? re.add(im) : complex(re, im), options);
    return concat([result.real(), result.imag()]);
  };
  for (const options of [{}, { axis: 0, n: 4 }, { axis: 0, n: 11 }, { n: 8 }])
    expectDerivatives(random, transform(options), [noise(5, 3), noise(5, 3)]);
});

test("a singular matrix's determinant has its cofactors as its gradient", () => {
  for (const [values, cofactors] of [
    [[1, 2, 3, 6], [6, -3, -2, 1]],
    [[0, 2, 0, 5], [5, 0, -2, 0]],
    [[0, 0, 0, 0], [0, 0, 0, 0]],
  ]) {
    const a = tensor(values, { shape: [2, 2] });
    const [gradient] = grad(linalg.det(a), [a]);
    expect(distance(gradient.reshape([4]), tensor(cofactors))).toBeLessThan(1e-14);
  }
}); // prettier-ignore

test('repeated and zero values matter only to a loss that depends on their vectors', () => {
  const identity = eye(3).materialize();
  expect(gradientsOf(linalg.eigh(identity)[0], [identity])).toEqual([identity.toArray()]);
  expect(gradientsOf(linalg.svd(identity)[1], [identity])).toEqual([identity.toArray()]);
  const flat = zeros([3, 2]).withSlice([0, 0], 2).materialize();
  expect(distance(grad(linalg.svd(flat)[1].slice(0), [flat])[0], flat.div(2))).toBe(0);
  const [w, v] = linalg.eigh(identity);
  for (const [a, result] of [
    [identity, v],
    [identity, v.mul(w).matmul(v.transpose())],
    [identity, linalg.svd(identity)[2]],
    [flat, linalg.svd(flat)[0].slice(2, 1)],
  ]) {
    const error = errorOf(() => gradientsOf(result, [a]));
    expect([error.code, error.message]).toEqual([
      'SingularMatrix',
      expect.stringMatching(
        /grad: the vectors of eig, eigh or svd.* two values are equal, or s is 0$/,
      ),
    ]);
  }
});

test('gradients keep f32, and work at symbolic sizes', () => {
  const lossOf = (a) => {
    const gram = a.transpose().matmul(a);
    return [
      linalg.svd(a)[0],
      linalg.qr(a)[0],
      linalg.eigh(gram)[1],
      linalg.cholesky(gram),
      linalg.lstsq(a, a.sin()),
      fft.rfft(a, { axis: 0 }).real(),
    ].reduce((sum, x) => sum.add(x.cos().sum()), linalg.det(gram));
  };
  const a = slot([dim('m'), 3], 'f32');
  const skeleton = intoSkeleton(grad(lossOf(a), [a]), [a]);
  for (const m of [4, 7]) {
    const input = withSingularValues(random, m, 3, [1.5, 1, 0.5]);
    const [gradient] = skeleton.run([input.cast('f32').materialize()]);
    expect(gradient.dtype).toBe('f32');
    expect(distance(gradient, grad(lossOf(input), [input])[0])).toBeLessThan(1e-4);
  }
});
