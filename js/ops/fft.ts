// Discrete Fourier transforms. The engine does one axis at a time.
import { checkOptions, invalid } from '../base/arguments.js';
import { dtypeInfo } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { guardMethods } from '../base/surplus.js';
import { build } from '../engine/calls.js';
import { PROMISES, Value } from '../values/classes.js';
import type { Size } from '../values/dim.js';
import type { ComplexOf, FloatDType, HasSlot, PartOf } from '../values/result-types.js';
import { scope } from '../values/scope.js';
import type { Lazy } from '../values/value-base.js';
import { withListOperands } from './array-operands.js';
import { composite } from './composite.js';
import { arange, concat, full } from './creation.js';
import type { Axes } from './layout.js';

/** Options of the Fourier transforms along one axis. */
export interface FftOptions<N extends Size = Size> {
  /** The axis to transform. The default is -1. */
  axis?: number;
  /** The signal's length. The input is cropped or padded with zeros to suit it. */
  n?: N;
  /** Which direction divides by `n`. The default is `'backward'`, and with `'ortho'` both divide by its root. */
  norm?: 'backward' | 'ortho' | 'forward';
}

/** Options of the Fourier transforms along several axes. */
export interface FftnOptions<N extends Size = Size> extends Pick<FftOptions, 'norm'> {
  /** The axes to transform. The default is all, or as many of the last as `s` has entries. */
  axes?: readonly number[];
  /** The signal's length along each of them, or -1 for the input's. */
  s?: readonly N[];
}

/** Options of `fftfreq` and `rfftfreq`. */
export interface FrequencyOptions<D extends FloatDType> {
  /** The time between samples. The default is 1. */
  d?: number;
  /** The dtype of the result. The default is `f64`. */
  dtype?: D;
}

/** Options of `fftshift` and `ifftshift`. */
export interface ShiftOptions {
  /** The axes to shift. The default is all. */
  axes?: Axes;
}

type Spectrum<X extends Value, N> = Lazy<ComplexOf<X['dtype']>, HasSlot<X | N>>;
type Signal<X extends Value, N> = Lazy<PartOf<ComplexOf<X['dtype']>>, HasSlot<X | N>>;

// By how many times a forward transform divides by the root of n. An inverse makes that up to 2.
const NORMS = ['backward', 'ortho', 'forward'];

/** `caller` says by its name whether it is an inverse, and so what `norm` means. */
function alongAxis(caller: string, kind: string, x: unknown, options: FftOptions): Value {
  const { axis, n, norm = 'backward' } = options;
  const divisions = NORMS.indexOf(norm);
  if (divisions < 0) throw invalid(caller, 'norm', "'backward', 'ortho' or 'forward'", norm);
  const items = [x, axis, n, caller.startsWith('i') ? 2 - divisions : divisions];
  return build(PROMISES, kind, items, caller);
}

const transform = (caller: string, x: Value, options?: FftOptions, kind = caller): never =>
  alongAxis(caller, kind, x, checkOptions(caller, options, ['axis', 'n', 'norm'])) as never;

function axesOf(x: unknown): number[] {
  if (!(x instanceof Value)) throw invalid('fft', 'the operand', 'a tensor', x);
  return x.shape.map((_, axis) => axis);
}

const transformAxes = (caller: string, x: Value, options?: FftnOptions): never =>
  composite(caller, () => {
    const given = checkOptions(caller, options, ['axes', 's', 'norm']);
    const { s, norm, axes = s ? Array.from(s, (_, at) => at - s.length) : axesOf(x) } = given;
    if (!Array.isArray(axes) || axes.length === 0)
      throw invalid(caller, 'axes', 'an array of at least one axis', axes);
    if (s !== undefined && (!Array.isArray(s) || s.length !== axes.length))
      throw invalid(caller, 's', 'an array with a length for each axis', s);
    // A real signal has its halved axis last, which an inverse must also transform last.
    const lastKind = caller.slice(0, -1);
    const order = [...axes.keys()];
    if (lastKind !== 'irfft') order.reverse();
    return order.reduce((y, at) => {
      const axis = axes[at] as number;
      const n = s?.[at] === -1 ? x.shape.at(axis) : (s?.[at] as Size | undefined);
      const kind = at === axes.length - 1 ? lastKind : lastKind.replace('r', '');
      return alongAxis(caller, kind, y, { axis, n, norm });
    }, x) as never;
  });

/** Half of a size and `extra`, rounded down. */
const half = (size: Size, extra: number): Size =>
  typeof size === 'number' ? Math.floor((size + extra) / 2) : size.add(extra).floorDiv(2);

