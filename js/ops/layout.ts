// Operations that rearrange elements.
import { checkOptions } from '../base/arguments.js';
import type { Size } from '../values/dim.js';
import type { DType } from '../base/dtype.js';
import {
  ValueBase,
  type Lazy,
  type LazyWith,
  type Operand,
  type Shape,
} from '../values/value-base.js';
import { besideEachOther, operandBeside } from './array-operands.js';
import { composite, term } from './composite.js';

/**
 * What to select from one axis: an integer, which drops the axis; `[start, stop, step?]`, with `null`
 * for an open end; `null`, for all of it; or Python's notation, such as `'1:'`, `'::-1'` or `'...'`.
 */
export type Range = Size | readonly [Size | null, Size | null, (number | null)?] | null | string;

/** One width for every side, one `[before, after]` for every axis, or a pair for each axis. */
export type PadWidths = Size | readonly [Size, Size] | readonly (readonly [Size, Size])[];

/** Options of `pad`. */
export interface PadOptions<V> {
  /** What the `'constant'` mode pads with. The default is 0. */
  value?: V;
  /** Where the new elements come from, as in NumPy. The default is `'constant'`. */
  mode?: 'constant' | 'edge' | 'reflect' | 'symmetric' | 'wrap';
}

/** One axis, several, or `null` for all. A negative axis counts from the end. */
export type Axes = number | readonly number[] | null;

export abstract class LayoutMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** A contiguous value under another shape, in which one size may be -1. It never copies. */
  view<T extends Shape | Size>(shape: T): LazyWith<D, S, T> {
    return this.derive('view', [this, shape]);
  }

  /** Like `view`, but copies if the strides cannot express the new shape. */
  reshape<T extends Shape | Size>(shape: T): LazyWith<D, S, T> {
    return this.derive('reshape', [this, shape]);
  }

  /** The same elements in row-major order, copied only if they are not already. */
  asContiguous(): Lazy<D, S> {
    return this.derive('asContiguous', [this]);
  }

  /** Permutes the axes. The default reverses them. */
  transpose(axes?: readonly number[]): Lazy<D, S> {
    return this.derive('transpose', [this, axes]);
  }

  /** Repeats axes of size 1, and adds leading ones, without copying. */
  broadcast<T extends Shape | Size>(shape: T): LazyWith<D, S, T> {
    return this.derive('broadcast', [this, shape]);
  }

  /** Selects by one range for each axis. Axes left out stay whole. */
  slice<T extends readonly Range[]>(...ranges: T): LazyWith<D, S, T> {
    return this.derive('slice', [this, ranges]);
  }

  /** Reverses the given axes, or all of them. */
  flip(axis?: Axes): Lazy<D, S> {
    return this.derive('flip', [this, axis]);
  }

  /** Drops the given axes, which have size 1, or all such axes. */
  squeeze(axis?: Axes): Lazy<D, S> {
    return this.derive('squeeze', [this, axis]);
  }

  /** Inserts an axis of size 1, or several, at these places in the result. */
  unsqueeze(axis: number | readonly number[]): Lazy<D, S> {
    if (!Array.isArray(axis)) return this.derive('unsqueeze', [this, axis]);
    return composite('unsqueeze', () => {
      const x = term(this).reshape([...axis.map(() => 1), ...this.shape]);
      return x.moveAxis([...axis.keys()], axis);
    });
  }

  /** Every window of `size` along an axis, on a new last axis, without copying. */
  slidingWindow<T extends Size>(
    size: T,
    options?: { axis?: number; step?: number },
  ): LazyWith<D, S, T> {
    const { axis, step } = checkOptions('slidingWindow', options, ['axis', 'step']);
    return this.derive('slidingWindow', [this, size, axis, step]);
  }

  /** Extends each axis at its ends, as NumPy's `pad` does. */
  pad<T extends PadWidths, V extends Operand = number>(
    widths: T,
    options?: PadOptions<V>,
  ): LazyWith<D, S, T | V> {
    const { value = 0, mode = 'constant' } = checkOptions('pad', options, ['value', 'mode']);
    return this.derive('pad', [this, widths, operandBeside('pad', value, this.dtype), mode]);
  }

  /** Repeats the whole value along its last axes. */
  tile<T extends Shape | number>(counts: T): LazyWith<D, S, T> {
    return this.derive('tile', [this, typeof counts === 'number' ? [counts] : counts]);
  }

  /** A copy in which what `ranges` select is replaced by `values`, broadcast and cast to fit. */
  withSlice<T extends readonly Range[], V extends Operand>(
    ranges: T,
    values: V,
  ): LazyWith<D, S, T | V> {
    return this.derive('withSlice', [
      this,
      ranges,
      besideEachOther('withSlice', [this, values])[1],
    ]);
  }
}
