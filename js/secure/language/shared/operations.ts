// Operations on additive and replicated values: which types and placements allow each, and which
// steps it is made of.
import { checkOptions, describe, invalid } from '../../../base/arguments.js';
import { NodeReference } from '../../../engine/references.js';
import type { Runnable, Value } from '../../../values/classes.js';
import { unitsOf } from '../bounds.js';
import { checkScalarFits, encodeScalar, isScalar } from '../encoding.js';
import { Held, refuse, refuseOperand, type Parts } from '../held.js';
import { open } from '../moves.js';
import {
  callOrdinary,
  LAYOUT_OPERATIONS,
  mapArguments,
  refuseCountingBits,
} from '../plain-operations.js';
import { absolute, hull, larger, multiplied, powerOfTwo, smaller, upTo } from '../ranges.js';
import { checkType, isFixed, isSharedType, sameType, sharedTypeOf } from '../types.js';
import { cast, floor, matrixMultiply, multiply, power, scale, timesWhole } from './arithmetic.js';
import { asBits, Builder, type Secret } from './builder.js';
import { divide, exp, log, sigmoid, sqrt, tanh } from './functions.js';
import { REDUCTIONS, type Operation } from './reductions.js';

const unary =
  (build: (it: Builder, x: Secret) => Secret): Operation =>
  (it, [x]) => {
    it.needsNumbers();
    return build(it, it.lift(x));
  };

const binary =
  (build: (it: Builder, a: Secret, b: Secret) => Secret): Operation =>
  (it, [a, b]) =>
    build(it, it.lift(a), it.lift(b));

const comparison = (build: (it: Builder, a: Secret, b: Secret) => Parts): Operation =>
  binary((it, a, b) => {
    it.resultType = 'bit';
    return asBits(build(it, a, b));
  });

const onBits =
  (build: Operation): Operation =>
  (it, items) => {
    it.needsBits();
    return build(it, items);
  };

const isWhole = (n: unknown): n is number | bigint => typeof n === 'bigint' || Number.isInteger(n);
const isConstant = (x: unknown): x is Held => x instanceof Held && x.placement.kind === 'mirrored';

function maximum(it: Builder, a: Secret, b: Secret): Secret {
  const range = { low: larger(a.range.low, b.range.low), high: larger(a.range.high, b.range.high) };
  return { parts: it.choose(it.isLess(a, b), b.parts, a.parts), range };
}

function minimum(it: Builder, a: Secret, b: Secret): Secret {
  const range = {
    low: smaller(a.range.low, b.range.low),
    high: smaller(a.range.high, b.range.high),
  };
  return { parts: it.choose(it.isLess(a, b), a.parts, b.parts), range };
}

function sign(it: Builder, x: Secret): Secret {
  const [zero, one] = [it.literal(0n), powerOfTwo(it.fraction)];
  const [above, below] = [it.isLess(zero, x), it.isLess(x, zero)].map((bits) =>
    it.toRing(bits, x.parts[0].dtype),
  );
  return { parts: it.times(it.minus(above, below), one), range: upTo(one) };
}

/** A public ring value or bit, once for each share that it multiplies. */
function copiesOf(it: Builder, operand: unknown): Value[] | undefined {
  const { parts } = it.lift(operand);
  if (!isScalar(operand) && !isConstant(operand)) return undefined;
  if (isScalar(operand) || !operand.variesByBuild) return parts.map(() => parts[0]);
  const { operation, placement } = it;
  if (placement.kind !== 'additive') return undefined;
  return placement.names.map((member) => open(operation, placement, parts, member));
}

const product: Operation = (it, [a, b]) => {
  const { operation, type } = it;
  if (isFixed(type) && isScalar(b)) {
    checkScalarFits(operation, type, b);
    const x = it.lift(a);
    return typeof b === 'number' ? scale(it, x, b) : timesWhole(it, x, BigInt(b));
  }
  const [x, y] = [it.lift(a), it.lift(b)];
  if (isFixed(type)) return multiply(it, x, y);
  const [secret, copies] = isConstant(a) ? [y, copiesOf(it, a)] : [x, copiesOf(it, b)];
  if (copies) return it.fit(it.timesPublic(secret.parts, copies), multiplied(x.range, y.range));
  return type === 'bit' ? asBits(it.and(x.parts, y.parts)) : multiply(it, x, y);
};

const division: Operation = (it, [a, b]) => {
  const type = it.needsFixed();
  if (!isScalar(b)) {
    const [x, y] = [it.lift(a), it.lift(b)];
    if (!isConstant(b) || b.variesByBuild || b.size === 0) return divide(it, x, y);
    const least = (b.parts[0] as Runnable).abs().min().item() as number;
    return divide(it, x, y, unitsOf(least, type.fractionBits));
  }
  const divisor = Number(b);
  if (!Number.isFinite(divisor) || Math.abs(divisor) < 2 ** -type.fractionBits) {
    const expected = `finite, and at least the last place of ${String(type)}`;
    throw invalid('div', 'the divisor', expected, b);
  }
  return scale(it, it.lift(a), 1 / divisor);
};

const wholePower: Operation = (it, [base, exponent]) => {
  it.needsNumbers();
  if (!isWhole(exponent) || !Number.isSafeInteger(Number(exponent)))
    throw invalid('pow', 'the exponent of a shared value', 'a public whole number', exponent);
  const x = it.lift(base);
  if (exponent >= 0) return power(it, x, BigInt(exponent));
  const one = it.literal(encodeScalar('pow', it.needsFixed(), 1));
  return power(it, divide(it, one, x), -BigInt(exponent));
};

