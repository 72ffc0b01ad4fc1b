// Operations that take their positions from a tensor.
import { checkOptions, invalid } from '../base/arguments.js';
import type { Size } from '../values/dim.js';
import type { DType, TypedArray } from '../base/dtype.js';
import { Tensor } from '../values/classes.js';
import type { Nested } from '../values/result-types.js';
import { upload } from '../values/upload.js';
import { ValueBase, type LazyWith, type Operand, type Shape } from '../values/value-base.js';
import { besideEachOther } from './array-operands.js';

/** A tensor of any integer dtype, or plain integers. */
export type Indices = ValueBase<DType, boolean> | Size | Nested<number | bigint> | TypedArray;

/** StableHLO's dimension numbers for a gather. */
export interface GatherSpec<T extends Shape = Shape> {
  /** The axes of the result that run over a window. */
  offsetDims: readonly number[];
  /** The operand's axes whose window has size 1 and is dropped. */
  collapsedSliceDims: readonly number[];
  /** The operand's axis for each component of an index. */
  startIndexMap: readonly number[];
  /** The axis of the indices that holds each index's components. Their rank means scalar indices. */
  indexVectorDim: number;
  /** The window's size along each of the operand's axes. */
  sliceSizes: T;
}

/** StableHLO's dimension numbers for a scatter. */
export interface ScatterSpec {
  /** The axes of the updates that run over a window. */
  updateWindowDims: readonly number[];
  /** The operand's axes whose window has size 1 and is absent from the updates. */
  insertedWindowDims: readonly number[];
  /** The operand's axis for each component of an index. */
  scatterDimsToOperandDims: readonly number[];
  /** The axis of the indices that holds each index's components. Their rank means scalar indices. */
  indexVectorDim: number;
}

/** Options of `scatter`. */
export interface ScatterOptions {
  /** How an update meets what is there. The default is `'set'`. */
  combine?: 'set' | 'add' | 'mul' | 'min' | 'max';
}

export function asIndices(operation: string, indices: Indices): unknown {
  if (Array.isArray(indices)) return upload(Tensor, operation, indices, { numbersAs: 'i64' });
  return ArrayBuffer.isView(indices) ? upload(Tensor, operation, indices, {}) : indices;
}

function fieldsOf<T extends object>(
  operation: string,
  spec: T,
  names: readonly (keyof T & string)[],
): unknown[] {
  const fields = checkOptions(operation, spec, names);
  return names.map((name) => {
    const field = fields[name];
    const isValid = name === 'indexVectorDim' ? Number.isInteger(field) : Array.isArray(field);
    if (!isValid)
      throw invalid(
        operation,
        `the spec's ${name}`,
        name === 'indexVectorDim' ? 'an integer' : 'an array',
        field,
      );
    return field;
  });
}

export abstract class IndexingMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The slices at `indices` along an axis. Negative indices count from the end. */
  take<T extends Indices>(indices: T, axis?: number): LazyWith<D, S, T> {
    return this.derive('take', [this, asIndices('take', indices), axis]);
  }

  /** For each element of `indices`, the element at that position along the axis. */
  takeAlong<T extends Indices>(indices: T, axis: number): LazyWith<D, S, T> {
    return this.derive('takeAlong', [this, asIndices('takeAlong', indices), axis]);
  }

  /** Adds a last axis that is 1 at each index and 0 elsewhere. Indices are checked as in `take`. */
  oneHot<T extends Size, E extends DType = 'f64'>(
    depth: T,
    options?: { dtype?: E },
  ): LazyWith<NoInfer<E>, S, T> {
    const { dtype } = checkOptions('oneHot', options, ['dtype']);
    return this.derive('oneHot', [this, depth, dtype]);
  }

  /** Reads a window at each index. Starts are clamped so that the window fits. */
  gather<T extends Indices, U extends Shape>(
    indices: T,
    spec: GatherSpec<U>,
  ): LazyWith<D, S, T | U> {
    const fields = fieldsOf('gather', spec, [
      'offsetDims',
      'collapsedSliceDims',
      'startIndexMap',
      'indexVectorDim',
      'sliceSizes',
    ]);
    return this.derive('gather', [this, asIndices('gather', indices), ...fields]);
  }

  /** A copy with a window updated at each index, in order. Elements that land outside are dropped. */
  scatter<T extends Indices, U extends Operand>(
    indices: T,
    updates: U,
    spec: ScatterSpec,
    options?: ScatterOptions,
  ): LazyWith<D, S, T | U> {
    const fields = fieldsOf('scatter', spec, [
      'updateWindowDims',
      'insertedWindowDims',
      'scatterDimsToOperandDims',
      'indexVectorDim',
    ]);
    const { combine = 'set' } = checkOptions('scatter', options, ['combine']);
    return this.derive('scatter', [
      this,
      asIndices('scatter', indices),
      besideEachOther('scatter', [this, updates])[1],
      ...fields,
      combine,
    ]);
  }
}
