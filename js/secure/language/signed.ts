// A host holds a ring's elements unsigned. Wherever their order or size matters they count as signed,
// as they do when shared.
import { invalid } from '../../base/arguments.js';
import { dtypeInfo } from '../../base/dtype.js';
import type { RealScalar } from '../../values/value-base.js';
import type { Value } from '../../values/classes.js';
import type { Held } from './held.js';
import { isRing, ringBitsOf, shareDTypeOf, type Ring } from './types.js';

const COMPARISONS = new Set('equal notEqual less lessEqual greater greaterEqual'.split(' '));
/** Their scalars are elements. */
const WITH_ELEMENTS = new Set([
  ...COMPARISONS,
  ...'maximum minimum clamp clampMin clampMax searchSorted'.split(' '),
]);
const BY_SIZE = new Set(
  `relu abs sign round max min maxAbs argmax argmin maxWithIndices minWithIndices cummax cummin sort argsort
  sortWithIndices topk argtopk topkWithIndices`.split(/\s+/),
);

export const readsSign = (operation: string): boolean =>
  WITH_ELEMENTS.has(operation) || BY_SIZE.has(operation);

const topBitOf = (x: Value): bigint => 1n << BigInt(8 * dtypeInfo(x.dtype).bytes - 1);

export const isNegative = (x: Value): Value => x.greaterEqual(topBitOf(x));

/** The nearest f64. */
export function signedFloats(x: Value): Value {
  const size = isNegative(x).where(x.neg(), x).cast('f64');
  return isNegative(x).where(size.neg(), size);
}

/** In the same order, but unsigned: there is no i128. */
export const inSignedOrder = (x: Value): Value => x.xor(topBitOf(x));

/** How an operation reads the operands of a ring, and the scalars beside them. */
export function signedReading(
  operation: string,
  ring: Ring,
  isAlone: boolean,
): { value(x: Held): Value; scalar(x: RealScalar): RealScalar } {
  const width = ringBitsOf(ring);
  const isShifted = width === 128 && isAlone && COMPARISONS.has(operation);
  return {
    value({ type, parts: [x] }: Held): Value {
      if (!isRing(type) && x.dtype !== shareDTypeOf(ring)) return x;
      if (x.dtype === 'u64') return x.bitcast('i64');
      if (isShifted) return inSignedOrder(x);
      return isAlone ? x : signedFloats(x);
    },
    scalar(x: RealScalar): RealScalar {
      if (!WITH_ELEMENTS.has(operation)) return x;
      const isWhole = typeof x !== 'number' || Number.isInteger(x);
      if (!isWhole) return isShifted ? refuseFraction(operation, x) : x;
      const whole = BigInt(x);
      const signed = whole === BigInt.asUintN(width, whole) ? BigInt.asIntN(width, whole) : whole;
      return isShifted ? signed + (1n << 127n) : signed;
    },
  };
}

function refuseFraction(operation: string, x: number): never {
  throw invalid(operation, 'a scalar beside ring128', 'an integer', x);
}
