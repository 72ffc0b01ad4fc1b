// Selections whose shape depends on the data. Each runs a mask, counts it, and runs the rest.
import { invalid } from '../base/arguments.js';
import { composite } from './composite.js';
import { concat, ones, stack, zeros } from './creation.js';
import { build } from '../engine/calls.js';
import { OpError } from '../base/errors.js';
import { scope } from '../values/scope.js';
import { upload } from '../values/upload.js';
import { materializeAll, PROMISES, Runnable, standIn, Tensor, Value } from '../values/classes.js';
import type { DType } from '../base/dtype.js';
import type { Nested } from '../values/result-types.js';
import { ValueBase } from '../values/value-base.js';

/** A `bool` tensor without a slot beneath it, or an array of booleans. */
export type Mask = ValueBase<'bool', false> | readonly Nested<boolean>[];

/** Runs `select` on `operands`. */
export function runSelection(
  operation: string,
  operands: readonly unknown[],
  select: (...operands: Runnable[]) => Runnable,
): Tensor {
  if (!operands.every((operand) => operand instanceof Runnable)) {
    throw new OpError(
      'InvalidArgument',
      `${operation}: the result's shape depends on the data, so it cannot have a slot beneath it, as in a skeleton or a compiled function; mask with where() instead`,
    );
  }
  return composite(operation, () =>
    standIn(select(...(operands as Runnable[])), operands[0] as Runnable),
  );
}

/** In row-major order. */
const truePositions = (mask: Tensor): Runnable =>
  build(PROMISES, 'truePositions', [mask, mask.sum().item()]) as Runnable;

function applyMask(x: Runnable, mask: Runnable): Runnable {
  // Together, since a mask is usually computed from what it selects from.
  const [data, flags] = materializeAll([x, mask]);
  return data.reshape([flags.size, ...x.shape.slice(mask.rank)]).take(truePositions(flags));
}

const nonzero = (value: unknown): Tensor =>
  runSelection('nonzero', [value], (x) => {
    let rest = truePositions(x.cast('bool').materialize());
    if (x.rank === 0 || rest.size === 0) return zeros([rest.size, x.rank], { dtype: 'i32' });
    const later: Runnable[] = [];
    for (const size of x.shape.slice(1).reverse()) {
      // Dividing in f64 is exact enough below 2^31, and wasm has no vector division of integers.
      const quotient = rest.div(size).cast('i32');
      later.unshift(rest.sub(quotient.mul(size)));
      rest = quotient;
    }
    return x.rank === 1 ? rest.unsqueeze(1) : stack([rest, ...later], 1);
  });

function filter(value: unknown, given: unknown): Tensor {
  if (Array.isArray(given)) {
    // Nothing in an empty array says that it is of booleans.
    const dtype = given.length === 0 ? 'bool' : undefined;
    return scope(() => filter(value, upload(Tensor, 'filter', given, { dtype })));
  }
  if (!(given instanceof Value))
    throw invalid('filter', 'the mask', 'a bool tensor or an array of booleans', given);
  return runSelection('filter', [value, given], (x, mask) => {
    if (mask.dtype !== 'bool') {
      throw new OpError(
        'UnsupportedDType',
        `filter: the mask must be bool, got ${mask.dtype}; for positions, use take`,
      );
    }
    if (mask.shape.some((size, axis) => size !== x.shape[axis])) {
      throw new OpError(
        'CannotBroadcast',
        `filter: a mask of shape [${mask.shape.join(', ')}] must match the first axes of shape [${x.shape.join(', ')}]`,
      );
    }
    return applyMask(x, mask);
  });
}

const unique = (value: unknown): Tensor =>
  runSelection('unique', [value], (x) => {
    const sorted = x.reshape([-1]).sort();
    if (x.size < 2) return sorted;
    const before = sorted.slice(':-1');
    // NaNs come last, and only the first of them is kept.
    const isNew = sorted.slice('1:').notEqual(before).and(before.equal(before));
    return applyMask(sorted, concat([ones([1], { dtype: 'bool' }), isNew]));
  });

export abstract class SelectionMethods<D extends DType> extends ValueBase<D, false> {
  /** The indices of the elements that are not zero, with shape `[count, rank]`. It runs at once. */
  nonzero(): Tensor<'i32'> {
    return nonzero(this) as Tensor<'i32'>;
  }

  /** The elements, or rows, where `mask` is true. The mask has the shape of the first axes. It runs at once. */
  filter(mask: Mask): Tensor<D> {
    return filter(this, mask) as Tensor<D>;
  }

  /** The distinct elements, in ascending order and with at most one NaN. It runs at once. */
  unique(): Tensor<D> {
    return unique(this) as Tensor<D>;
  }
}
