// The steps from which operations on shares are composed: bringing operands to one placement, local
// arithmetic, and the engine's protocols.
import { invalid } from '../arguments.js';
import { slot } from '../creation.js';
import { NodeReference } from '../engine/references.js';
import { OpError } from '../errors.js';
import type { Value } from '../values/classes.js';
import { isScalar, scalarShare } from './encoding.js';
import { Held, refuse, refuseOperand, type Lineage } from './held.js';
import { knownShares, share } from './moves.js';
import { protocol } from './native.js';
import type { Placement } from './placements.js';
import { callOrdinary, mapArguments } from './plain-operations.js';
import {
  isFixed,
  ringBitsOf,
  sameType,
  sharedTypeOf,
  type FixedType,
  type SharedType,
} from './types.js';

export type Shares = Value[];

const isPublic = (operand: unknown): boolean =>
  isScalar(operand) || (operand instanceof Held && operand.placement.kind === 'mirrored');

/** Builds one operation, whose operands have one type and end up at one placement. */
export class Builder {
  readonly parents: Lineage[] = [];
  resultType: SharedType;

  constructor(
    readonly operation: string,
    readonly placement: Placement,
    readonly type: SharedType,
  ) {
    this.resultType = type;
  }

  unsupported(reason: string): never {
    throw new OpError('UnsupportedDType', `${this.operation}: ${reason}`);
  }

  /** Shares a host's operand, which reveals nothing, and takes a public one as it is. */
  lift(operand: unknown, type = this.type): Shares {
    const { operation, placement } = this;
    if (isScalar(operand))
      return knownShares(operation, placement, scalarShare(operation, type, operand));
    if (!(operand instanceof Held)) refuseOperand(operation, operand);
    if (!sameType(sharedTypeOf(operation, operand.type), type))
      this.unsupported(`needs an operand of ${String(type)}, got ${String(operand.type)}`);
    const shared = share(operation, placement, operand);
    this.parents.push(shared.lineage);
    return shared.parts;
  }

  local(name: string, a: Shares, b: Shares): Shares {
    return protocol(this.operation, name, [a, b]);
  }

  /** A protocol that may send messages. */
  joint(name: string, operands: Shares[], factor?: number): Shares {
    const { operation, placement, type } = this;
    if (placement.kind === 'additive') {
      refuse(
        operation,
        `${String(placement)} can only add, and multiply by whole public values; share this with a replicated placement`,
      );
    }
    const details = isFixed(type)
      ? [type.integerBits + type.fractionBits, type.fractionBits]
      : [0, 0];
    return protocol(operation, name, operands, { parties: placement.names, details, factor });
  }

  needsBits(): void {
    if (this.type !== 'bit') this.unsupported(`needs bits, got ${String(this.type)}`);
  }

  needsNumbers(): void {
    if (this.type === 'bit') this.unsupported('not defined for bits; use where(1, 0) first');
  }

  needsFixed(): FixedType {
    return isFixed(this.type)
      ? this.type
      : this.unsupported(`needs fixed point, got ${String(this.type)}`);
  }

  /** These functions scale by a secret power of two, which needs room above the value. */
  needsRoom(): void {
    const type = this.needsFixed();
    const room = (ringBitsOf(type) * 3) / 4;
    if (type.integerBits + type.fractionBits > room)
      this.unsupported(
        `needs integerBits + fractionBits to be at most ${room}, got ${String(type)}`,
      );
  }

  negate(x: Shares): Shares {
    return this.local('sub', this.lift(0), x);
  }

  invert(bits: Shares): Shares {
    return this.local('add', bits, this.lift(true, 'bit'));
  }

  isLess(a: Shares, b: Shares): Shares {
    this.needsNumbers();
    return this.joint('isNegative', [this.local('sub', a, b)]);
  }

  isEqual(a: Shares, b: Shares): Shares {
    const difference = this.local('sub', a, b);
    return this.type === 'bit' ? this.invert(difference) : this.joint('isZero', [difference]);
  }

  timesPublic(x: Shares, factor: Value): Shares {
    return this.local('mulShares', x, new Array<Value>(x.length).fill(factor));
  }

