// The operations that are composed of others, in the form of cases.mjs.
import * as lazuli from '../../dist/index.js';

const FLOATS = ['f32', 'f64'];

const unary = (name, input, theirs) => [name, `${theirs}(${input})`, (all) => all[input][name]()];
const binary = (name) => [name, `np.${name.toLowerCase()}(x, y)`, ({ x, y }) => x[name](y)];
const skipping = (name, theirs = name.toLowerCase()) => unary(name, 'holes', `np.${theirs}`);
const cosine = (name) => [name, `np.${name}(N)`, () => lazuli[name](1e6)];

// prettier-ignore
export const EVERYDAY = [
  [FLOATS, [
    unary('asinh', 'x', 'np.arcsinh'),
    unary('acosh', 'positive', 'np.arccosh'),
    unary('atanh', 'unit', 'np.arctanh'),
    unary('cbrt', 'x', 'np.cbrt'),
    unary('exp2', 'x', 'np.exp2'),
    unary('square', 'x', 'np.square'),
    unary('reciprocal', 'positive', 'np.reciprocal'),
    unary('signBit', 'x', 'np.signbit'),
    unary('isInf', 'x', 'np.isinf'),
    unary('nanToNum', 'holes', 'np.nan_to_num'),
    unary('erfc', 'x', 'scipy.special.erfc'),
    unary('erfInv', 'unit', 'scipy.special.erfinv'),
    unary('lgamma', 'positive', 'scipy.special.gammaln'),
    unary('digamma', 'positive', 'scipy.special.digamma'),
    ...['hypot', 'copySign', 'logAddExp', 'nextAfter', 'isClose'].map(binary),
    ['round(2)', 'np.round(x, 2)', ({ x }) => x.round(2)],
    ['roll', 'np.roll(m, 7, 1)', ({ m }) => m.roll(7, 1)],
    ['repeat', 'np.repeat(x, 3)', ({ x }) => x.repeat(3)],
    ['repeat(counts)', 'np.repeat(v, lines)', ({ v, lines }) => v.repeat(lines)],
    unary('tril', 'm', 'np.tril'),
    unary('diag', 'v', 'np.diag'),
    ['trace', 'np.trace(batch, 0, 1, 2)', ({ batch }) => batch.trace({ axis1: 1, axis2: 2 })],
    ['meshgrid', 'np.meshgrid(v, v)', ({ v }) => lazuli.meshgrid([v, v]).map((grid) => grid.asContiguous()), { compared: ['out[1]', (out) => out[1]] }],
    ['outer', 'np.outer(v, v)', ({ v }) => v.outer(v)],
    ['tensordot', 'np.tensordot(batch, batch[:100], [[1, 2], [2, 1]])', ({ batch }) => batch.tensordot(batch.slice(':100'), [[1, 2], [2, 1]])],
    ['vecdot', 'np.vecdot(m, m2)', ({ m, m2 }) => m.vecdot(m2)],
    ['kron', 'np.kron(batch[0], batch[1])', ({ batch }) => batch.slice(0).kron(batch.slice(1))],
    ['cross', 'np.cross(x[1:].reshape(-1, 3), y[1:].reshape(-1, 3))', ({ x, y }) => x.slice('1:').reshape([-1, 3]).cross(y.slice('1:').reshape([-1, 3]))],
    ['isIn', 'np.isin(x, x[:1000])', ({ x }) => x.isIn(x.slice(':1000'))],
    unary('countNonzero', 'x', 'np.count_nonzero'),
    ['uniqueAll', 'np.unique_all(x)', ({ x }) => Object.values(x.uniqueAll()), { compared: ['out[3]', (out) => out[3]] }],
    ['lexsort', 'np.lexsort([x, labels])', ({ x, labels }) => lazuli.lexsort([x, labels])],
    unary('diff', 'x', 'np.diff'),
    unary('gradient', 'x', 'np.gradient'),
    unary('unwrap', 'x', 'np.unwrap'),
    unary('trapezoid', 'positive', 'np.trapezoid'),
    ['convolve(5)', 'np.convolve(x, v[:5])', ({ x, v }) => x.convolve(v.slice(':5'))],
    ['correlate(100)', 'np.correlate(x, v[:100])', ({ x, v }) => x.correlate(v.slice(':100'))],
    ['interp', 'np.interp(x, ordered, v)', ({ x, ordered, v }) => x.interp(ordered, v)],
    ['polyfit', "np.polyfit(x[:100000].astype('f8'), y[:100000], 3)", ({ x, y }) => x.slice(':100000').polyfit(y.slice(':100000'), 3)],
    ['polyval', 'np.polyval(v[:6], unit)', ({ v, unit }) => v.slice(':6').polyval(unit)],
    ['cumsum(reverse)', 'np.cumsum(x[::-1])[::-1]', ({ x }) => x.cumsum(0, { reverse: true })],
    ['topk(smallest)', 'np.sort(np.partition(x, 10)[:10])', ({ x }) => x.topk(10, 0, { smallest: true })],
    ['cov', 'np.cov(tall, rowvar=False)', ({ tall }) => tall.cov({ rowVar: false })],
    ['corrcoef', 'np.corrcoef(x, y)', ({ x, y }) => x.corrcoef({ y })],
    ['average', 'np.average(small, weights=positive)', ({ small, positive }) => small.average(null, { weights: positive })],
    ...['nanMax', 'nanMin', 'nanStd', 'nanMedian'].map((name) => skipping(name)),
    skipping('nanVariance', 'nanvar'),
    ['nanQuantile', 'np.nanquantile(holes.reshape(1000, -1), 0.9, 1)', ({ holes }) => holes.reshape([1000, -1]).nanQuantile(0.9, 1)],
    ['histogram(count)', 'np.histogram(x, 100)[0]', ({ x }) => x.histogram(100)],
    ['histogram2d', 'np.histogram2d(x, y, 32)[0]', ({ x, y }) => x.histogram2d(y, 32), { tolerance: 0.01 }],
    ['conv1d', "np.einsum('nlct,tco->nlo', windows(batch, 3, 1), batch[:3], optimize=True)", ({ batch }) => batch.conv1d(batch.slice(':3'))],
    ['conv3d', "np.einsum('ndhwcijk,ijkco->ndhwo', windows(images[None], (3, 3, 3), (1, 2, 3)), np.stack([filters] * 3), optimize=True)", ({ images, filters }) => images.unsqueeze(0).conv3d(lazuli.stack([filters, filters, filters]))],
    ['convTranspose2d', "np.einsum('nhwc,ijco->nhiwjo', images, filters[:2, :2], optimize=True).reshape(4, 256, 256, 16)", ({ images, filters }) => images.convTranspose2d(filters.slice(':2', ':2'), { stride: 2 })],
    ['maxPool1d', 'np.maximum(batch[:, ::2], batch[:, 1::2])', ({ batch }) => batch.maxPool1d(2)],
    ['avgPool3d', 'images.reshape(1, 2, 2, 64, 2, 64, 2, 16).mean((2, 4, 6))', ({ images }) => images.unsqueeze(0).avgPool3d(2)],
    ['resize', "scipy.ndimage.zoom(square, 3, order=1, mode='nearest', grid_mode=True)", ({ square }) => square.reshape([1, 256, 256, 1]).resize(768).squeeze()],
  ]],
  [['f64'], [
    ['logspace', 'np.logspace(0, 3, N)', () => lazuli.logspace(0, 3, 1e6)],
    ['geomspace', 'np.geomspace(1, 9, N)', () => lazuli.geomspace(1, 9, 1e6)],
    ...['hanning', 'blackman'].map(cosine),
  ]],
  [['i64'], [
    ['isIn', 'np.isin(places, shuffled[:1000])', ({ places, shuffled }) => places.isIn(shuffled.slice(':1000'))],
    ['uniqueAll', 'np.unique_all(labels)', ({ labels }) => Object.values(labels.uniqueAll()), { compared: ['out[3]', (out) => out[3]] }],
  ]],
];
