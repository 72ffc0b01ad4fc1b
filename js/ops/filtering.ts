// Convolution and pooling in one and three dimensions, and resizing. The engine has two dimensions.
import type { DType } from '../base/dtype.js';
import { Dim, type Size } from '../values/dim.js';
import type { FloatOf, WithFactor } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith, type Numbers } from '../values/value-base.js';
import {
  along,
  as,
  ceilDiv,
  check,
  checkRank,
  checkSame,
  choice,
  counting,
  excess,
  fail,
  floorDiv,
  integer,
  iota,
  joined,
  minus,
  plainSize,
  plus,
  regrouped,
  settings,
  term,
  times,
  type Term,
} from './composite.js';
import type { ConvolutionOptions, OneOrPair, PoolOptions } from './convolution.js';
import { mapped } from './elementwise.js';

/** One number for every spatial axis, or one for each. */
export type PerAxis = number | readonly number[];

/** Options of pooling in one or three dimensions, as for two. */
export interface WindowOptions {
  /** The default is 1 for a convolution, and the window's size for pooling. */
  stride?: PerAxis;
  /** `'valid'`, `'same'`, one number for every side, or a number or `[before, after]` for each axis. */
  padding?: 'valid' | 'same' | number | readonly OneOrPair[];
}

/** Options of `conv1d` and `conv3d`, as for `conv2d`. */
export interface FilterOptions<E> extends WindowOptions {
  /** The distance between the kernel's taps. */
  dilation?: PerAxis;
  /** Splits the channels and the outputs into this many separate convolutions. */
  groups?: number;
  /** Widens the result, as in `matmul`. */
  dtype?: E;
}

/** Options of `convolve` and `correlate`. */
export interface OverlapOptions {
  /** Every overlap, as many as the longer vector has elements, or only those that are whole. */
  mode?: 'full' | 'same' | 'valid';
}

/** Options of `resize`. */
export interface ResizeOptions<M> {
  /** The default is `'linear'`. */
  mode?: M;
}

type Padding = WindowOptions['padding'];
type Pool = 'maxPool2d' | 'avgPool2d';

const MODES = ['full', 'same', 'valid'];

/** An option's setting for each of `count` axes. */
function perAxis<T>(what: string, given: T | readonly T[], count: number): T[] {
  if (!Array.isArray(given)) return Array<T>(count).fill(given as T);
  check(given.length === count, what, `one number, or a list of ${count}`, given);
  return given as T[];
}

/** An option of one axis, for images whose height is 1. */
const across = (what: string, given: PerAxis): OneOrPair => [1, perAxis(what, given, 1)[0]];

// With one axis, a pair can only be for its two sides.
const paddingAcross = (padding: Padding = 0): PoolOptions['padding'] =>
  typeof padding === 'string'
    ? padding
    : [
        0,
        typeof padding === 'object' && padding.length === 1 ? padding[0] : (padding as OneOrPair),
      ];

/** An option of three axes, as the first one's and the other two's. */
function splitDepth(what: string, given: PerAxis): [number, OneOrPair] {
  const [depth, ...rest] = perAxis(what, given, 3);
  return [integer(what, depth, 1), rest as [number, number]];
}

function splitPadding(padding: Padding = 0): [Padding, PoolOptions['padding']] {
  if (typeof padding !== 'object') return [padding, padding];
  const [depth, ...rest] = perAxis<OneOrPair>('padding', padding, 3);
  return [[depth], rest as [OneOrPair, OneOrPair]];
}

function operandsOf(input: unknown, weights: unknown, rank: number, groups: number): Term[] {
  const x = checkRank(term(input), 'the input', rank);
  const kernel = checkRank(term(weights, x), 'the kernel', rank);
  const channels = times(kernel.shape[rank - 2], integer('groups', groups, 1));
  checkSame(channels === x.shape[rank - 1], x, kernel);
  return [x, kernel];
}

const filterSettings = (options?: FilterOptions<DType>) =>
  settings(options, {
    stride: undefined,
    padding: undefined,
    dilation: undefined,
    groups: 1,
    dtype: undefined,
  });

