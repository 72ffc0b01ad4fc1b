// The functions of `linalg` that are written with the engine's solvers and decompositions. Each runs
// inside `composite`, which gives its name to any error.
import { invalid } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { build, buildAll } from '../engine/calls.js';
import { PROMISES } from '../values/classes.js';
import type { Size } from '../values/dim.js';
import type { Term } from './composite.js';
import { eye, full } from './creation.js';
import type { Axes } from './layout.js';

/** Which norm: NumPy's `ord`. */
type NormOrder = number | 'fro' | 'nuc';

const call = (operation: string, ...items: unknown[]): Term =>
  build(PROMISES, operation, items) as Term;

const sideOf = (a: Term, axis: -1 | -2): Size => a.shape[a.rank + axis];
const sizeAsValue = (size: Size): Term => full([], size);
const identity = (size: Size, dtype: DType): Term => eye(size, { dtype });
const cast = (x: Term, dtype: DType): Term => (x.dtype === dtype ? x : x.cast(dtype));

/** These two refuse what `svd` and `det` do, and give the dtype of results. */
const checkMatrices = (a: unknown): DType => call('svdvals', a).dtype;
const checkSquares = (a: unknown): DType => call('eigvalsh', a).dtype;

function flag(what: string, value: unknown = false): boolean {
  if (typeof value !== 'boolean') throw invalid('', what, 'true or false', value);
  return value;
}

function limit(what: string, value: unknown, most: number): void {
  if (value !== undefined && !(typeof value === 'number' && value >= 0 && value <= most))
    throw invalid('', what, `a number from 0 to ${most}`, value);
}

/** `x` with these two axes moved to the end. */
const withLast = (x: Term, pair: number[]): Term =>
  x.transpose([...[...x.shape.keys()].filter((axis) => !pair.includes(axis)), ...pair]);

const turned = (a: Term): Term => withLast(a, [a.rank - 1, a.rank - 2]);
const turnedCopy = (a: Term): Term => turned(a).asContiguous();
const isSquare = (a: Term): boolean => String(sideOf(a, -2)) === String(sideOf(a, -1));

/** In `f64`, and at a scale at which its singular values and its inverse are in range. */
function moderated(a: Term): Term {
  if (a.dtype !== 'f64' || a.size === 0) return a.cast('f64');
  const peak = a.maxAbs([-2, -1], { keepDims: true });
  return a.mul(peak.greater(2 ** 500).where(2 ** -500, peak.less(2 ** -500).where(2 ** 600, 1)));
}

export function cholesky(a: Term, upper: unknown): Term {
  const lower = call('cholesky', a);
  return flag('upper', upper) ? turnedCopy(call('cholesky', turned(a))) : lower;
}

/** Orthonormal columns, with those added that make them square. `source` has the same span. */
const completed = (columns: Term, source = columns): Term =>
  isSquare(columns) ? columns : call('concat', [columns, call('complement', source)], -1);

export function qr(a: Term, isFull: unknown): Term[] {
  const [q, r] = buildAll(PROMISES, 'qr', [a], 2) as Term[];
  if (!flag('full', isFull) || isSquare(q)) return [q, r];
  const zeros = call(
    'zeros',
    turned(call('complement', a)).shape.slice(0, -1).concat(sideOf(r, -1)),
    r.dtype,
  );
  return [completed(q, a), call('concat', [r, zeros], -2)];
}

export function svd(a: Term, isFull: unknown): Term[] {
  const [u, s, vt] = buildAll(PROMISES, 'svd', [a], 3) as Term[];
  return flag('full', isFull) ? [completed(u), s, turnedCopy(completed(turned(vt)))] : [u, s, vt];
}

export function slogdet(a: Term): Term[] {
  const dtype = checkSquares(a);
  const [fraction, exponent] = [0, 1].map((at) => call('splitDeterminant', a).slice('...', 0, at));
  const log = fraction.abs().log().add(exponent.mul(Math.LN2));
  return [fraction.stopGradient().sign().cast(dtype), log.cast(dtype)];
}

export function pinv(a: Term, rtol: unknown): Term {
  const dtype = checkMatrices(a);
  limit('rtol', rtol, 1);
  const [rows, columns] = [sideOf(a, -2), sideOf(a, -1)];
  // The identity is of the shorter side. A symbolic one is taken to be the longer.
  const isWide = typeof rows === 'number' && (typeof columns !== 'number' || rows <= columns);
  const x = call('lstsq', isWide ? a : turned(a), identity(isWide ? rows : columns, dtype), rtol);
  return isWide ? x : turnedCopy(x);
}

