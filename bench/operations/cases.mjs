// Every operation that computes or copies, as [name, NumPy, Lazuli, options?], grouped by the dtypes
// that it runs in. Both sides take inputs by the names in inputs.mjs, and `T` is the dtype. A view is
// timed with the copy that reads it. Where NumPy has no such function, it gets the usual idiom.
//
// Results must match NumPy's, unless the option `compared` gives, for both sides, what must match
// instead; the Python sees the results as `out`.
import * as lazuli from '../../dist/index.js';
import { EVERYDAY } from './everyday.mjs';
import { LINALG } from './linalg.mjs';

const { arange, concat, einsum, eye, fft, full, linalg, linspace, rng, stack } = lazuli;

const FLOATS = ['f32', 'f64'];
const INTEGERS = ['i32', 'i64'];
const NUMBERS = [...FLOATS, ...INTEGERS];

const unary = (name, input, theirs = name) => [
  name,
  `np.${theirs}(${input})`,
  (inputs) => inputs[input][name](),
];
const binary = (name, theirs, [a, b] = ['x', 'y']) => [
  name,
  `np.${theirs}(${a}, ${b})`,
  (inputs) => inputs[a][name](inputs[b]),
];
const power = (exponent, input) => [
  `pow(${exponent})`,
  `${input} ** ${exponent}`,
  (inputs) => inputs[input].pow(exponent),
];
const along = (name, axis, theirs = name) => [
  `${name}(${axis})`,
  `np.${theirs}(m, ${axis})`,
  ({ m }) => m[name](axis),
];
const cast = (dtype, theirs) => [
  `cast(${dtype})`,
  `x.astype('${theirs}')`,
  ({ x }) => x.cast(dtype),
];
const padded = (mode) => [`pad(${mode})`, `np.pad(m, 8, '${mode}')`, ({ m }) => m.pad(8, { mode })];

// The two generators have different streams.
const sameSpread = {
  compared: ['out.std()', (out) => out.cast('f64').std()],
  tolerance: 0.01,
};
// Singular vectors and eigenvectors are free in their signs.
const sameValues = (place) => ({ compared: [`out[${place}]`, (out) => out[place]] });

const SCATTER_ELEMENTS = {
  updateWindowDims: [],
  insertedWindowDims: [0],
  scatterDimsToOperandDims: [0],
  indexVectorDim: 1,
};
const GATHER_ROWS = {
  offsetDims: [1],
  collapsedSliceDims: [0],
  startIndexMap: [0],
  indexVectorDim: 1,
  sliceSizes: [1, 1000],
};