  /** `a` and `b` are the operands, and `x` and `y` their shares. */
  multiply(a: unknown, b: unknown, x = this.lift(a), y = this.lift(b)): Shares {
    if (!isFixed(this.type)) {
      if (isPublic(b)) return this.timesPublic(x, y[0]);
      if (isPublic(a)) return this.timesPublic(y, x[0]);
      return this.joint(this.type === 'bit' ? 'and' : 'mul', [x, y]);
    }
    if (!isScalar(b)) return this.joint('mul', [x, y]);
    if (!Number.isInteger(Number(b))) return this.joint('scale', [x], Number(b));
    return this.timesPublic(x, scalarShare(this.operation, this.type.ring, b));
  }

  divide(a: unknown, b: unknown): Shares {
    const type = this.needsFixed();
    if (!isScalar(b)) {
      this.needsRoom();
      return this.joint('div', [this.lift(a), this.lift(b)]);
    }
    const divisor = Number(b);
    if (divisor === 0) throw new OpError('DivisionByZero', 'div: the divisor is the scalar 0');
    if (!Number.isFinite(divisor) || Math.abs(divisor) < 2 ** -type.fractionBits)
      throw invalid(
        'div',
        'the divisor',
        `finite, and at least the last place of ${String(type)}`,
        b,
      );
    return this.joint('scale', [this.lift(a)], 1 / divisor);
  }

  /** The ordinary operation on each share, with the matching share of any other operand. */
  onEachShare(name: string, items: readonly unknown[]): Shares {
    const lifted = new Map<unknown, Shares>();
    mapArguments(items, (item) => {
      if (item instanceof NodeReference) refuseOperand(this.operation, item);
      if (item instanceof Held && !lifted.has(item)) lifted.set(item, this.lift(item));
    });
    return Array.from({ length: this.placement.kind === 'additive' ? 2 : 6 }, (_, index) => {
      const own = mapArguments(items, (item) => lifted.get(item)?.[index] ?? item);
      return callOrdinary(name, own) as Value;
    });
  }

  /** A scalar that stands for an element, as an operand that `onEachShare` will lift. */
  element(operand: unknown): Held {
    return new Held(this.placement, this.type, this.lift(operand), { parents: [] });
  }

  /** Runs a protocol that works along the last axis, along `axes` merged into one. */
  along(name: string, x: Shares, axes: number[], finish: (result: Value) => Value): Shares {
    const shape = x[0].shape as number[];
    const others = [...shape.keys()].filter((axis) => !axes.includes(axis));
    const count = (some: number[]) => some.reduce((size, axis) => size * shape[axis], 1);
    const rows = x.map((part) =>
      part.transpose([...others, ...axes]).reshape([count(others), count(axes)]),
    );
    return this.joint(name, [rows]).map(finish);
  }

  extreme(name: 'max' | 'argmax', [subject, axis, options]: readonly unknown[]): Shares {
    this.needsNumbers();
    const x = this.lift(subject);
    // The ordinary operation checks the arguments, and gives the shape.
    const { shape } = callOrdinary(this.operation, [
      slot(x[0].shape, 'f64'),
      axis,
      options,
    ]) as Value;
    const { rank } = x[0];
    const axes = [axis ?? [...x[0].shape.keys()]].flat() as number[];
    const chosen = axes.map((one) => (one + rank) % rank).sort((a, b) => a - b);
    if (name === 'argmax') this.resultType = 'ring64';
    const signed = this.operation === name ? x : this.negate(x);
    const result = this.along(name, signed, chosen, (part) => part.reshape(shape));
    return this.operation === 'min' ? this.negate(result) : result;
  }

  softmax([subject, axis = -1]: readonly unknown[]): Shares {
    this.needsFixed();
    const x = this.lift(subject);
    const { shape, rank, size } = slot(x[0].shape, 'f64').softmax(axis as number);
    if (size === 0) return x;
    const chosen = ((axis as number) + rank) % rank;
    const order = [...shape.keys()].filter((other) => other !== chosen).concat(chosen);
    return this.along('softmax', x, [chosen], (part) =>
      part
        .reshape(order.map((one) => shape[one]))
        .transpose(order.map((_, one) => order.indexOf(one))),
    );
  }
}