const frequencies = (caller: string, n: Size, options?: FrequencyOptions<FloatDType>): never =>
  composite(caller, () => {
    const { d = 1, dtype = 'f64' } = checkOptions(caller, options, ['d', 'dtype']);
    if (typeof n === 'number' ? !Number.isInteger(n) || n < 1 : !n?.floorDiv)
      throw invalid(caller, 'n', 'an integer of at least 1', n);
    if (!Number.isFinite(d) || d === 0)
      throw invalid(caller, 'd', 'a finite number other than 0', d);
    if (dtypeInfo(dtype).kind !== 'float')
      throw new OpError('UnsupportedDType', `${caller}: dtype must be a float, got ${dtype}`);
    const bins: Value = arange(caller === 'rfftfreq' ? half(n, 2) : n);
    const signed = caller === 'rfftfreq' ? bins : bins.less(half(n, 1)).where(bins, bins.sub(n));
    return signed.div(full([], n).mul(d)).cast(dtype) as never;
  });

const shift = (caller: string, x: Value, options?: ShiftOptions): never =>
  composite(caller, () => {
    const all = axesOf(x);
    const axes = [checkOptions(caller, options, ['axes']).axes ?? all].flat();
    return axes.reduce<Value>((y, axis) => {
      // It refuses what is no axis.
      y.flip([axis]);
      const before = all.slice(0, axis).map(() => null);
      const cut = half(x.shape.at(axis) as Size, caller === 'fftshift' ? 1 : 0);
      return concat([y.slice(...before, [cut, null]), y.slice(...before, [0, cut])], axis);
    }, x.cast(x.dtype)) as never;
  });

/** Fourier transforms of any length. They take and give what NumPy's do. */
export const fft = withListOperands(
  guardMethods({
    /** The spectrum of a signal, which may be real or complex. */
    fft<X extends Value, N extends Size = number>(x: X, options?: FftOptions<N>): Spectrum<X, N> {
      return transform('fft', x, options);
    },

    /** The inverse of `fft`, which divides by `n`. */
    ifft<X extends Value, N extends Size = number>(x: X, options?: FftOptions<N>): Spectrum<X, N> {
      return transform('ifft', x, options);
    },

    /** The first `floor(n / 2) + 1` bins of a real signal's spectrum. */
    rfft<X extends Value, N extends Size = number>(x: X, options?: FftOptions<N>): Spectrum<X, N> {
      return transform('rfft', x, options);
    },

    /** The inverse of `rfft`. The default `n` is `2 * (bins - 1)`, so an odd length must be given. */
    irfft<X extends Value, N extends Size = number>(x: X, options?: FftOptions<N>): Signal<X, N> {
      return transform('irfft', x, options);
    },

    /** The real spectrum of a Hermitian signal, from its first half. `n` is as in `irfft`. */
    hfft<X extends Value, N extends Size = number>(x: X, options?: FftOptions<N>): Signal<X, N> {
      return composite('hfft', () =>
        transform('hfft', build(PROMISES, 'conj', [x]), options, 'irfft'),
      );
    },

    /** The inverse of `hfft`. */
    ihfft<X extends Value, N extends Size = number>(x: X, options?: FftOptions<N>): Spectrum<X, N> {
      return scope(() => (transform('ihfft', x, options, 'rfft') as Value).conj()) as never;
    },

    /** `fft` along several axes. */
    fftn<X extends Value, N extends Size = number>(x: X, options?: FftnOptions<N>): Spectrum<X, N> {
      return transformAxes('fftn', x, options);
    },

    /** The inverse of `fftn`. */
    ifftn<X extends Value, N extends Size = number>(
      x: X,
      options?: FftnOptions<N>,
    ): Spectrum<X, N> {
      return transformAxes('ifftn', x, options);
    },

    /** `rfft` along the last of the axes, and `fft` along the others. */
    rfftn<X extends Value, N extends Size = number>(
      x: X,
      options?: FftnOptions<N>,
    ): Spectrum<X, N> {
      return transformAxes('rfftn', x, options);
    },

    /** The inverse of `rfftn`. An odd length of the last axis must be given in `s`. */
    irfftn<X extends Value, N extends Size = number>(x: X, options?: FftnOptions<N>): Signal<X, N> {
      return transformAxes('irfftn', x, options);
    },

    /** The frequency of each bin that `fft` gives for `n` samples, in cycles for each unit of `d`. */
    fftfreq<N extends Size, D extends FloatDType = 'f64'>(
      n: N,
      options?: FrequencyOptions<D>,
    ): Lazy<NoInfer<D>, HasSlot<N>> {
      return frequencies('fftfreq', n, options);
    },

    /** The frequency of each bin that `rfft` gives for `n` samples. */
    rfftfreq<N extends Size, D extends FloatDType = 'f64'>(
      n: N,
      options?: FrequencyOptions<D>,
    ): Lazy<NoInfer<D>, HasSlot<N>> {
      return frequencies('rfftfreq', n, options);
    },

    /** Moves the bin of frequency 0 to the middle. */
    fftshift<X extends Value>(x: X, options?: ShiftOptions): Lazy<X['dtype'], HasSlot<X>> {
      return shift('fftshift', x, options);
    },

    /** The inverse of `fftshift`, from which it differs on an odd length. */
    ifftshift<X extends Value>(x: X, options?: ShiftOptions): Lazy<X['dtype'], HasSlot<X>> {
      return shift('ifftshift', x, options);
    },
  }),
);
