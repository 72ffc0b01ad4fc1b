// Differences, integrals, interpolation and polynomials of sampled functions.
import type { DType } from '../base/dtype.js';
import type { Beside, FloatOf } from '../values/result-types.js';
import {
  ValueBase,
  type Lazy,
  type LazyWith,
  type Numbers,
  type Operand,
} from '../values/value-base.js';
import { isInexactDType, operandBeside } from './array-operands.js';
import {
  along,
  as,
  axesOf,
  axisOf,
  check,
  checkRank,
  checkSame,
  counting,
  doubles,
  fail,
  filled,
  integer,
  joined,
  lanesOf,
  settings,
  shapeText,
  stacked,
  term,
  type Term,
} from './composite.js';
import { mapped } from './elementwise.js';
import { linalg } from './linalg.js';
import { placesIn } from './sets.js';

/** Options of `diff`. */
export interface DiffOptions<T> {
  /** How many times to take differences. The default is 1. */
  n?: number;
  /** Values that go before the axis first. A scalar fills one place. */
  prepend?: T;
  /** Values that go after it. */
  append?: T;
}

/** Options of `gradient`. */
export interface GradientOptions<T> {
  /** The distance between samples, or a vector of their coordinates. The default is 1. */
  spacing?: T;
  /** The order of accuracy at the two ends. The default is 1. */
  edgeOrder?: 1 | 2;
}

/** Options of `trapezoid`. */
export interface TrapezoidOptions<T> {
  /** The coordinates of the samples: a vector along the axis, or one for each sample. */
  x?: T;
  /** Without those, the distance between samples. The default is 1. */
  dx?: number;
}

/** Options of `unwrap`. */
export interface UnwrapOptions {
  /** The default is 2π. */
  period?: number;
  /** Jumps smaller than this stay. The default, and the least that counts, is half the period. */
  discont?: number;
}

/** Options of `interp`. */
export interface InterpOptions {
  /** The result before the first point. The default is the first value. */
  left?: number;
  /** The result after the last point. The default is the last value. */
  right?: number;
  /** Makes the function periodic. The points may then come in any order. */
  period?: number;
}

/** Options of `polyfit`. */
export interface PolyfitOptions<T> {
  /** What each point's error is multiplied by, such as 1 / sigma. */
  weights?: T;
  /** As in `linalg.lstsq`. */
  rcond?: number;
}

/** Runs `compute` on floats, and rounds once to the dtype in which `x` meets `operand`. */
export function inexactly(
  x: Term,
  operand: unknown,
  compute: (x: Term, other: Term) => Term,
): Term {
  const beside = term(operand, x);
  // Coordinates such as timestamps would not survive in the dtype of the samples.
  const other = Array.isArray(operand) ? term(operand) : beside;
  const [dtype, wide] = [beside, other].map((y) => filled([], 0, x.dtype).div(y).dtype);
  return as(compute(as(x, lanesOf(wide)), as(other, lanesOf(wide))), dtype);
}

/** The distances between a vector of coordinates, laid along an axis of `x`. */
function stepsAlong(x: Term, axis: number, coordinates: Term): Term {
  checkSame(coordinates.rank === 1 && coordinates.size === x.shape[axis], x, coordinates);
  const steps = coordinates.diff();
  return steps.reshape([steps.size, ...x.shape.slice(axis + 1).fill(1)]);
}

function slopesAlong(f: Term, axis: number, spacing: Term, edgeOrder: number): Term {
  const part = (x: Term, range: string): Term => along(x, axis + x.rank - f.rank, range);
  const length = f.shape[axis];
  if (typeof length === 'number' && length <= edgeOrder)
    fail(`axis ${axis} of ${shapeText(f)} needs at least ${edgeOrder + 1} samples`);
  const steps = spacing.rank > 0 ? stepsAlong(f, axis, spacing) : spacing;
  const isEven = steps === spacing;
  // Each is built from slices of `f`, so that nothing is stored.
  const chords = (from: string, to: string, step = from): Term =>
    part(f, to)
      .sub(part(f, from))
      .div(isEven ? steps : part(steps, step));
  let middle = isEven ? chords(':-2', '2:').mul(0.5) : undefined;
  if (!middle) {
    const [before, after] = [part(steps, ':-1'), part(steps, '1:')];
    const [left, right] = [chords(':-2', '1:-1', ':-1'), chords('1:-1', '2:', '1:')];
    middle = left.mul(after).add(right.mul(before)).div(before.add(after));
  }
  // On a parabola, a chord's slope is the mean of those at its ends.
  const end = (chord: Term, range: string): Term =>
    edgeOrder === 1 ? chord : chord.mul(2).sub(part(middle, range));
  const [first, last] = [chords(':1', '1:2'), chords('-2:-1', '-1:', '-1:')];
  return joined([end(first, ':1'), middle, end(last, '-1:')], axis);
}

