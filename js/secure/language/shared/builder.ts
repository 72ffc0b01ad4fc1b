// Builds one operation on shares: it brings the operands to one placement, follows their public
// ranges, and collects the secret checks that are needed where a range proves too little.
import { OpError } from '../../../base/errors.js';
import { encodeScalar, isScalar } from '../encoding.js';
import { Held, refuse, refuseOperand, stepAfter, type Lineage, type Parts } from '../held.js';
import { share } from '../moves.js';
import type { Placement } from '../placements.js';
import {
  added,
  clamped,
  contains,
  hull,
  larger,
  negated,
  powerOfTwo,
  rangeOfType,
  signedBitsIn,
  sizeIn,
  spanning,
  upTo,
  type Range,
} from '../ranges.js';
import {
  fractionBitsOf,
  isFixed,
  ringBitsOf,
  sameType,
  shareDTypeOf,
  sharedTypeOf,
  type FixedType,
  type SharedType,
} from '../types.js';
import { joined, Protocols, reshaped, widthOf } from './protocols.js';

/** Unless a check beneath it has failed, the value is right, and within its range. */
export interface Secret {
  parts: Parts;
  range: Range;
}

export const asBits = (parts: Parts): Secret => ({ parts, range: rangeOfType('bit') });

export class Builder extends Protocols {
  readonly #parents: Lineage[] = [];
  readonly #conditions: Parts[] = [];
  readonly #lifted = new Map<Held, Secret>();
  resultType: SharedType;

  readonly width: number;
  readonly fraction: number;
  /** No fixed-point value is larger. On replicated shares, any can then be truncated or compared. */
  readonly limit: bigint;
  /** What a value that has outgrown the limit is held to. It is at least the type's range. */
  readonly roomy: bigint;

  constructor(
    operation: string,
    placement: Placement,
    readonly type: SharedType,
  ) {
    super(operation, placement);
    this.resultType = type;
    this.width = type === 'bit' ? 8 : ringBitsOf(type);
    this.fraction = fractionBitsOf(type);
    this.limit = powerOfTwo(this.width - (placement.kind === 'additive' ? 1 : 2)) - 1n;
    this.roomy = larger(sizeIn(rangeOfType(type)), powerOfTwo((this.width * 3) / 4));
  }

  unsupported(reason: string): never {
    throw new OpError('UnsupportedDType', `${this.operation}: ${reason}`);
  }

  needsBits(): void {
    if (this.type !== 'bit') this.unsupported(`needs bits, got ${String(this.type)}`);
  }

  needsNumbers(): void {
    if (this.type === 'bit')
      this.unsupported('not defined for bits; use cast or where(1, 0) first');
  }

  needsFixed(): FixedType {
    return isFixed(this.type)
      ? this.type
      : this.unsupported(`needs fixed point, got ${String(this.type)}`);
  }

  /** These functions scale by a secret power of two, which needs room above the value. */
  needsRoom(): FixedType {
    const type = this.needsFixed();
    const room = (this.width * 3) / 4;
    if (type.integerBits + type.fractionBits <= room) return type;
    return this.unsupported(
      `needs integerBits + fractionBits to be at most ${room}, got ${String(type)}`,
    );
  }

  /** A public count of the type's last place. */
  literal(units: bigint, shape?: readonly number[]): Secret {
    return { parts: this.constant(shareDTypeOf(this.type), units, shape), range: spanning(units) };
  }

  /** Shares a host's operand, which reveals nothing, and takes a public one as it is. */
  lift(operand: unknown, type = this.type): Secret {
    const { operation, placement } = this;
    if (isScalar(operand)) return this.literal(encodeScalar(operation, type, operand));
    if (!(operand instanceof Held)) refuseOperand(operation, operand);
    if (!sameType(sharedTypeOf(operation, operand.type), type))
      this.unsupported(`needs an operand of ${String(type)}, got ${String(operand.type)}`);
    let secret = this.#lifted.get(operand);
    if (!secret) {
      const { parts, range, lineage } = share(operation, placement, operand);
      this.#parents.push(lineage);
      this.#lifted.set(operand, (secret = this.fit(parts, range)));
    }
    return secret;
  }

  /** Adds to the operation's check: every one of these bits must be set. */
  require(bits: Parts): void {
    if (bits[0].size !== 0) this.#conditions.push(reshaped(bits, [-1]));
  }

  /** `x`, known to be within `allowed`: by its range if that is enough, or else by a check. */
  narrow(x: Secret, allowed: Range): Secret {
    if (contains(allowed, x.range)) return x;
    if (this.placement.kind === 'additive') {
      refuse(
        this.operation,
        `the result could overflow, which ${String(this.placement)} cannot check; declare narrower ranges for the inputs, or use a replicated placement`,
      );
    }
    const [low, high] = [this.literal(allowed.low), this.literal(allowed.high)];
    if (x.range.low < allowed.low) this.require(this.not(this.isLess(x, low)));
    if (x.range.high > allowed.high) this.require(this.not(this.isLess(high, x)));
    return { parts: x.parts, range: clamped(x.range, allowed) };
  }

  /** A result as its type holds it. A ring wraps, and fixed point is at most twice the limit. */
  fit(parts: Parts, range: Range): Secret {
    if (!isFixed(this.type)) {
      const whole = rangeOfType(this.type);
      return { parts, range: contains(whole, range) ? range : whole };
    }
    const x = { parts, range };
    return sizeIn(range) <= this.limit ? x : this.narrow(x, upTo(this.roomy));
  }

  add(a: Secret, b: Secret): Secret {
    return this.fit(this.plus(a.parts, b.parts), added(a.range, b.range));
  }

  subtract(a: Secret, b: Secret): Secret {
    return this.fit(this.minus(a.parts, b.parts), added(a.range, negated(b.range)));
  }

  negate(x: Secret): Secret {
    return this.subtract(this.literal(0n), x);
  }

  select(bits: Parts, ifSet: Secret, otherwise: Secret): Secret {
    const parts = this.choose(bits, ifSet.parts, otherwise.parts);
    return { parts, range: hull(ifSet.range, otherwise.range) };
  }

  isLess(a: Secret, b: Secret): Parts {
    this.needsNumbers();
    const bits = signedBitsIn(added(a.range, negated(b.range)));
    const byDifference = this.isNegative(this.minus(a.parts, b.parts), bits);
    if (bits <= widthOf(a.parts)) return byDifference;
    // The difference can wrap only where the signs differ, and there the sign of `a` decides.
    const [first, second] = [a, b].map((x) => this.isNegative(x.parts, signedBitsIn(x.range)));
    return this.plus(
      byDifference,
      this.and(this.plus(first, second), this.plus(first, byDifference)),
    );
  }

  isEqual(a: Secret, b: Secret): Parts {
    const difference = this.minus(a.parts, b.parts);
    if (this.type === 'bit') return this.not(difference);
    return this.isZero(difference, signedBitsIn(added(a.range, negated(b.range))));
  }

  finish({ parts, range }: Secret): Held {
    const { operation, placement } = this;
    const check =
      this.#conditions.length === 0
        ? undefined
        : { operation, placement, passes: this.all(joined(this.#conditions)) };
    const lineage = stepAfter(this.#parents, { check });
    return new Held(placement, this.resultType, parts, lineage, { range });
  }
}
