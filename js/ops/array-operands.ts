// Plain and typed arrays that stand for an operand.
import { dtypeInfo, dtypeOfArray, type DType } from '../base/dtype.js';
import { replaceMethods } from '../base/surplus.js';
import { OpError } from '../base/errors.js';
import { Tensor, Value } from '../values/classes.js';
import { scope } from '../values/scope.js';
import { NestedValues, upload } from '../values/upload.js';

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || dtypeOfArray(value) !== undefined;

export const isInexactDType = (dtype: DType): boolean => !/bool|int/.test(dtypeInfo(dtype).kind);

export const asOperand = (operation: string, value: unknown): unknown =>
  isList(value) ? upload(Tensor, operation, value, {}) : value;

/**
 * For a list that is compared with a tensor of `dtype`. A plain one takes that dtype, as a scalar
 * does, unless an entry does not fit.
 */
export function asOperandBeside(operation: string, value: unknown, dtype: DType): unknown {
  if (!Array.isArray(value)) return asOperand(operation, value);
  const { kind, bytes, min, max } = dtypeInfo(dtype);
  if (isInexactDType(dtype)) return upload(Tensor, operation, value, { dtype });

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
  if (allFit && kind !== 'bool') return upload(Tensor, operation, value, { dtype });
  if (!needsAllBits) return upload(Tensor, operation, numbers, { shape: nested.shape });
  throw new OpError(
    'InvalidArgument',
    `${operation}: no dtype holds the whole list, which has integers past 2^53 and entries that ${dtype} cannot hold`,
  );
}

/** For a list in arithmetic with a tensor of `dtype`. A plain one takes its dtype as a scalar does. */
export function operandBeside(operation: string, value: unknown, dtype?: DType): unknown {
  if (!Array.isArray(value) || !dtype) return asOperand(operation, value);
  let hasFraction = false;
  if (!isInexactDType(dtype)) {
    new NestedValues(operation, value).forEach((entry) => {
      hasFraction ||= typeof entry === 'number' && !Number.isInteger(entry);
    });
  }
  if (hasFraction) return asOperand(operation, value);
  return upload(Tensor, operation, value, dtype === 'bool' ? { numbersAs: 'i32' } : { dtype });
}

/** For a list in a product, where an integer dtype would soon wrap. Only floats give it theirs. */
export const factorBeside = (operation: string, value: unknown, dtype?: DType): unknown =>
  operandBeside(operation, value, dtype && isInexactDType(dtype) ? dtype : undefined);

/** `operands`, with each list converted beside the first value among them. */
export function besideEachOther(
  operation: string,
  operands: unknown,
  convert = operandBeside,
): unknown[] {
  if (!Array.isArray(operands) || !operands.some(isList)) return operands as unknown[];
  const first = operands.find((operand) => operand instanceof Value) as Value | undefined;
  return operands.map((operand) => convert(operation, operand, first?.dtype));
}

/** Lets a list stand for any argument of a group of elementwise methods. */
export const acceptLists = (group: { prototype: object }): object =>
  replaceMethods(group.prototype, (name, method) => {
    if (method.length === 0 || /cast|round/.test(name)) return method;
    const inArithmetic = name === 'div' || name === 'atan2' ? factorBeside : operandBeside;
    const convert = /^(equal|notEqual|greater|less)/.test(name) ? asOperandBeside : inArithmetic;
    return function (...given) {
      if (!given.some(isList)) return method.apply(this, given);
      // A condition has no say in the dtype.
      const operands = [name === 'where' ? undefined : this, ...given];
      return scope(() =>
        method.apply(this, besideEachOther(name, operands, convert as never).slice(1)),
      );
    };
  });

/** Lets a list stand for the matrices or signals that a namespace's functions take, and freezes it. */
export const withListOperands = <T extends object>(namespace: T): Readonly<T> =>
  Object.freeze(
    replaceMethods(namespace, (name, method) => {
      const count = /^(solve|lstsq)/.test(name) ? 2 : 1;
      return function (...given) {
        const operands = besideEachOther(name, given.slice(0, count), factorBeside);
        return method.call(this, ...operands, ...given.slice(count));
      };
    }),
  );