function interpolate(x: Term, xp: Term, fp: Term): Term {
  // Place 0 is before the first point, and the last place is after the last. Both are level.
  const ascends = xp.slice(':-1').lessEqual(xp.slice('1:'));
  const places = placesIn(xp.derive('requiringKnotsAscend', [xp, ascends]), x, true);
  const [starts, values] = [xp, fp].map((each) => joined([each.slice(':1'), each], 0).take(places));
  // From an infinity the line stays there, unless it leads to the other or to NaN.
  const from = fp.slice(':-1');
  const staysInfinite = from.isInf().and(from.add(fp.slice('1:')).equal(from));
  const slopes = staysInfinite.where(0, fp.diff().div(xp.diff())).pad(1);
  const offset = x.sub(starts);
  const y = slopes.take(places).mul(offset).add(values);
  // 0 times infinity, on a point beside an infinite value, or infinitely far out.
  return y.isNaN().and(offset.equal(0).or(x.isInf())).where(values, y);
}

export abstract class NumericsMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** Each element less the one before it, along an axis that is by default the last. */
  diff<T extends Operand = boolean>(
    axis?: number,
    options?: DiffOptions<T>,
  ): LazyWith<Beside<D, T>, S, T> {
    const { n, prepend, append } = settings(options, {
      n: 1,
      prepend: undefined,
      append: undefined,
    });
    const given = term(this);
    const at = axisOf(given, axis ?? -1);
    const parts = [prepend, given, append].flatMap((part) => {
      if (part === undefined) return [];
      const end = term(operandBeside('', typeof part === 'object' ? part : [part], given.dtype));
      const isScalar = typeof part !== 'object' || end.rank === 0;
      return isScalar ? end.broadcast(given.shape.with(at, 1)) : end;
    });
    let x = parts.length > 1 ? joined(parts, at) : given.slice();
    for (let left = integer('n', n, 0); left > 0 && (left === n || x.shape[at] !== 0); left--)
      x = along(x, at, '1:')[x.dtype === 'bool' ? 'notEqual' : 'sub'](along(x, at, ':-1'));
    return x as never;
  }

  /**
   * The slope of sampled values along an axis, from central differences. Several axes give a list,
   * as does no axis, unless this is a vector. For derivatives of a computation, see `grad`.
   */
  gradient<T extends Operand = number>(
    axis: number,
    options?: GradientOptions<T>,
  ): LazyWith<FloatOf<Beside<D, T>>, S, T>;
  gradient<T extends Operand = number>(
    axis: readonly number[],
    options?: GradientOptions<T>,
  ): LazyWith<FloatOf<Beside<D, T>>, S, T>[];
  gradient<T extends Operand = number>(
    axis?: null,
    options?: GradientOptions<T>,
  ): LazyWith<FloatOf<Beside<D, T>>, S, T> | LazyWith<FloatOf<Beside<D, T>>, S, T>[];
  gradient(axis?: number | readonly number[] | null, options?: GradientOptions<Operand>): unknown {
    const { spacing = 1, edgeOrder } = settings(options, { spacing: undefined, edgeOrder: 1 });
    check([1, 2].includes(edgeOrder), 'edgeOrder', '1 or 2', edgeOrder);
    const x = term(this);
    const all = axesOf(x, axis).map((at) =>
      inexactly(x, spacing, (f, steps) => slopesAlong(f, at, steps, edgeOrder)),
    );
    return all.length === 1 && !Array.isArray(axis) ? all[0] : all;
  }

  /** The integral along an axis, by default the last, by the trapezoidal rule. */
  trapezoid<T extends Numbers = never>(
    axis?: number,
    options?: TrapezoidOptions<T>,
  ): LazyWith<FloatOf<[T] extends [never] ? D : Beside<D, T>>, S, T> {
    const { x, dx } = settings(options, { x: undefined, dx: 1 });
    const given = term(this);
    const at = axisOf(given, axis ?? -1);
    return inexactly(given, x ?? dx, (y, spacing) => {
      if (spacing.rank === 1) spacing = stepsAlong(y, at, spacing);
      else if (x !== undefined) spacing = spacing.diff(at - y.rank);
      return along(y, at, '1:')
        .add(along(y, at, ':-1'))
        .mul(spacing.mul(0.5))
        .sum(at - y.rank);
    }) as never;
  }

  /** Adds whole periods, so that no jump along an axis, by default the last, is over half of one. */
  unwrap(axis?: number, options?: UnwrapOptions): Lazy<FloatOf<D>, S> {
    const { period, discont } = settings(options, { period: 2 * Math.PI, discont: 0 });
    check(period > 0 && period < Infinity, 'period', 'positive', period);
    return mapped(this, (x) => {
      const at = axisOf(x, axis ?? -1);
      const jumps = x.stopGradient().diff(at);
      const turns = jumps.abs().div(period).sub(0.5).ceil().copySign(jumps);
      const total = jumps.abs().less(discont).where(0, turns).cumsum(at, { includeInitial: true });
      return x.sub(total.mul(period));
    });
  }

  /** At each element, the broken line through the points (`xp`, `fp`), where `xp` ascends. */
  interp<X extends Numbers, F extends Numbers>(
    xp: X,
    fp: F,
    options?: InterpOptions,
  ): LazyWith<'f64', S, X | F> {
    const { left, right, period } = settings(options, {
      left: undefined,
      right: undefined,
      period: undefined,
    });
    let [x, knots, values] = [this, xp, fp].map((each) => doubles(term(each)));
    checkSame(checkRank(knots, 'xp', 1).size === checkRank(values, 'fp', 1).size, knots, values);
    if (knots.size === 0) fail('needs at least one point');
    if (period !== undefined) {
      check(period > 0, 'period', 'positive', period);
      const [sorted, order] = knots.mod(period).sortWithIndices();
      x = x.mod(period);
      knots = joined([sorted.slice('-1:').sub(period), sorted, sorted.slice(':1').add(period)], 0);
      values = values.take(order).pad(1, { mode: 'wrap' });
    }
    let y = interpolate(x, knots, values);
    if (left !== undefined) y = x.less(knots.slice(0)).where(left, y);
    if (right !== undefined) y = x.greater(knots.slice(-1)).where(right, y);
    return y as never;
  }

  /** The coefficients, from the highest power down, of the polynomial that best fits `y` at these points. */
  polyfit<Y extends Numbers, W extends Numbers = never>(
    y: Y,
    degree: number,
    options?: PolyfitOptions<W>,
  ): LazyWith<'f64', S, Y | W> {
    const { weights, rcond } = settings(options, { weights: undefined, rcond: undefined });
    const x = checkRank(doubles(term(this)), 'x', 1);
    let sides = checkRank(doubles(term(y)), 'y', 1, 2);
    checkSame(sides.shape[0] === x.size, x, sides);
    if (x.size === 0) fail('needs at least one point');
    const byRow = (vector: Term): Term => (sides.rank === 2 ? vector.unsqueeze(1) : vector);
    const powers = [weights === undefined ? filled(x.shape, 1) : doubles(term(weights))];
    checkSame(powers[0].shape.join() === x.shape.join(), x, powers[0]);
    sides = sides.mul(byRow(powers[0]));
    for (const at of counting(integer('the degree', degree, 0))) powers.push(powers[at].mul(x));
    // Columns of equal length make a far better conditioned matrix.
    const matrix = stacked(powers.reverse(), 1);
    const lengths = linalg.norm(matrix, 0);
    const scale = lengths.equal(0).where(1, lengths);
    return linalg.lstsq(matrix.div(scale), sides, { rcond }).div(byRow(scale)) as never;
  }

  /** At each `x`, the polynomial with these coefficients, which run from the highest power down. */
  polyval<T extends Operand>(x: T): LazyWith<Beside<D, T>, S, T> {
    const coefficients = checkRank(term(this), 'the coefficients', 1, Infinity);
    const points = operandBeside('', x, this.dtype) as Operand;
    const { shape, dtype } = filled([], 0, this.dtype).mul(points);
    const start = filled(shape, 0, isInexactDType(dtype) ? lanesOf(dtype) : dtype);
    const sum = coefficients.unstack().reduce((y: Term, next) => y.mul(points).add(next), start);
    return as(sum, dtype) as never;
  }
}
