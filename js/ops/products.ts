// Matrix products and Einstein summation.
import { checkOptions, invalid } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { build } from '../engine/calls.js';
import { PROMISES, Value } from '../values/classes.js';
import type { WithFactor } from '../values/result-types.js';
import { ValueBase, type LazyWith, type Numbers } from '../values/value-base.js';
import { besideEachOther, factorBeside } from './array-operands.js';
import type { Joined } from './creation.js';
import type { QuantizedMatrix } from './quantization.js';

const encoder = new TextEncoder();

export abstract class ProductMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The matrix product, with NumPy's rules for batches and vectors. `dtype` widens the result, as from `i8` to `i32`. */
  matmul<T extends Numbers | QuantizedMatrix, E extends DType = WithFactor<D, T>>(
    other: T,
    options?: { dtype?: E },
  ): LazyWith<NoInfer<E>, S, T> {
    const { dtype } = checkOptions('matmul', options, ['dtype']);
    return this.derive('matmul', [
      ...besideEachOther('matmul', [this, other], factorBeside),
      dtype,
    ]);
  }
}

/**
 * Einstein summation, as in NumPy: `einsum('ij,jk->ik', a, b)` is a matrix product. A label that an
 * operand repeats takes its diagonal, and `...` stands for axes that broadcast. Without `->`, the
 * output has the labels that appear once, in alphabetical order.
 */
export function einsum<T extends readonly Numbers[]>(spec: string, ...operands: T): Joined<T>;
export function einsum(spec: string, ...given: Numbers[]): Value {
  const operands = besideEachOther('einsum', given, factorBeside);
  if (typeof spec !== 'string') throw invalid('einsum', 'the spec', 'a string', spec);
  for (const operand of operands)
    if (!(operand instanceof Value)) throw invalid('einsum', 'each operand', 'a tensor', operand);
  // As a list of bytes, since the exchange cuts long text short.
  return build(PROMISES, 'einsum', [[...encoder.encode(spec)], operands]);
}