function pool1d(input: unknown, name: Pool, size: PerAxis, options?: WindowOptions): never {
  const { stride = size, padding } = settings(options, { stride: undefined, padding: undefined });
  const images = checkRank(term(input), 'the input', 3).unsqueeze(1);
  const how = { stride: across('stride', stride), padding: paddingAcross(padding) };
  return images[name](across('the size', size), how).squeeze(1) as never;
}

/** Pools each plane, and then through the planes. */
function pool3d(x: Term, name: Pool, size: PerAxis, options?: WindowOptions): Term {
  const { stride = size, padding } = settings(options, { stride: undefined, padding: undefined });
  const [batch, depth] = checkRank(x, 'the input', 5).shape;
  const [sizes, strides] = [splitDepth('the size', size), splitDepth('stride', stride)];
  const paddings = splitPadding(padding);
  const images = regrouped(x, 0, 2, times(batch, depth));
  const planes = images[name](sizes[1], { stride: strides[1], padding: paddings[1] });
  const plane = planes.shape.slice(1);
  const lines = planes.reshape([batch, depth, plane.reduce(times)]);
  const through: Term = pool1d(lines, name, sizes[0], { stride: strides[0], padding: paddings[0] });
  return regrouped(through, 2, 1, ...plane);
}

/** `convolve`, or with `v` reversed, `correlate`. */
function overlaps(a: Term, v: Term, mode: string, isCorrelation: boolean): never {
  for (const x of [a, v])
    if (checkRank(x, 'each operand', 1).size === 0) fail('an operand is empty');
  // The shorter is the kernel. A symbolic length must be the longer.
  const swaps = v.size instanceof Dim || (!(a.size instanceof Dim) && a.size < v.size);
  const [x, taps] = swaps ? [v, a] : [a, v];
  const reach = plainSize(taps, 0) - 1;
  // NumPy reverses the result of a correlation whose operands it has swapped.
  const half = (reach + (swaps && isCorrelation ? 0 : 1)) >> 1;
  const padding = [reach, [half, reach - half], 0][choice('mode', mode, MODES)];
  // An empty slice makes a run check that length.
  const guard = x.size instanceof Dim && mode !== 'full' ? [x.slice([reach + 1, reach + 1])] : [];
  return x
    .reshape([1, x.size, 1])
    .conv1d(joined([taps.flip(), ...guard], 0).reshape([-1, 1, 1]), { padding })
    .squeeze([0, 2]) as never;
}

/** Samples lie at the centres of equal cells, and each end's value holds beyond it. */
function resized(input: Term, size: Size | readonly Size[], isLinear: boolean): Term {
  const sizes = perAxis('the size', size, checkRank(input, 'the input', 3, Infinity).rank - 2);
  return counting(sizes.length).reduceRight((x: Term, at) => {
    const [from, to] = [x.shape[at + 1], sizes[at]];
    if (!(to instanceof Dim)) integer('the size', to, 1);
    if (from === 0) fail('the input is empty');
    const centres = iota(to, 'f64').add(0.5).mul(from).div(to);
    const sample = (places: Term): Term => x.take(places.cast('i32'), at + 1);
    if (!isLinear) return sample(centres);
    const places = centres.sub(0.5).clamp(0, minus(from, 1));
    const [below, above] = [sample(places), sample(places.ceil())];
    const weights = as(places.sub(places.floor()), x.dtype);
    const spread = weights.reshape([to, ...x.shape.slice(at + 2).fill(1)]);
    const y = above.sub(below).mul(spread).add(below);
    // Beside an infinity that is NaN, and the sum is right.
    return y.isNaN().where(below.add(above), y);
  }, input);
}

