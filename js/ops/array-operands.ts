// Plain and typed arrays that stand for an operand.
import { dtypeInfo, dtypeOfArray, type DType } from '../base/dtype.js';
import { NodeReference } from '../engine/references.js';
import { OpError } from '../base/errors.js';
import { NestedValues, upload } from '../values/upload.js';

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || dtypeOfArray(value) !== undefined;

export const asOperand = (operation: string, value: unknown): unknown =>
  isList(value) ? upload(NodeReference, operation, value, {}) : value;

/**
 * For a list that is compared with a tensor of `dtype`. A plain one takes that dtype, as a scalar
 * does, unless an entry does not fit.
 */
export function asOperandBeside(operation: string, value: unknown, dtype: DType): unknown {
  if (!Array.isArray(value)) return asOperand(operation, value);
  const { kind, bytes, min, max } = dtypeInfo(dtype);
  if (kind === 'float' || kind === 'complex')
    return upload(NodeReference, operation, value, { dtype });

  const nested = new NestedValues(operation, value);
  if (nested.inferDType('f64').dtype === 'c128') return asOperand(operation, value);
  const numbers: number[] = [];
  let [allFit, needsAllBits] = [true, false];
  nested.forEach((entry) => {
    const number = Number(entry);
    const fits = Number.isInteger(number) && (entry as number) >= min && (entry as number) <= max;
    const isHuge = bytes >= 8 && Math.abs(number) >= 2 ** 53;
    allFit &&= fits;
    needsAllBits ||= fits && isHuge;
    // Past the dtype's range, it must not round to the same f64 as the extreme does.
    numbers.push(isHuge ? number * Infinity : number);
  });
  if (allFit && kind !== 'bool') return upload(NodeReference, operation, value, { dtype });
  if (!needsAllBits) return upload(NodeReference, operation, numbers, { shape: nested.shape });
  throw new OpError(
    'InvalidArgument',
    `${operation}: no dtype holds the whole list, which has integers past 2^53 and entries that ${dtype} cannot hold`,
  );
}
