// Convolution and pooling.
import { checkOptions } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import type { FloatOf, WithFactor } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith, type Numbers } from '../values/value-base.js';
import { besideEachOther, factorBeside } from './array-operands.js';
import { composite, fail, term } from './composite.js';
import { canCast, resultType } from './promotion.js';

/** One number for both, or a pair. */
export type OneOrPair = number | readonly [number, number];

/** Options of `maxPool2d` and `avgPool2d`. Pairs are for the height, then the width. */
export interface PoolOptions {
  /** The default is 1 for a convolution, and the window's size for pooling. */
  stride?: OneOrPair;
  /**
   * `'valid'`, the default, is none. `'same'` gives one output for each stride, with an odd pixel at
   * the end. Otherwise it is for every side, for each axis, or `[before, after]` for each axis.
   */
  padding?: 'valid' | 'same' | number | readonly [OneOrPair, OneOrPair];
}

/** Options of `conv2d`. */
export interface ConvolutionOptions<E = DType> extends PoolOptions {
  /** The distance between the kernel's taps. */
  dilation?: OneOrPair;
  /** Splits the channels and the outputs into this many separate convolutions. */
  groups?: number;
  /** Widens the result, as in `matmul`. */
  dtype?: E;
}

/** Options of `convTranspose2d`, in which `stride` spreads the pixels and `padding` trims the result. */
export interface TransposedOptions<E = DType> extends ConvolutionOptions<E> {
  /** Rows and columns to add at the end, where a strided `conv2d` would have ignored some. */
  outputPadding?: OneOrPair;
}

const KNOWN = ['stride', 'padding', 'dilation', 'groups', 'dtype'] as const;

function convolution(
  operation: string,
  operands: unknown[],
  { stride, padding, dilation, groups, dtype, outputPadding = 0 }: TransposedOptions,
): never {
  const [images, kernel] = besideEachOther(operation, operands, factorBeside);
  const rest = [kernel, stride, padding, dilation, groups, outputPadding];
  const x = term(images);
  if (dtype === undefined) return x.derive(operation, [x, ...rest]);
  return composite(operation, () => {
    const own = resultType(x, term(kernel));
    if (!canCast(own, dtype))
      fail(`a product of ${own} cannot widen to ${dtype}`, 'UnsupportedDType');
    return x.derive(operation, [x.cast(dtype), ...rest]);
  });
}

function poolItems(operation: string, size: OneOrPair, options?: PoolOptions): unknown[] {
  const { stride = size, padding } = checkOptions(operation, options, ['stride', 'padding']);
  return [size, stride, padding, undefined];
}

export abstract class ConvolutionMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /**
   * Slides a kernel of shape `[height, width, channels / groups, outputs]` over images of shape
   * `[batch, height, width, channels]`. As in neural networks, the kernel is not flipped.
   */
  conv2d<T extends Numbers, E extends DType = WithFactor<D, T>>(
    kernel: T,
    options?: ConvolutionOptions<E>,
  ): LazyWith<NoInfer<E>, S, T> {
    return convolution('conv2d', [this, kernel], checkOptions('conv2d', options, KNOWN));
  }

  /** Each pixel adds its multiple of the kernel to larger images. Shapes are laid out as in `conv2d`. */
  convTranspose2d<T extends Numbers, E extends DType = WithFactor<D, T>>(
    kernel: T,
    options?: TransposedOptions<E>,
  ): LazyWith<NoInfer<E>, S, T> {
    const how = checkOptions('convTranspose2d', options, [...KNOWN, 'outputPadding']);
    return convolution('convTranspose2d', [this, kernel], how);
  }

  /** The largest element of each window of `[batch, height, width, channels]` images. */
  maxPool2d(size: OneOrPair, options?: PoolOptions): Lazy<D, S> {
    return this.derive('maxPool2d', [this, ...poolItems('maxPool2d', size, options)]);
  }

  /** The mean of each window of `[batch, height, width, channels]` images. Padding is not counted. */
  avgPool2d(size: OneOrPair, options?: PoolOptions): Lazy<FloatOf<D>, S> {
    return this.derive('avgPool2d', [this, ...poolItems('avgPool2d', size, options)]);
  }
}