export function matrixRank(a: Term, rtol: unknown, tol: unknown): Term {
  const epsilon = checkMatrices(a) === 'f32' ? 2 ** -23 : 2 ** -52;
  limit('rtol', rtol, 1);
  limit('tol', tol, Infinity);
  if (rtol !== undefined && tol !== undefined)
    throw invalid('', 'tol', 'left out beside rtol', tol);
  const values = call('svdvals', tol === undefined ? moderated(a) : a.cast('f64'));
  const share = rtol ?? sizeAsValue(sideOf(a, -2)).maximum(sideOf(a, -1)).mul(epsilon);
  const cutoff = tol ?? values.slice('...', ':1').mul(share as Term);
  const rank = values.greater(cutoff as Term).sum(-1);
  return call('requiringRank', rank, values.equal(values).all(-1));
}

export function matrixPower(a: Term, n: number): Term {
  checkSquares(call('cast', a, 'bool'));
  if (!Number.isSafeInteger(n)) throw invalid('', 'n', 'an integer', n);
  // Through `where`, so that it keeps the batch, and has a gradient of zeros.
  if (n === 0) return call('zeros', [], 'bool').where(a, identity(sideOf(a, -1), a.dtype));
  let square = n < 0 ? call('inv', a) : a.cast(a.dtype);
  let product: Term | undefined;
  for (let rest = Math.abs(n); ; square = square.matmul(square)) {
    if (rest % 2 === 1) product = product?.matmul(square) ?? square;
    rest = Math.floor(rest / 2);
    if (rest === 0) return product as Term;
  }
}

export function cond(a: Term, ord: NormOrder = 2): Term {
  const isSpectral = ord === 2 || ord === -2;
  const dtype = isSpectral ? checkMatrices(a) : checkSquares(a);
  if (a.shape.slice(-2).includes(0)) throw invalid('', 'each side', 'at least 1', 0);
  const x = moderated(a);
  if (isSpectral) {
    const values = call('svdvals', x);
    const [most, least] = [0, -1].map((at) => values.slice('...', at));
    const ratio = ord === 2 ? most.div(least) : least.div(most);
    return most.equal(0).where(Infinity, ratio).cast(dtype);
  }
  const isSingular = call('splitDeterminant', x).slice('...', [0, 1]).equal(0);
  const inverse = call('inv', isSingular.where(identity(sideOf(a, -1), 'f64'), x), false);
  const ratio = matrixNorm(x, ord).mul(matrixNorm(inverse, ord));
  // An inverse that overflows may hold NaN.
  const isInfinite = isSingular.slice('...', 0, 0).or(ratio.isNaN().and(x.equal(x).all([-2, -1])));
  return isInfinite.where(Infinity, ratio).cast(dtype);
}

/** Of the last two axes. */
function matrixNorm(x: Term, ord: NormOrder): Term {
  if (ord === 'fro') return call('norm', x, [-2, -1], false);
  const size = typeof ord === 'number' ? Math.abs(ord) : undefined;
  let terms: Term;
  if (ord === 'nuc' || size === 2) terms = call('svdvals', x.cast('f64'));
  else if (size === 1 || size === Infinity) terms = x.abs().sum(size === 1 ? -2 : -1);
  else
    throw invalid('', 'ord', "'fro', 'nuc', or plus or minus 1, 2 or Infinity for a matrix", ord);
  return ord === 'nuc' ? terms.sum(-1) : ord > 0 ? terms.maxAbs(-1) : terms.min(-1);
}

function vectorNorm(x: Term, axis: Axes | undefined, ord: NormOrder): Term {
  if (typeof ord !== 'number' || Number.isNaN(ord))
    throw invalid('', 'ord', 'a number for a vector', ord);
  if (ord === 0) return x.notEqual(0).sum(axis);
  if (ord === 1) return x.abs().sum(axis);
  if (ord === 2) return call('norm', x, axis, false);
  if (ord === Infinity) return x.maxAbs(axis);
  if (ord === -Infinity) return x.abs().min(axis);
  // Over the element that counts most, so that the powers stay in range.
  const sizes = x.cast('f64').abs();
  const extreme = sizes[ord > 0 ? 'maxAbs' : 'min'](axis, { keepDims: true }).stopGradient();
  const scale = extreme.isFinite().and(extreme.greater(0)).where(extreme, 1);
  const total = sizes.div(scale).pow(ord).sum(axis);
  // The root is kept away from 0, where the gradient is then 0 and not NaN.
  const isZero = total.equal(0).and(ord > 0);
  const root = isZero.where(0, isZero.where(1, total).pow(1 / ord));
  return root.mul(scale.reshape(root.shape));
}

export function norm(x: Term, axis: Axes | undefined, keepDims: unknown, ord: NormOrder): Term {
  // It also checks the arguments.
  const { dtype, shape } = call('norm', x, axis, keepDims);
  const axes = [axis ?? [...x.shape.keys()]].flat().map((at) => (Number(at) + x.rank) % x.rank);
  const floats = cast(x, dtype === 'f32' ? dtype : 'f64');
  const result =
    axes.length === 2 ? matrixNorm(withLast(floats, axes), ord) : vectorNorm(floats, axis, ord);
  return cast(result, dtype).reshape(shape);
}
