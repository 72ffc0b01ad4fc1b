// Reductions. `axis` is a number, a list, or nothing for all axes.
import { checkOptions } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import type { FloatOf, ProductOf, SumOf } from '../values/result-types.js';
import { ValueBase, type Lazy } from '../values/value-base.js';
import { as, composite, term } from './composite.js';
import type { Axes } from './layout.js';

/** Options of a reduction. */
export interface ReduceOptions {
  /** Keeps the reduced axes, with size 1. */
  keepDims?: boolean;
}

/** Options of `sum` and `prod`. */
export interface TotalOptions<E> extends ReduceOptions {
  /** The elements are cast to this, and the result has it. */
  dtype?: E;
}

/** Options of `variance` and `std`. */
export interface VarianceOptions extends ReduceOptions {
  /** The divisor is the count less this. The default is 0. */
  ddof?: number;
}

export type WithIndices<D extends DType, S extends boolean> = [
  values: Lazy<D, S>,
  indices: Lazy<'i32', S>,
];

const keepDimsOf = (operation: string, options?: ReduceOptions): unknown =>
  checkOptions(operation, options, ['keepDims']).keepDims;

function total(
  operation: 'sum' | 'prod',
  x: ValueBase<DType, boolean>,
  axis?: Axes,
  options?: TotalOptions<DType>,
): never {
  const { keepDims, dtype } = checkOptions(operation, options, ['keepDims', 'dtype']);
  if (dtype === undefined) return x.derive(operation, [x, axis, keepDims]);
  return composite(operation, () =>
    as(total(operation, as(term(x), dtype), axis, { keepDims }), dtype),
  );
}

export abstract class ReductionMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The sum over some axes, or all. Floats add pairwise, integers in 64 bits, and `bool` in `i32`. */
  sum<E extends DType = SumOf<D>>(axis?: Axes, options?: TotalOptions<E>): Lazy<NoInfer<E>, S> {
    return total('sum', this, axis, options);
  }

  /** The product of the elements. */
  prod<E extends DType = ProductOf<D>>(
    axis?: Axes,
    options?: TotalOptions<E>,
  ): Lazy<NoInfer<E>, S> {
    return total('prod', this, axis, options);
  }

  /** The arithmetic mean. */
  mean(axis?: Axes, options?: ReduceOptions): Lazy<FloatOf<D>, S> {
    return this.derive('mean', [this, axis, keepDimsOf('mean', options)]);
  }

  /** The largest element, or NaN if any is. */
  max(axis?: Axes, options?: ReduceOptions): Lazy<D, S> {
    return this.derive('max', [this, axis, keepDimsOf('max', options)]);
  }

  /** The smallest element, or NaN if any is. */
  min(axis?: Axes, options?: ReduceOptions): Lazy<D, S> {
    return this.derive('min', [this, axis, keepDimsOf('min', options)]);
  }

  /** The largest absolute value. */
  maxAbs(axis?: Axes, options?: ReduceOptions): Lazy<D, S> {
    return this.derive('maxAbs', [this, axis, keepDimsOf('maxAbs', options)]);
  }

  /** Whether any element is true or non-zero. */
  any(axis?: Axes, options?: ReduceOptions): Lazy<'bool', S> {
    return this.derive('any', [this, axis, keepDimsOf('any', options)]);
  }

  /** Whether every element is true or non-zero. */
  all(axis?: Axes, options?: ReduceOptions): Lazy<'bool', S> {
    return this.derive('all', [this, axis, keepDimsOf('all', options)]);
  }

  /** `exp().sum().log()`, without overflow. */
  logSumExp(axis?: Axes, options?: ReduceOptions): Lazy<FloatOf<D>, S> {
    return this.derive('logSumExp', [this, axis, keepDimsOf('logSumExp', options)]);
  }

  /** The mean squared distance from the mean. */
  variance(axis?: Axes, options?: VarianceOptions): Lazy<FloatOf<D>, S> {
    const { keepDims, ddof } = checkOptions('variance', options, ['keepDims', 'ddof']);
    return this.derive('variance', [this, axis, keepDims, ddof]);
  }

  /** The standard deviation. */
  std(axis?: Axes, options?: VarianceOptions): Lazy<FloatOf<D>, S> {
    const { keepDims, ddof } = checkOptions('std', options, ['keepDims', 'ddof']);
    return this.derive('std', [this, axis, keepDims, ddof]);
  }

  /** The position of the first NaN, or else of the first largest element. */
  argmax(axis?: Axes, options?: ReduceOptions): Lazy<'i32', S> {
    return this.derive('argmax', [this, axis, keepDimsOf('argmax', options)]);
  }

  /** The position of the first NaN, or else of the first smallest element. */
  argmin(axis?: Axes, options?: ReduceOptions): Lazy<'i32', S> {
    return this.derive('argmin', [this, axis, keepDimsOf('argmin', options)]);
  }

  /** The pair `[max, argmax]`. */
  maxWithIndices(axis?: Axes, options?: ReduceOptions): WithIndices<D, S> {
    return this.derivePair('maxWithIndices', [this, axis, keepDimsOf('maxWithIndices', options)]);
  }

  /** The pair `[min, argmin]`. */
  minWithIndices(axis?: Axes, options?: ReduceOptions): WithIndices<D, S> {
    return this.derivePair('minWithIndices', [this, axis, keepDimsOf('minWithIndices', options)]);
  }
}
