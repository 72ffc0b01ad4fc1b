// Between the values that hosts hold and the ring elements that are shared. Every step is exact or
// correctly rounded, so parties that run different builds encode a constant alike.
import { describe, invalid } from '../../base/arguments.js';
import { full } from '../../ops/creation.js';
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { OpError } from '../../base/errors.js';
import type { RealScalar } from '../../values/value-base.js';
import type { Runnable, Value } from '../../values/classes.js';
import { UNBOUNDED, unitsOf, type Bounds } from './bounds.js';
import { checkAt } from './native.js';
import { contains, rangeOfType, spanning } from './ranges.js';
import { signedFloats } from './signed.js';
import {
  isFixed,
  ringBitsOf,
  shareDTypeOf,
  type FixedType,
  type Ring,
  type SharedType,
} from './types.js';

export const isScalar = (value: unknown): value is RealScalar =>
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
  [low, high]: Bounds = UNBOUNDED,
): Value {
  const [below, above] = boundsOf(type).map((power) => 2 ** power);
  const isBelowTop = high < above ? x.lessEqual(high) : x.less(above);
  const fits = x.greaterEqual(Math.max(low, -below)).and(isBelowTop).all();
  const isNarrower = low > -below || high < above;
  const allowed = isNarrower
    ? `its range, [${Math.max(low, -below)}, ${Math.min(high, above)}]`
    : rangeOf(type);
  const fault = `${what} has a value that is NaN or outside ${allowed}`;
  if (host !== undefined) return checkAt(operation, host, x, fits, fault);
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

export const decode = (type: SharedType, x: Value): Value =>
  isFixed(type) ? signedFloats(x).div(2 ** type.fractionBits) : x;

export function checkScalarFits(operation: string, type: FixedType, scalar: RealScalar): void {
  const number = Number(scalar);
  const isModest = Math.abs(number) <= 2 ** type.integerBits;
  if (isModest && contains(rangeOfType(type), spanning(unitsOf(number, type.fractionBits)))) return;
  throw new OpError(
    'InvalidArgument',
    `${operation}: ${describe(scalar)} is outside ${rangeOf(type)}`,
  );
}

/** Such a scalar is there for a reason, such as to keep a divisor from zero, and would be lost. */
export function checkScalarShows(operation: string, type: FixedType, scalar: RealScalar): void {
  const size = Math.abs(Number(scalar));
  if (size === 0 || !(size <= 2 ** -(type.fractionBits + 1))) return;
  throw new OpError(
    'InvalidArgument',
    `${operation}: ${describe(scalar)} rounds to zero in ${String(type)}, whose last place is 2^-${type.fractionBits}`,
  );
}

/** The signed element of the type's ring that stands for a scalar. */
export function encodeScalar(operation: string, type: SharedType, scalar: RealScalar): bigint {
  const number = Number(scalar);
  if (type === 'bit') {
    if (number === 0 || number === 1) return BigInt(number);
    throw invalid(operation, 'a scalar beside bits', '0, 1, true or false', scalar);
  }
  if (isFixed(type)) {
    checkScalarFits(operation, type, scalar);
    checkScalarShows(operation, type, scalar);
    return unitsOf(number, type.fractionBits);
  }
  const width = ringBitsOf(type);
  if (Number.isInteger(number)) {
    const whole = BigInt(scalar);
    const signed = BigInt.asIntN(width, whole);
    if (whole === signed || whole === BigInt.asUintN(width, whole)) return signed;
  }
  throw invalid(
    operation,
    `a scalar beside ${String(type)}`,
    `an integer of ${width} bits`,
    scalar,
  );
}

/** The element, modulo the dtype's size. */
export function element(dtype: DType, n: bigint): Value {
  const value = dtype === 'bool' ? n !== 0n : BigInt.asUintN(8 * dtypeInfo(dtype).bytes, n);
  return full([], value, { dtype });
}

export const scalarShare = (operation: string, type: SharedType, scalar: RealScalar): Value =>
  element(shareDTypeOf(type), encodeScalar(operation, type, scalar));
