// Eigenvalues, norms and functions of matrices, in the form of cases.mjs.
import { linalg } from '../../dist/index.js';

const plain = (name, input, theirs = `np.linalg.${name}`) => [
  name,
  `${theirs}(${input})`,
  (inputs) => linalg[name](inputs[input]),
];
const corner = (m) => m.slice([0, 300], [0, 300]);
// Eigenvalues come in no fixed order.
const sameSpectrum = (theirs, ours) => ({
  compared: [`np.sort(abs(${theirs}))`, (out) => ours(out).abs().sort()],
});

// prettier-ignore
export const LINALG = [
  [['f32', 'f64'], [
    ['eig', 'np.linalg.eig(m[:300, :300])', ({ m }) => linalg.eig(corner(m)), sameSpectrum('out[0]', (out) => out[0])],
    ['eigvals', 'np.linalg.eigvals(m[:300, :300])', ({ m }) => linalg.eigvals(corner(m)), sameSpectrum('out', (out) => out)],
    plain('eigvalsh', 'definite'),
    plain('svdvals', 'square'),
    plain('pinv', 'tall'),
    plain('cond', 'square'),
    plain('matrixRank', 'square', 'np.linalg.matrix_rank'),
    plain('expm', 'definite', 'scipy.linalg.expm'),
    ['slogdet', 'np.linalg.slogdet(square)', ({ square }) => linalg.slogdet(square), { compared: ['out[1]', (out) => out[1]] }],
    ['matrixPower', 'np.linalg.matrix_power(definite, 10)', ({ definite }) => linalg.matrixPower(definite, 10)],
    ['solveTriangular', 'scipy.linalg.solve_triangular(definite, v[:256])', ({ definite, v }) => linalg.solveTriangular(definite, v.slice([0, 256]))],
    ['qr(full)', "np.linalg.qr(tall, 'complete')", ({ tall }) => linalg.qr(tall, { full: true }), { compared: ['abs(out[0])', (out) => out[0].abs()] }],
    ['norm(ord 1)', 'np.linalg.norm(m, 1)', ({ m }) => linalg.norm(m, null, { ord: 1 })],
    ['norm(ord 3)', 'np.linalg.norm(x, 3)', ({ x }) => linalg.norm(x, null, { ord: 3 })],
  ]],
];