/** The ordinary operation on each share, with the matching share of any other operand. */
function onEachShare(it: Builder, name: string, items: readonly unknown[]): Secret {
  const secrets = new Map<unknown, Secret>();
  mapArguments(items, (item) => {
    if (item instanceof NodeReference) refuseOperand(it.operation, item);
    if (item instanceof Element) secrets.set(item, it.lift(item.operand));
    else if (item instanceof Held) secrets.set(item, it.lift(item));
  });
  const all = [...secrets.values()];
  const parts = all[0].parts.map((_, index) => {
    const own = mapArguments(items, (item) => secrets.get(item)?.parts[index] ?? item);
    return callOrdinary(name, own) as Value;
  });
  return { parts, range: all.map((x) => x.range).reduce(hull) };
}

/** Marks an argument that stands for elements, even if it is a scalar. */
class Element {
  constructor(readonly operand: unknown) {}
}

const rearrange: Operation = (it, items) => onEachShare(it, it.operation, items);

const OPERATIONS: Partial<Record<string, Operation>> = {
  ...REDUCTIONS,
  add: binary((it, a, b) => it.add(a, b)),
  sub: binary((it, a, b) => it.subtract(a, b)),
  neg: (it, [x]) => it.negate(it.lift(x)),
  mul: product,
  div: division,
  pow: wholePower,
  matmul: (it, [a, b, options]) => {
    if (it.type === 'bit') refuseCountingBits('matmul');
    if (options !== undefined) refuse('matmul', 'a shared product takes no options');
    return matrixMultiply(it, it.lift(a), it.lift(b));
  },
  shiftLeft: (it, [x, count]) => {
    it.needsNumbers();
    if (!isWhole(count) || count < 0)
      throw invalid('shiftLeft', 'the count', 'a whole number', count);
    return timesWhole(it, it.lift(x), powerOfTwo(Math.min(Number(count), it.width)));
  },
  cast: (it, [subject, type]) => {
    const to = checkType('cast', type);
    if (!isSharedType(to))
      return it.unsupported(`a shared value cannot be ${to}; reveal it to a host first`);
    it.resultType = to;
    return sameType(to, it.type) ? it.lift(subject) : cast(it, it.lift(subject), to);
  },

  equal: comparison((it, a, b) => it.isEqual(a, b)),
  notEqual: comparison((it, a, b) => it.not(it.isEqual(a, b))),
  less: comparison((it, a, b) => it.isLess(a, b)),
  greater: comparison((it, a, b) => it.isLess(b, a)),
  lessEqual: comparison((it, a, b) => it.not(it.isLess(b, a))),
  greaterEqual: comparison((it, a, b) => it.not(it.isLess(a, b))),

  where: (it, [bits, a, b]) => it.select(it.lift(bits, 'bit').parts, it.lift(a), it.lift(b)),
  relu: unary((it, x) => maximum(it, x, it.literal(0n))),
  abs: unary((it, x) => {
    const parts = it.choose(it.isLess(x, it.literal(0n)), it.times(x.parts, -1n), x.parts);
    return it.fit(parts, absolute(x.range));
  }),
  maximum: binary(maximum),
  minimum: binary(minimum),
  clampMin: binary(maximum),
  clampMax: binary(minimum),
  clamp: (it, [x, low, high]) => minimum(it, maximum(it, it.lift(x), it.lift(low)), it.lift(high)),
  sign: unary(sign),
  floor: unary(floor),
  ceil: unary((it, x) => it.negate(floor(it, it.negate(x)))),

  exp: unary(exp),
  log: unary(log),
  sqrt: unary(sqrt),
  sigmoid: unary(sigmoid),
  tanh: unary(tanh),

  xor: onBits(binary((it, a, b) => it.add(a, b))),
  not: onBits((it, [x]) => asBits(it.not(it.lift(x).parts))),
  and: onBits(product),
  or: onBits((it, items) =>
    it.add(it.add(it.lift(items[0]), it.lift(items[1])), product(it, items)),
  ),

  // How shares lie in memory is not the user's to know.
  view: (it, items) => onEachShare(it, 'reshape', items),
  pad: (it, [x, widths, options]) => {
    const { value = 0, mode } = checkOptions('pad', options as Record<string, unknown>, [
      'value',
      'mode',
    ]);
    return onEachShare(it, 'pad', [x, widths, { value: new Element(value), mode }]);
  },
  withSlice: (it, [x, ranges, values]) =>
    onEachShare(it, 'withSlice', [x, ranges, new Element(values)]),
  take: (it, items) => {
    if (items[1] instanceof Held)
      refuse('take', 'the indices of a shared value must be public, as a number or an array');
    return onEachShare(it, 'take', items);
  },
};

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
      `the operands are at ${String(placement)} and ${String(stranger.placement)}; share one with the other's placement`,
    );
  }
  const isLayout = LAYOUT_OPERATIONS.has(operation);
  const build = OPERATIONS[operation] ?? (isLayout ? rearrange : undefined);
  if (!build)
    refuse(
      operation,
      `${String(placement)} has no such operation; do it at a host, before share or after reveal`,
    );
  const builder = new Builder(operation, placement, commonType(operation, operands, items));
  return builder.finish(build(builder, items));
}
