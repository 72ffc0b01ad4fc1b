// The Python array API standard, 2025.12, with its linalg and fft extensions. Each function is one
// call here, with the options that the standard gives it. The conformance cases check the values.
import * as lazuli from 'lazuli';
import { startEngine } from './support/engine.mjs';

await startEngine();
const { fft, linalg, tensor } = lazuli;

const v = tensor([0.5, 0.25, 0.75]);
const m = tensor([4, 1, 0, 1, 3, 1, 0, 1, 2], { shape: [3, 3] });
const n = tensor([2, 0, 1], { dtype: 'i32' });
const p = tensor([true, false, true]);
const z = () => lazuli.complex(v, 1);
const f32 = { dtype: 'f32' };
const kept = { keepDims: true };

/** Rows for methods that take the same arguments. `name:ours` is one that we call otherwise. */
const methods = (names, subject, ...given) =>
  Object.fromEntries(
    names.split(/\s+/).map((entry) => {
      const [name, ours = name] = entry.split(':');
      return [name, () => subject[ours](...given)];
    }),
  );

const transforms = (names, signal, options) =>
  Object.fromEntries(
    names.split(' ').map((name) => [`fft.${name}`, () => fft[name](signal(), options)]),
  );

const STANDARD = {
  arange: () => lazuli.arange(1, 9, 2, f32),
  asarray: () => tensor([1, 2], f32),
  empty: () => lazuli.zeros([2, 3], f32),
  empty_like: () => lazuli.zerosLike(m, f32),
  eye: () => lazuli.eye(2, { columns: 3, k: 1, ...f32 }),
  from_dlpack: null,
  full: () => lazuli.full(2, 7, f32),
  full_like: () => lazuli.fullLike(m, 7, f32),
  linspace: () => lazuli.linspace(0, 1, 4, { endpoint: false, ...f32 }),
  meshgrid: () => lazuli.meshgrid([v, v], { indexing: 'ij' }),
  ones: () => lazuli.ones(2, f32),
  ones_like: () => lazuli.onesLike(m, f32),
  ...methods('tril triu', m, { k: 1 }),
  zeros: () => lazuli.zeros(2, f32),
  zeros_like: () => lazuli.zerosLike(m, f32),

  astype: () => v.cast('f32'),
  can_cast: () => lazuli.canCast(n, 'f64'),
  finfo: () => lazuli.dtypeInfo('f32').eps,
  iinfo: () => lazuli.dtypeInfo('i8').max,
  isdtype: () => lazuli.dtypeInfo('u8').kind === 'uint',
  result_type: () => lazuli.resultType(n, 'f32', 1),

  ...methods(
    `abs acos acosh asin asinh atan atanh ceil cos cosh exp expm1 floor isfinite:isFinite isinf:isInf
    isnan:isNaN log log1p log2 log10 negative:neg positive:asContiguous reciprocal round sign
    signbit:signBit sin sinh square sqrt tan tanh trunc`,
    v,
  ),
  ...methods(
    `add atan2 copysign:copySign divide:div equal floor_divide:floorDiv greater
    greater_equal:greaterEqual hypot less less_equal:lessEqual logaddexp:logAddExp maximum minimum
    multiply:mul nextafter:nextAfter not_equal:notEqual pow remainder:mod subtract:sub`,
    m,
    v,
  ),
  ...methods(
    `bitwise_and:and bitwise_or:or bitwise_xor:xor bitwise_left_shift:shiftLeft
    bitwise_right_shift:shiftRight`,
    n,
    n,
  ),
  ...methods('logical_and:and logical_or:or logical_xor:xor', p, p),
  bitwise_invert: () => n.not(),
  logical_not: () => p.not(),
  clip: () => v.clamp(0.3, 0.6),
  conj: () => z().conj(),
  imag: () => z().imag(),
  real: () => z().real(),

  take: () => m.take(n, 1),
  take_along_axis: () => v.takeAlong(n, 0),
  matmul: () => m.matmul(v),
  matrix_transpose: () => m.swapAxes(-1, -2),
  tensordot: () => m.tensordot(m, [[0], [1]]),
  vecdot: () => m.vecdot(m, -2),

  broadcast_arrays: () => lazuli.broadcastAll([m, v]),
  broadcast_shapes: () => lazuli.broadcastShapes([2, 1], [3]),
  broadcast_to: () => v.broadcast([2, 3]),
  concat: () => lazuli.concat([m, v], null),
  expand_dims: () => v.unsqueeze([0, 2]),
  flip: () => m.flip([0, 1]),
  moveaxis: () => m.moveAxis([0], [1]),
  permute_dims: () => m.transpose([1, 0]),
  repeat: () => m.repeat(n, 1),
  reshape: () => m.reshape([-1]),
  roll: () => m.roll([1, 2], [0, 1]),
  squeeze: () => m.slice([0, 1]).squeeze([0]),
  stack: () => lazuli.stack([v, v], 1),
  tile: () => v.tile([2, 2]),
  unstack: () => m.unstack(1),

  ...methods('argmax argmin count_nonzero:countNonzero max mean min all any', m, 1, kept),
  ...methods('std var:variance', m, 1, { ddof: 1, ...kept }),
  ...methods('sum prod', m, 1, { ...f32, ...kept }),
  ...methods('cumulative_sum:cumsum cumulative_prod:cumprod', m, 1, {
    includeInitial: true,
    ...f32,
  }),
  ...methods('argsort sort', m, 0, { descending: true }),
  nonzero: () => m.nonzero(),
  searchsorted: () => v.searchSorted(m, { side: 'right', sorter: v.argsort() }),
  where: () => p.where(v, 0),
  isin: () => m.isIn(n, { invert: true }),
  ...methods('unique_all:uniqueAll unique_counts:uniqueAll unique_inverse:uniqueAll', m),
  unique_values: () => m.unique(),
  diff: () => m.diff(0, { n: 2, prepend: m, append: m }),

  'linalg.cholesky': () => linalg.cholesky(m, { upper: true }),
  'linalg.cross': () => m.cross(m, -2),
  'linalg.det': () => linalg.det(m),
  'linalg.diagonal': () => m.diagonal({ offset: 1, axis1: -2, axis2: -1 }),
  'linalg.eig': () => linalg.eig(m),
  'linalg.eigh': () => linalg.eigh(m),
  'linalg.eigvals': () => linalg.eigvals(m),
  'linalg.eigvalsh': () => linalg.eigvalsh(m),
  'linalg.inv': () => linalg.inv(m),
  'linalg.matmul': () => m.matmul(m),
  'linalg.matrix_norm': () => linalg.norm(m, [-2, -1], { ord: 'nuc', ...kept }),
  'linalg.matrix_power': () => linalg.matrixPower(m, -2),
  'linalg.matrix_rank': () => linalg.matrixRank(m, { rtol: 0.1 }),
  'linalg.matrix_transpose': () => m.swapAxes(-1, -2),
  'linalg.outer': () => v.outer(v),
  'linalg.pinv': () => linalg.pinv(m, { rtol: 0.1 }),
  'linalg.qr': () => linalg.qr(m, { full: true }),
  'linalg.slogdet': () => linalg.slogdet(m),
  'linalg.solve': () => linalg.solve(m, v),
  'linalg.svd': () => linalg.svd(m, { full: true }),
  'linalg.svdvals': () => linalg.svdvals(m),
  'linalg.tensordot': () => m.tensordot(m, 1),
  'linalg.trace': () => m.trace({ offset: 1, axis1: -2, axis2: -1, ...f32 }),
  'linalg.vecdot': () => m.vecdot(v),
  'linalg.vector_norm': () => linalg.norm(m, 1, { ord: 1, ...kept }),

  ...transforms('fft ifft irfft hfft', z, { n: 4, axis: 0, norm: 'ortho' }),
  ...transforms('rfft ihfft', () => v, { n: 4, axis: 0, norm: 'ortho' }),
  ...transforms('fftn ifftn irfftn', z, { axes: [0], norm: 'ortho' }),
  ...transforms('rfftn', () => m, { axes: [0, 1], norm: 'ortho' }),
  'fft.fftfreq': () => fft.fftfreq(4, { d: 0.5, ...f32 }),
  'fft.rfftfreq': () => fft.rfftfreq(4, { d: 0.5, ...f32 }),
  'fft.fftshift': () => fft.fftshift(m, { axes: [0] }),
  'fft.ifftshift': () => fft.ifftshift(m, { axes: [0] }),
};

const STILL_LACKING = new Set([
  ...['conj', 'imag', 'real'],
  ...`cholesky eig eigvals eigvalsh matrix_norm matrix_power matrix_rank pinv qr slogdet svd svdvals
  vector_norm`
    .split(/\s+/)
    .map((name) => `linalg.${name}`),
  ...Object.keys(STANDARD).filter((name) => name.startsWith('fft.')),
]);

/** Runs every tensor in a result, and gives all that it holds. */
const contentsOf = (result) =>
  result.dtype
    ? [...result.data()]
    : typeof result === 'object'
      ? Object.values(result).flatMap(contentsOf)
      : [result];

test('the standard has 174 functions, and all but from_dlpack have a call', () => {
  expect(Object.keys(STANDARD)).toHaveLength(174);
  expect(Object.keys(STANDARD).filter((name) => !STANDARD[name])).toEqual(['from_dlpack']);
});

for (const [name, call] of Object.entries(STANDARD).filter(([, each]) => each)) {
  (STILL_LACKING.has(name) ? test.skip : test)(`${name} runs`, () => {
    expect(contentsOf(call()).length).toBeGreaterThan(0);
  });
}
