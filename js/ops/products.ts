// Matrix products and Einstein summation.
import { checkOptions, invalid } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { build } from '../engine/calls.js';
import { PROMISES, Value } from '../values/classes.js';
import type { HasSlot, Promote, PromoteAll } from '../values/result-types.js';
import { ValueBase, type Lazy, type LazyWith } from '../values/value-base.js';

const encoder = new TextEncoder();

export abstract class ProductMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The matrix product, with NumPy's rules for batches and vectors. `dtype` widens the result, as from `i8` to `i32`. */
  matmul<T extends ValueBase<DType, boolean>, E extends DType = Promote<D, T['dtype']>>(
    other: T,
    options?: { dtype?: E },
  ): LazyWith<NoInfer<E>, S, T> {
    const { dtype } = checkOptions('matmul', options, ['dtype']);
    return this.derive('matmul', [this, other, dtype]);
  }
}

/**
 * Einstein summation, as in NumPy: `einsum('ij,jk->ik', a, b)` is a matrix product. A label that an
 * operand repeats takes its diagonal, and `...` stands for axes that broadcast. Without `->`, the
 * output has the labels that appear once, in alphabetical order.
 */
export function einsum<T extends readonly Value[]>(
  spec: string,
  ...operands: T
): Lazy<PromoteAll<T[number]['dtype']>, HasSlot<T>>;
export function einsum(spec: string, ...operands: Value[]): Value {
  if (typeof spec !== 'string') throw invalid('einsum', 'the spec', 'a string', spec);
  for (const operand of operands)
    if (!(operand instanceof Value)) throw invalid('einsum', 'each operand', 'a tensor', operand);
  // As a list of bytes, since the exchange cuts long text short.
  return build(PROMISES, 'einsum', [[...encoder.encode(spec)], operands]);
}
