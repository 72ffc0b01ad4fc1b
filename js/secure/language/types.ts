// The types of values in a secure computation, and the dtypes that hold them.
import { checkOptions, describe, invalid } from '../../base/arguments.js';
import { DTYPES, isComplex, type DType } from '../../base/dtype.js';
import { OpError } from '../../base/errors.js';
import { guardMethods, refuseSurplus } from '../../base/surplus.js';

/** Integers that wrap at 64 or 128 bits. */
export type Ring = 'ring64' | 'ring128';

/** A fixed-point type, which `fixed` makes. */
export class FixedType {
  /** @internal */
  constructor(
    /** The bits before the point, including the sign. */
    readonly integerBits: number,
    /** The bits after the point. */
    readonly fractionBits: number,
    /** The ring that its shares are in. */
    readonly ring: Ring,
  ) {
    Object.freeze(this);
  }

  /** The call that makes this type. */
  toString(): string {
    const options = this.ring === 'ring64' ? ", { ring: 'ring64' }" : '';
    return `fixed(${this.integerBits}, ${this.fractionBits}${options})`;
  }
}

guardMethods(FixedType.prototype);

/** A type that can be secret-shared. */
export type SharedType = Ring | 'bit' | FixedType;
/** Any type of a secure computation. Only hosts and mirrors hold a plain dtype. */
export type SecureType = SharedType | DType;

const PLAIN_DTYPES = { bit: 'bool', ring64: 'u64', ring128: 'u128' } as const;
const SHARED_TYPES: Partial<Record<string, SharedType>> = {
  bool: 'bit',
  u64: 'ring64',
  u128: 'ring128',
};

export const isFixed = (type: unknown): type is FixedType => type instanceof FixedType;
export const isRing = (type: unknown): type is Ring => type === 'ring64' || type === 'ring128';
export const isSharedType = (type: unknown): type is SharedType =>
  type === 'bit' || isRing(type) || isFixed(type);
export const sameType = (a: SecureType, b: SecureType): boolean => String(a) === String(b);

export const ringBitsOf = (type: Ring | FixedType): number =>
  (isFixed(type) ? type.ring : type) === 'ring64' ? 64 : 128;

export const fractionBitsOf = (type: SecureType): number => (isFixed(type) ? type.fractionBits : 0);

/** The dtype in which a host holds values of a type. */
export function plainDTypeOf(type: SecureType): DType {
  if (isFixed(type)) return 'f64';
  return isSharedType(type) ? PLAIN_DTYPES[type] : type;
}

export const shareDTypeOf = (type: SharedType): DType =>
  PLAIN_DTYPES[isFixed(type) ? type.ring : type];

/** The type that a value has once it is shared. */
export function sharedTypeOf(operation: string, type: SecureType): SharedType {
  const shared = isSharedType(type) ? type : SHARED_TYPES[type];
  if (shared) return shared;
  throw new OpError(
    'UnsupportedDType',
    `${operation}: ${String(type)} cannot be shared; cast it to fixed point, 'ring64', 'ring128' or 'bit' first`,
  );
}

/** Secure programs have no rules for the ranges and roundings of these. */
export function refuseOtherDType(operation: string, type: unknown): void {
  if (!isComplex(type) && type !== 'bf16') return;
  throw new OpError(
    'UnsupportedDType',
    `${operation}: a secure value cannot be ${String(type)}; use f32 or f64, with the parts of complex values apart`,
  );
}

export function checkType(operation: string, type: unknown): SecureType {
  refuseOtherDType(operation, type);
  if (isSharedType(type) || DTYPES.includes(type as DType)) return type as SecureType;
  throw new OpError(
    'UnsupportedDType',
    `${operation}: a type is fixed(...), 'ring64', 'ring128', 'bit' or a dtype, got ${describe(type)}`,
  );
}

/** `fixed(66, 30)`: up to 3.7e19, in steps of 9.3e-10. It suits ordinary data and its sums of squares. */
export function fixed(): FixedType;
/**
 * Multiples of 2^-fractionBits, from -2^(integerBits - 1) up to but not including 2^(integerBits - 1).
 * `integerBits + 2 * fractionBits` may be at most the ring's bits less 2.
 */
export function fixed(
  integerBits: number,
  fractionBits: number,
  options?: { ring?: Ring },
): FixedType;
export function fixed(...given: [] | [number, number, { ring?: Ring }?]): FixedType {
  refuseSurplus('fixed', given, 3);
  const [integerBits, fractionBits, options] = given.length === 0 ? [66, 30] : given;
  const { ring = 'ring128' } = checkOptions('fixed', options, ['ring']);
  if (!isRing(ring)) throw invalid('fixed', 'ring', "'ring64' or 'ring128'", ring);
  if (!Number.isInteger(integerBits) || integerBits < 1)
    throw invalid('fixed', 'integerBits', 'an integer of at least 1, for the sign', integerBits);
  if (!Number.isInteger(fractionBits) || fractionBits < 0)
    throw invalid('fixed', 'fractionBits', 'an integer of at least 0', fractionBits);
  const needed = integerBits + 2 * fractionBits;
  if (needed > ringBitsOf(ring) - 2) {
    throw new OpError(
      'InvalidArgument',
      `fixed: a product needs integerBits + 2 * fractionBits = ${needed} bits, but ${ring} has room for ${ringBitsOf(ring) - 2}`,
    );
  }
  return new FixedType(integerBits, fractionBits, ring);
}
