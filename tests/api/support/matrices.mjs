// Matrices with known properties, and measures of how well a decomposition fits one.
import { eye, tensor } from 'lazuli';

export const EPSILON = { f32: 2 ** -23, f64: 2 ** -52 };

export const transposed = (x) => x.transpose([...Array(x.rank - 2).keys(), x.rank - 1, x.rank - 2]);

/** The largest difference, in f64. It is NaN if any is. */
export const distance = (x, y) => (x.size === 0 ? 0 : x.cast('f64').sub(y).maxAbs().item());

export const product = (...factors) =>
  factors.map((factor) => factor.cast('f64')).reduce((left, right) => left.matmul(right));

/** How far the columns are from orthonormal. */
export const skewness = (q) => distance(product(transposed(q), q), eye(q.shape.at(-1)));

/** The first columns of a product of three random reflections. */
export function orthonormal(random, rows, columns) {
  let q = eye(rows).slice(null, [0, columns]);
  for (let i = 0; i < 3; i++) {
    const v = random.uniform('f64', [rows, 1]);
    q = q.sub(v.matmul(v.transpose().matmul(q)).mul(2).div(v.mul(v).sum()));
  }
  return q.materialize();
}

export const listOf = (count, valueAt) => Array.from({ length: count }, (_, i) => valueAt(i));

/** Descending magnitudes that are known to trouble decompositions. The largest is about 1. */
export const SPECTRA = {
  even: (k) => listOf(k, (i) => 1 - i / k),
  illConditioned: (k) => listOf(k, (i) => 1e-18 ** (i / k)),
  rankDeficient: (k) => listOf(k, (i) => (i < k / 3 ? 1 - i / k : 0)),
  rankOne: (k) => listOf(k, (i) => (i === 0 ? 1 : 0)),
  clustered: (k) => listOf(k, (i) => (i < k / 2 ? 1 : 0.5) - i * 1e-15),
  repeated: (k) => listOf(k, () => 1),
};

export const withSingularValues = (random, rows, columns, values) =>
  orthonormal(random, rows, values.length)
    .mul(tensor(values))
    .matmul(orthonormal(random, columns, values.length).transpose())
    .materialize();

export function withEigenvalues(random, values) {
  const q = orthonormal(random, values.length, values.length);
  return symmetric(q.mul(tensor(values)).matmul(q.transpose()));
}

export const symmetric = (x) => x.add(transposed(x)).div(2).materialize();

export const matrixOf = (rows, columns, valueAt) =>
  tensor(
    listOf(rows * columns, (i) => valueAt(Math.floor(i / columns), i % columns)),
    { shape: [rows, columns] },
  );

export const lowerOf = (x) =>
  matrixOf(...x.shape.slice(-2), (i, j) => i - j)
    .greaterEqual(0)
    .where(x, 0);

export const diagonal = (values) =>
  matrixOf(values.length, values.length, (i, j) => (i === j ? values[i] : 0));

/** Matrices whose structure, and not their spectrum, is the difficulty. */
export const STRUCTURES = {
  zero: () => 0,
  ones: () => 1,
  identity: (i, j) => Number(i === j),
  shift: (i, j) => Number(i + 1 === j),
  exchange: (i, j, n) => Number(i + j === n - 1),
  hilbert: (i, j) => 1 / (i + j + 1),
  wilkinson: (i, j, n) => (i === j ? Math.abs(i - (n - 1) / 2) : Number(Math.abs(i - j) === 1)),
  gradedDown: (i, j, n) => Math.cos(i * j) * 1e-150 ** ((i + j) / n),
  gradedUp: (i, j, n) => Math.cos(i * j) * 1e-150 ** ((2 * n - 2 - i - j) / n),
  gradedInward: (i, j, n) =>
    Math.abs(i - j) > 1 ? 0 : 1e-200 ** (Math.min(i + j, 2 * n - 2 - i - j) / n),
};
