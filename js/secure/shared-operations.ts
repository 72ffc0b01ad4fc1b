// Operations on additive and replicated values: which types and placements allow each, and which of
// the engine's protocols it is made of.
import { checkOptions, describe, invalid } from '../arguments.js';
import { slot } from '../creation.js';
import { NodeReference } from '../engine/references.js';
import { OpError } from '../errors.js';
import type { Value } from '../values/classes.js';
import { isScalar, scalarShare } from './encoding.js';
import { Held, refuse, refuseOperand, type Lineage } from './held.js';
import { knownShares, share } from './moves.js';
import { protocol } from './native.js';
import type { Placement } from './placements.js';
import {
  callOrdinary,
  LAYOUT_OPERATIONS,
  mapArguments,
  refuseCountingBits,
} from './plain-operations.js';
import {
  isFixed,
  ringBitsOf,
  sameType,
  sharedTypeOf,
  type FixedType,
  type SharedType,
} from './types.js';

type Shares = Value[];

const isPublic = (operand: unknown): boolean =>
  isScalar(operand) || (operand instanceof Held && operand.placement.kind === 'mirrored');

/** Builds one operation, whose operands have one type and end up at one placement. */
class Builder {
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
      this.unsupported(`needs an operand of ${type}, got ${operand.type}`);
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
        `${placement} can only add, and multiply by whole public values; share this with a replicated placement`,
      );
    }
    const details = isFixed(type) ? [type.integerBits + type.fractionBits, type.fractionBits] : [0, 0]; // prettier-ignore
    return protocol(operation, name, operands, { parties: placement.names, details, factor });
  }

  needsBits(): void {
    if (this.type !== 'bit') this.unsupported(`needs bits, got ${this.type}`);
  }

  needsNumbers(): void {
    if (this.type === 'bit') this.unsupported('not defined for bits; use where(1, 0) first');
  }

  needsFixed(): FixedType {
    return isFixed(this.type) ? this.type : this.unsupported(`needs fixed point, got ${this.type}`);
  }

  /** These functions scale by a secret power of two, which needs room above the value. */
  needsRoom(): void {
    const type = this.needsFixed();
    const room = (ringBitsOf(type) * 3) / 4;
    if (type.integerBits + type.fractionBits > room)
      this.unsupported(`needs integerBits + fractionBits to be at most ${room}, got ${type}`);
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
      throw invalid('div', 'the divisor', `finite, and at least the last place of ${type}`, b);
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

type Operation = (builder: Builder, items: readonly unknown[]) => Shares;

const binary =
  (build: (builder: Builder, a: Shares, b: Shares) => Shares): Operation =>
  (builder, [a, b]) =>
    build(builder, builder.lift(a), builder.lift(b));

const comparison = (build: (builder: Builder, a: Shares, b: Shares) => Shares): Operation =>
  binary((builder, a, b) => {
    builder.resultType = 'bit';
    return build(builder, a, b);
  });

const onBits =
  (build: Operation): Operation =>
  (builder, items) => {
    builder.needsBits();
    return build(builder, items);
  };

const whereNegative =
  (build: (builder: Builder, x: Shares) => Shares): Operation =>
  (builder, [subject]) => {
    const x = builder.lift(subject);
    return builder.joint('choose', [builder.isLess(x, builder.lift(0)), build(builder, x), x]);
  };

const scaledFunction: Operation = (builder, [x]) => {
  builder.needsRoom();
  return builder.joint(builder.operation, [builder.lift(x)]);
};

const OPERATIONS: Record<string, Operation> = {
  add: binary((it, a, b) => it.local('add', a, b)),
  sub: binary((it, a, b) => it.local('sub', a, b)),
  neg: (it, [x]) => it.negate(it.lift(x)),
  mul: (it, [a, b]) => it.multiply(a, b),
  div: (it, [a, b]) => it.divide(a, b),
  matmul: (it, [a, b, options]) => {
    if (it.type === 'bit') refuseCountingBits('matmul');
    if (options !== undefined) refuse('matmul', 'a shared product takes no options');
    return it.joint('matmul', [it.lift(a), it.lift(b)]);
  },
  shiftLeft: (it, [x, count]) => {
    it.needsNumbers();
    if (!(typeof count === 'bigint' || Number.isInteger(count)) || Number(count) < 0)
      throw invalid('shiftLeft', 'the count', 'a whole number', count);
    return it.onEachShare('shiftLeft', [x, count]);
  },
  sum: (it, items) =>
    it.type === 'bit' ? refuseCountingBits('sum') : it.onEachShare('sum', items),
  mean: (it, [subject, ...rest]) => {
    it.needsFixed();
    const { shape, size } = (subject as Held).parts[0];
    const outputs = (callOrdinary('mean', [slot(shape, 'f64'), ...rest]) as Value).size as number;
    if (size === 0 && outputs > 0)
      throw new OpError('EmptyReduction', `mean: no elements along axes of shape [${shape}]`);
    const count = outputs === 0 ? 1 : (size as number) / outputs;
    return it.joint('scale', [it.onEachShare('sum', [subject, ...rest])], 1 / count);
  },

  equal: comparison((it, a, b) => it.isEqual(a, b)),
  notEqual: comparison((it, a, b) => it.invert(it.isEqual(a, b))),
  less: comparison((it, a, b) => it.isLess(a, b)),
  greater: comparison((it, a, b) => it.isLess(b, a)),
  lessEqual: comparison((it, a, b) => it.invert(it.isLess(b, a))),
  greaterEqual: comparison((it, a, b) => it.invert(it.isLess(a, b))),

  where: (it, [bits, a, b]) => it.joint('choose', [it.lift(bits, 'bit'), it.lift(a), it.lift(b)]),
  relu: whereNegative((it) => it.lift(0)),
  abs: whereNegative((it, x) => it.negate(x)),
  maximum: binary((it, a, b) => it.joint('choose', [it.isLess(a, b), b, a])),
  minimum: binary((it, a, b) => it.joint('choose', [it.isLess(a, b), a, b])),
  max: (it, items) => it.extreme('max', items),
  min: (it, items) => it.extreme('max', items),
  argmax: (it, items) => it.extreme('argmax', items),
  argmin: (it, items) => it.extreme('argmax', items),

  exp: scaledFunction,
  sqrt: scaledFunction,
  sigmoid: (it, [x]) => {
    it.needsFixed();
    return it.joint('sigmoid', [it.lift(x)]);
  },
  softmax: (it, items) => it.softmax(items),

  xor: onBits(binary((it, a, b) => it.local('add', a, b))),
  not: onBits((it, [x]) => it.invert(it.lift(x))),
  and: onBits((it, [a, b]) => it.multiply(a, b)),
  or: onBits((it, [a, b]) => {
    const [x, y] = [it.lift(a), it.lift(b)];
    return it.local('add', it.local('add', x, y), it.multiply(a, b, x, y));
  }),

  // How shares lie in memory is not the user's to know.
  view: (it, items) => it.onEachShare('reshape', items),
  pad: (it, [x, widths, options]) => {
    const { value = 0, mode } = checkOptions('pad', options as Record<string, unknown>, [
      'value',
      'mode',
    ]);
    return it.onEachShare('pad', [x, widths, { value: it.element(value), mode }]);
  },
  withSlice: (it, [x, ranges, values]) =>
    it.onEachShare('withSlice', [x, ranges, it.element(values)]),
  take: (it, items) => {
    if (items[1] instanceof Held)
      refuse('take', 'the indices of a shared value must be public, as a number or an array');
    return it.onEachShare('take', items);
  },
};

const onLayout: Operation = (it, items) => it.onEachShare(it.operation, items);

function commonType(operation: string, operands: readonly Held[], items: readonly unknown[]) {
  const elements = operation === 'where' ? operands.slice(1) : operands;
  const typed = elements.find((x) => x.isShared) ?? elements.at(0);
  if (typed) return sharedTypeOf(operation, typed.type);
  const choices = items.slice(1, 3);
  if (choices.every((choice) => typeof choice === 'boolean')) return 'bit';
  const fraction = choices.find((choice) => typeof choice === 'number' && choice % 1 !== 0);
  if (fraction === undefined) return 'ring64';
  return refuse(
    operation,
    `two scalars give ring64, which cannot hold ${describe(fraction)}; make one a fixed-point constant`,
  );
}

export function operateShared(
  operation: string,
  operands: readonly Held[],
  items: readonly unknown[],
): Held {
  const [{ placement }, ...others] = operands.filter((x) => x.isShared);
  const stranger = others.find((x) => !x.placement.equals(placement));
  if (stranger) {
    refuse(
      operation,
      `the operands are at ${placement} and ${stranger.placement}; share one with the other's placement`,
    );
  }
  const isLayout = LAYOUT_OPERATIONS.has(operation);
  const build = OPERATIONS[operation] ?? (isLayout ? onLayout : undefined);
  if (!build)
    refuse(operation, `${placement} has no such operation; do it at a host, before share or after reveal`); // prettier-ignore
  const builder = new Builder(operation, placement, commonType(operation, operands, items));
  const shares = build(builder, items);
  return new Held(placement, builder.resultType, shares, { parents: builder.parents });
}