// prettier-ignore
const GROUPS = [
  [NUMBERS, [
    binary('add', 'add'),
    binary('sub', 'subtract'),
    binary('mul', 'multiply'),
    binary('div', 'divide', ['x', 'positive']),
    binary('floorDiv', 'floor_divide', ['x', 'positive']),
    binary('mod', 'mod', ['x', 'positive']),
    binary('pow', 'power', ['positive', 'small']),
    binary('maximum', 'maximum'),
    binary('minimum', 'minimum'),
    ['add(scalar)', 'x + 3', ({ x }) => x.add(3)],
    ['add(row)', 'm + v', ({ m, v }) => m.add(v)],
    ['floorDiv(scalar)', 'x // 7', ({ x }) => x.floorDiv(7)],
    ['mod(scalar)', 'x % 7', ({ x }) => x.mod(7)],
    power(2, 'positive'),
    power(3, 'positive'),
    unary('neg', 'x', 'negative'),
    unary('abs', 'x'),
    unary('sign', 'x'),
    ['relu', 'np.maximum(x, 0)', ({ x }) => x.relu()],
    ['clamp', 'np.clip(x, -5, 5)', ({ x }) => x.clamp(-5, 5)],
    binary('equal', 'equal'),
    binary('notEqual', 'not_equal'),
    binary('less', 'less'),
    binary('greaterEqual', 'greater_equal'),
    ['greater(scalar)', 'x > 0', ({ x }) => x.greater(0)],
    ['where', 'np.where(half, x, y)', ({ half, x, y }) => half.where(x, y)],
    cast('bool', '?'),
    unary('sum', 'x'),
    along('sum', 0),
    along('sum', 1),
    unary('mean', 'x'),
    unary('max', 'x'),
    unary('min', 'x'),
    along('max', 0),
    along('max', 1),
    ['maxAbs', 'np.abs(x).max()', ({ x }) => x.maxAbs()],
    unary('argmax', 'x'),
    unary('argmin', 'x'),
    along('argmax', 0),
    along('argmax', 1),
    unary('cumsum', 'small'),
    ['cummax', 'np.maximum.accumulate(x)', ({ x }) => x.cummax()],
    ['cummin', 'np.minimum.accumulate(x)', ({ x }) => x.cummin()],
    unary('sort', 'x'),
    along('sort', 1),
    unary('argsort', 'distinct'),
    ['topk', 'np.sort(np.partition(x, -100)[-100:])[::-1]', ({ x }) => x.topk(100)],
    ['argtopk', 'argtopk(distinct, 100)', ({ distinct }) => distinct.argtopk(100)],
    unary('unique', 'x'),
    unary('median', 'x'),
    along('median', 1),
    ['quantile', 'np.quantile(x, [0.1, 0.75])', ({ x }) => x.quantile([0.1, 0.75])],
    ['searchSorted', 'np.searchsorted(ordered, x)', ({ ordered, x }) => ordered.searchSorted(x)],
  ]],
  [FLOATS, [
    ...['floor', 'ceil', 'round', 'trunc', 'exp', 'expm1', 'sin', 'cos', 'tan', 'sinh', 'cosh', 'tanh']
      .map((name) => unary(name, 'x')),
    ...['log', 'log2', 'log10', 'log1p', 'sqrt'].map((name) => unary(name, 'positive')),
    unary('asin', 'unit'),
    unary('acos', 'unit'),
    unary('atan', 'x'),
    binary('atan2', 'atan2'),
    ['erf', 'scipy.special.erf(small)', ({ small }) => small.erf()],
    ['sigmoid', '1 / (1 + np.exp(-x))', ({ x }) => x.sigmoid()],
    ...[0.5, -1, -1.5, 1.7, 5].map((exponent) => power(exponent, 'positive')),
    unary('isNaN', 'holes', 'isnan'),
    unary('isFinite', 'holes', 'isfinite'),
    cast('i32', 'i4'),
    cast('i64', 'i8'),
    cast('f16', 'f2'),
    unary('prod', 'nearOne'),
    unary('cumprod', 'nearOne'),
    along('cumsum', 0),
    unary('variance', 'x', 'var'),
    along('std', 0),
    unary('nanSum', 'holes', 'nansum'),
    unary('nanMean', 'holes', 'nanmean'),
    ['softmax', 'softmax(m)', ({ m }) => m.softmax()],
    ['logSoftmax', 'm - log_sum_exp(m)', ({ m }) => m.logSoftmax()],
    ['logSumExp', 'log_sum_exp(m)', ({ m }) => m.logSumExp(1, { keepDims: true })],
    ['histogram', 'np.histogram(x, ordered)[0]', ({ x, ordered }) => x.histogram(ordered)],
    ['histogram(even)', 'np.histogram(x, 1000, (-10, 10))[0]', ({ x, evenEdges }) => x.histogram(evenEdges),
      { tolerance: 0.01 }], // NumPy rounds the edges its own way

    ['asContiguous(transposed)', 'm.T.copy()', ({ m }) => m.transpose().asContiguous()],
    ['asContiguous(stepped)', 'x[::2].copy()', ({ x }) => x.slice('::2').asContiguous()],
    ['flip', 'x[::-1].copy()', ({ x }) => x.flip().asContiguous()],
    ['broadcast', 'np.broadcast_to(v, (1000, 1000)).copy()', ({ v }) => v.broadcast([1000, 1000]).asContiguous()],
    ['slidingWindow', 'windows(x[:125_000], 8).copy()', ({ x }) => x.slice(':125000').slidingWindow(8).asContiguous()],
    ['concat', 'np.concatenate([m, m2], 1)', ({ m, m2 }) => concat([m, m2], 1)],
    ['stack', 'np.stack([x, y], 1)', ({ x, y }) => stack([x, y], 1)],
    ['tile', 'np.tile(v, 1000)', ({ v }) => v.tile(1000)],
    ...['constant', 'edge', 'reflect', 'wrap'].map(padded),
    ['withSlice', 'changed(m, lambda c: np.copyto(c[1:-1, 1:-1], m2[2:, 2:]))',
      ({ m, m2 }) => m.withSlice(['1:-1', '1:-1'], m2.slice('2:', '2:'))],
    ['take', 'x.take(places)', ({ x, places }) => x.take(places)],
    ['take(rows)', 'm.take(lines, 0)', ({ m, lines }) => m.take(lines, 0)],
    ['take(columns)', 'm.take(lines, 1)', ({ m, lines }) => m.take(lines, 1)],
    ['takeAlong', 'np.take_along_axis(m, orders, 1)', ({ m, orders }) => m.takeAlong(orders, 1)],
    ['gather', 'm[lines]', ({ m, lines }) => m.gather(lines, GATHER_ROWS)],
    ['scatter', 'changed(x, lambda c: c.put(shuffled, y))', ({ x, shuffled, y }) => x.scatter(shuffled, y, SCATTER_ELEMENTS)],
    ['scatter(add)', 'changed(x, lambda c: np.add.at(c, places, y))',
      ({ x, places, y }) => x.scatter(places, y, SCATTER_ELEMENTS, { combine: 'add' })],
    ['oneHot', 'np.eye(1000, dtype=T)[lines]', ({ lines, T }) => lines.oneHot(1000, { dtype: T })],
    ['filter(half)', 'x[half]', ({ x, half }) => x.filter(half)],
    ['filter(sparse)', 'x[sparse]', ({ x, sparse }) => x.filter(sparse)],

    ['full', 'np.full(N, 3, T)', ({ T }) => full([1e6], 3, { dtype: T })],
    ['arange', 'np.arange(N, dtype=T)', ({ T }) => arange(1e6, { dtype: T })],
    ['linspace', 'np.linspace(0, 1, N, dtype=T)', ({ T }) => linspace(0, 1, 1e6, { dtype: T })],
    ['eye', 'np.eye(1000, dtype=T)', ({ T }) => eye(1000, { dtype: T })],
    ['uniform', 'generator.random(N, T)', ({ T }) => rng(1).uniform([1e6], { dtype: T }), sameSpread],
    ['normal', 'generator.standard_normal(N, T)', ({ T }) => rng(1).normal([1e6], { dtype: T }), sameSpread],

    ['matmul', 'm @ m2', ({ m, m2 }) => m.matmul(m2)],
    ['matmul(batched)', 'batch @ batch', ({ batch }) => batch.matmul(batch)],
    ['matmul(matrix, vector)', 'm @ v', ({ m, v }) => m.matmul(v)],
    ['matmul(vector, matrix)', 'v @ m', ({ m, v }) => v.matmul(m)],
    ['matmul(vector, vector)', 'x @ y', ({ x, y }) => x.matmul(y)],
    ['einsum', "np.einsum('ij,ij->i', m, m2)", ({ m, m2 }) => einsum('ij,ij->i', m, m2)],
    ['conv2d', 'np.tensordot(windows(images, (3, 3), (1, 2)), filters, ([4, 5, 3], [0, 1, 2]))',
      ({ images, filters }) => images.conv2d(filters)],
    ['maxPool2d', 'pooled(images, np.maximum)', ({ images }) => images.maxPool2d(2)],
    ['avgPool2d', 'pooled(images, np.add) / 4', ({ images }) => images.avgPool2d(2)],
    ['norm', 'np.linalg.norm(x)', ({ x }) => linalg.norm(x)],
    ['fft', 'np.fft.fft(spectra)', ({ spectra }) => fft.fft(spectra)],
    ['ifft', 'np.fft.ifft(spectra)', ({ spectra }) => fft.ifft(spectra)],
    ['rfft', 'np.fft.rfft(signals)', ({ signals }) => fft.rfft(signals)],
    ['irfft', 'np.fft.irfft(spectra[:, :513])', ({ spectra }) => fft.irfft(spectra.slice(null, ':513'))],
    ['mul(complex)', 'spectra * spectra', ({ spectra }) => spectra.mul(spectra)],
    ['div(complex)', '1 / spectra', ({ spectra }) => spectra.reciprocal()],
    ['abs(complex)', 'abs(spectra)', ({ spectra }) => spectra.abs()],
    ['exp(complex)', 'np.exp(spectra)', ({ spectra }) => spectra.exp()],
    ['sqrt(complex)', 'np.sqrt(spectra)', ({ spectra }) => spectra.sqrt()],
  ]],
  // NumPy does these in f64, whatever the dtype.
  [['f64'], [
    ['solve', 'np.linalg.solve(definite, square)', ({ definite, square }) => linalg.solve(definite, square)],
    ['inv', 'np.linalg.inv(definite)', ({ definite }) => linalg.inv(definite)],
    ['det', 'np.linalg.det(definite)', ({ definite }) => linalg.det(definite)],
    ['cholesky', 'np.linalg.cholesky(definite)', ({ definite }) => linalg.cholesky(definite)],
    ['qr', 'np.linalg.qr(square)', ({ square }) => linalg.qr(square), { compared: ['abs(out[1])', (out) => out[1].abs()] }],
    ['eigh', 'np.linalg.eigh(definite)', ({ definite }) => linalg.eigh(definite), sameValues(0)],
    ['svd', 'np.linalg.svd(square, full_matrices=False)', ({ square }) => linalg.svd(square), sameValues(1)],
    ['lstsq', 'np.linalg.lstsq(tall, v)[0]', ({ tall, v }) => linalg.lstsq(tall, v)],
    ['bincount(weights)', 'np.bincount(labels, x, 1000)', ({ labels, x }) => labels.bincount(1000, { weights: x })],
    cast('f32', 'f4'),
  ]],
  [['f32'], [cast('f64', 'f8')]],
  [INTEGERS, [
    binary('and', 'bitwise_and'),
    binary('or', 'bitwise_or'),
    binary('xor', 'bitwise_xor'),
    unary('not', 'x', 'invert'),
    ['shiftLeft', 'x << 3', ({ x }) => x.shiftLeft(3)],
    ['shiftRight', 'x >> 3', ({ x }) => x.shiftRight(3)],
    cast('f32', 'f4'),
    cast('f64', 'f8'),
    cast('u8', 'u1'),
    ['bincount', 'np.bincount(positive, minlength=1000)', ({ positive }) => positive.bincount(1000)],
    ['integers', 'generator.integers(0, 1000, N, T)', ({ T }) => rng(1).integers([1e6], { high: 1000, dtype: T }), sameSpread],
    ['matmul', 'square @ square', ({ square }) => square.matmul(square)],
  ]],
  [['i32'], [
    cast('i64', 'i8'),
    ['permutation', 'generator.permutation(N)', () => rng(1).permutation(1e6), sameSpread],
  ]],
  [['bool'], [
    binary('and', 'logical_and', ['half', 'sparse']),
    binary('or', 'logical_or', ['half', 'sparse']),
    unary('not', 'half', 'logical_not'),
    unary('sum', 'half'),
    // Inputs on which neither can stop early.
    unary('any', 'nothing'),
    unary('all', 'everything'),
    ['nonzero', 'np.argwhere(half)', ({ half }) => half.nonzero()],
  ]],
];

export const CASES = [...GROUPS, ...EVERYDAY, ...LINALG].flatMap(([dtypes, rows]) =>
  rows.flatMap(([name, theirs, ours, options]) =>
    dtypes.map((dtype) => ({ name: `${name} ${dtype}`, dtype, theirs, ours, ...options })),
  ),
);
