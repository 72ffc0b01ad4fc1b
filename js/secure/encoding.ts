// Between the values that hosts hold and the ring elements that are shared. Every step is exact or
// correctly rounded, so parties that run different builds encode a constant alike.
import { describe, invalid } from '../arguments.js';
import { full } from '../creation.js';
import { OpError } from '../errors.js';
import type { Scalar } from '../values/base.js';
import type { Runnable, Value } from '../values/classes.js';
import { protocol } from './native.js';
import {
  isFixed,
  ringBitsOf,
  shareDTypeOf,
  type FixedType,
  type Ring,
  type SharedType,
} from './types.js';

export const isScalar = (value: unknown): value is Scalar =>
  ['number', 'bigint', 'boolean'].includes(typeof value);

/** The powers of two that bound a type. A ring takes both signed and unsigned integers. */
const boundsOf = (type: FixedType | Ring): [number, number] =>
  isFixed(type)
    ? [type.integerBits - 1, type.integerBits - 1]
    : [ringBitsOf(type) - 1, ringBitsOf(type)];

const rangeOf = (type: FixedType | Ring): string =>
  `${String(type)}, which holds -2^${boundsOf(type).join(' up to 2^')}`;

/** The nearest multiples of the type's last place, in f64. */
export function roundTo(type: FixedType, x: Value): Value {
  const unit = 2 ** type.fractionBits;
  return x.cast('f64').mul(unit).round().div(unit);
}

/**
 * Refuses NaN and what the type cannot hold: at once if `x` is public, and otherwise when it is
 * computed at `host`. The error never has the value in it.
 */
export function checkRange(
  operation: string,
  type: FixedType | Ring,
  x: Value,
  what: string,
  host?: string,
): Value {
  const [below, above] = boundsOf(type).map((power) => 2 ** power);
  const fits = x.greaterEqual(-below).and(x.less(above)).all();
  const fault = `${what} has a value that is NaN or outside ${rangeOf(type)}`;
  if (host !== undefined)
    return protocol(operation, 'check', [[x], [fits]], { details: [host, fault] })[0];
  if ((fits as Value as Runnable).item()) return x;
  throw new OpError('InvalidArgument', `${operation}: ${fault}`);
}

/** `x` is rounded and in range. */
export const encode = (type: SharedType, x: Value): Value =>
  isFixed(type) ? wrapFloats(type.ring, x.mul(2 ** type.fractionBits)) : x;

/** A plain cast would turn a negative float into zero. */
export function wrapFloats(ring: Ring, x: Value): Value {
  const size = x.abs().cast(shareDTypeOf(ring));
  return x.less(0).where(size.neg(), size);
}

export function decode(type: SharedType, x: Value): Value {
  if (!isFixed(type)) return x;
  const isNegative = x.greaterEqual(1n << BigInt(ringBitsOf(type) - 1));
  const size = isNegative
    .where(x.neg(), x)
    .cast('f64')
    .div(2 ** type.fractionBits);
  return isNegative.where(size.neg(), size);
}

function roundHalfToEven(number: number): number {
  const rounded = Math.round(number);
  return rounded - number === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

/** The element of the type's ring that stands for a scalar. */
export function encodeScalar(operation: string, type: SharedType, scalar: Scalar): bigint {
  const number = Number(scalar);
  if (type === 'bit') {
    if (number === 0 || number === 1) return BigInt(number);
    throw invalid(operation, 'a scalar beside bits', '0, 1, true or false', scalar);
  }
  const width = ringBitsOf(type);
  if (isFixed(type)) {
    const units = roundHalfToEven(number * 2 ** type.fractionBits);
    const bound = 2 ** (type.integerBits + type.fractionBits - 1);
    if (units >= -bound && units < bound) return BigInt.asUintN(width, BigInt(units));
    throw new OpError(
      'InvalidArgument',
      `${operation}: ${describe(scalar)} is outside ${rangeOf(type)}`,
    );
  }
  if (Number.isInteger(number)) {
    const whole = BigInt(scalar);
    const wrapped = BigInt.asUintN(width, whole);
    if (whole === wrapped || whole === BigInt.asIntN(width, whole)) return wrapped;
  }
  throw invalid(
    operation,
    `a scalar beside ${String(type)}`,
    `an integer of ${width} bits`,
    scalar,
  );
}

export const scalarShare = (operation: string, type: SharedType, scalar: Scalar): Value =>
  full([], encodeScalar(operation, type, scalar), { dtype: shareDTypeOf(type) });