export abstract class FilteringMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The convolution of two vectors. The default `mode` is `'full'`. */
  convolve<T extends Numbers>(
    other: T,
    options?: OverlapOptions,
  ): LazyWith<WithFactor<D, T>, S, T> {
    const a = term(this);
    return overlaps(a, term(other, a), settings(options, { mode: 'full' }).mode, false);
  }

  /** The cross-correlation of two vectors. The default `mode` is `'valid'`. */
  correlate<T extends Numbers>(
    other: T,
    options?: OverlapOptions,
  ): LazyWith<WithFactor<D, T>, S, T> {
    const a = term(this);
    const v = term(other, a).flip();
    return overlaps(a, v, settings(options, { mode: 'valid' }).mode, true);
  }

  /** `conv2d` for `[batch, length, channels]`, with a kernel of `[length, channels / groups, outputs]`. */
  conv1d<T extends Numbers, E extends DType = WithFactor<D, T>>(
    kernel: T,
    options?: FilterOptions<E>,
  ): LazyWith<NoInfer<E>, S, T> {
    const { stride = 1, padding, dilation = 1, groups, dtype } = filterSettings(options);
    const [x, taps] = operandsOf(this, kernel, 3, groups);
    const how: ConvolutionOptions<DType> = {
      stride: across('stride', stride),
      padding: paddingAcross(padding),
      dilation: across('dilation', dilation),
      groups,
      dtype,
    };
    return x.unsqueeze(1).conv2d(taps.unsqueeze(0), how).squeeze(1) as never;
  }

  /** `conv2d` for `[batch, depth, height, width, channels]`, with a kernel that has a depth too. */
  conv3d<T extends Numbers, E extends DType = WithFactor<D, T>>(
    kernel: T,
    options?: FilterOptions<E>,
  ): LazyWith<NoInfer<E>, S, T> {
    const { stride = 1, padding, dilation = 1, groups, dtype } = filterSettings(options);
    const [x, taps] = operandsOf(this, kernel, 5, groups);
    const [step, strides] = splitDepth('stride', stride);
    const [gap, dilations] = splitDepth('dilation', dilation);
    const [through, within] = splitPadding(padding);
    const [batch, depth, height, width, channels] = x.shape;
    const count = integer("the kernel's depth", taps.shape[0], 1);
    const extent = (count - 1) * gap + 1;
    const total = excess(plus(times(ceilDiv(depth, step), step), extent - step), depth);
    const sides =
      through === 'same'
        ? [floorDiv(total, 2), ceilDiv(total, 2)]
        : perAxis('padding', typeof through === 'string' ? 0 : [through].flat()[0], 2);
    // The planes under the kernel become channels.
    const windows = x
      .pad(counting(5).map((axis) => (axis === 1 ? sides : [0, 0]) as [Size, Size]))
      .slidingWindow(extent, { axis: 1, step });
    const planes = windows.shape[1];
    const images = along(windows, 5, [null, null, gap]).reshape([
      times(batch, planes),
      height,
      width,
      times(channels, count),
    ]);
    const filters = regrouped(taps.moveAxis(0, 3), 2, 2, times(taps.shape[3], count));
    const how = { stride: strides, padding: within, dilation: dilations, groups, dtype };
    return regrouped(images.conv2d(filters, how), 0, 1, batch, planes) as never;
  }

  /** The largest element of each window of `[batch, length, channels]`. */
  maxPool1d(size: PerAxis, options?: WindowOptions): Lazy<D, S> {
    return pool1d(this, 'maxPool2d', size, options);
  }

  /** The mean of each window of `[batch, length, channels]`. Padding is not counted. */
  avgPool1d(size: PerAxis, options?: WindowOptions): Lazy<FloatOf<D>, S> {
    return pool1d(this, 'avgPool2d', size, options);
  }

  /** The largest element of each window of `[batch, depth, height, width, channels]`. */
  maxPool3d(size: PerAxis, options?: WindowOptions): Lazy<D, S> {
    return pool3d(term(this), 'maxPool2d', size, options) as never;
  }

  /** The mean of each window of `[batch, depth, height, width, channels]`. Padding is not counted. */
  avgPool3d(size: PerAxis, options?: WindowOptions): Lazy<FloatOf<D>, S> {
    return mapped(this, (x) => pool3d(x, 'avgPool2d', size, options));
  }

  /** Resamples the axes between the batch and the channels, such as an image's height and width. */
  resize<T extends Size | readonly Size[], M extends 'nearest' | 'linear' = 'linear'>(
    size: T,
    options?: ResizeOptions<M>,
  ): LazyWith<NoInfer<M> extends 'nearest' ? D : FloatOf<D>, S, T> {
    const { mode } = settings(options, { mode: 'linear' });
    if (choice('mode', mode, ['nearest', 'linear']))
      return mapped(this, (x) => resized(x, size, true));
    return resized(term(this), size, false) as never;
  }
}
