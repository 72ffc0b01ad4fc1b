// Discrete Fourier transforms along one axis.
import { checkOptions } from '../base/arguments.js';
import type { Size } from '../values/dim.js';
import { build } from '../engine/calls.js';
import type { HasSlot } from '../values/result-types.js';
import { guardMethods } from '../base/surplus.js';
import type { Lazy } from '../values/value-base.js';
import { PROMISES, type Value } from '../values/classes.js';
import { withListOperands } from './array-operands.js';

/** Options of the Fourier transforms. */
export interface FftOptions<N extends Size = Size> {
  /** The axis to transform, which does not count a complex value's last. The default is -1. */
  axis?: number;
  /** The signal's length. The input is cropped or padded with zeros to suit it. */
  n?: N;
}

type Precision<D> = D extends 'f16' | 'f32' ? 'f32' : 'f64';
type Transformed<X extends Value, N> = Lazy<Precision<X['dtype']>, HasSlot<X | N>>;

function transform(operation: string, x: Value, options?: FftOptions): never {
  const { axis, n } = checkOptions(operation, options, ['axis', 'n']);
  return build(PROMISES, operation, [x, axis, n]) as never;
}

/** Fourier transforms of any length. A complex value is a last axis of size 2: real, then imaginary. */
export const fft = withListOperands(
  guardMethods({
    /** The spectrum of a complex signal. */
    fft<X extends Value, N extends Size = number>(
      x: X,
      options?: FftOptions<N>,
    ): Transformed<X, N> {
      return transform('fft', x, options);
    },

    /** The inverse of `fft`, which divides by `n`. */
    ifft<X extends Value, N extends Size = number>(
      x: X,
      options?: FftOptions<N>,
    ): Transformed<X, N> {
      return transform('ifft', x, options);
    },

    /** The first `floor(n / 2) + 1` bins of a real signal's spectrum. */
    rfft<X extends Value, N extends Size = number>(
      x: X,
      options?: FftOptions<N>,
    ): Transformed<X, N> {
      return transform('rfft', x, options);
    },

    /** The inverse of `rfft`. The default `n` is `2 * (bins - 1)`, so an odd length must be given. */
    irfft<X extends Value, N extends Size = number>(
      x: X,
      options?: FftOptions<N>,
    ): Transformed<X, N> {
      return transform('irfft', x, options);
    },
  }),
);
