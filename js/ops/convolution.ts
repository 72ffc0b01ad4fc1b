// Convolution and pooling.
import { checkOptions } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import type { FloatOf, Promote } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith } from '../values/value-base.js';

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
export interface ConvolutionOptions extends PoolOptions {
  /** The distance between the kernel's taps. */
  dilation?: OneOrPair;
  /** Splits the channels and the outputs into this many separate convolutions. */
  groups?: number;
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
  conv2d<T extends ValueBase<DType, boolean>>(
    kernel: T,
    options?: ConvolutionOptions,
  ): LazyWith<Promote<D, T['dtype']>, S, T> {
    const { stride, padding, dilation, groups } = checkOptions('conv2d', options, [
      'stride',
      'padding',
      'dilation',
      'groups',
    ]);
    return this.derive('conv2d', [this, kernel, stride, padding, dilation, groups]);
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
