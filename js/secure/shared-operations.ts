// Operations on additive and replicated values: which types and placements allow each, and which of
// the engine's protocols it is made of.
import { checkOptions, describe, invalid } from '../arguments.js';
import { slot } from '../creation.js';
import { OpError } from '../errors.js';
import type { Value } from '../values/classes.js';
import { Held, refuse } from './held.js';
import { callOrdinary, LAYOUT_OPERATIONS, refuseCountingBits } from './plain-operations.js';
import { Builder, type Shares } from './share-builder.js';
import { sharedTypeOf } from './types.js';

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
      throw new OpError(
        'EmptyReduction',
        `mean: no elements along axes of shape [${shape.join(', ')}]`,
      );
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
      `the operands are at ${String(placement)} and ${String(stranger.placement)}; share one with the other's placement`,
    );
  }
  const isLayout = LAYOUT_OPERATIONS.has(operation);
  const build = OPERATIONS[operation] ?? (isLayout ? onLayout : undefined);
  if (!build)
    refuse(
      operation,
      `${String(placement)} has no such operation; do it at a host, before share or after reveal`,
    );
  const builder = new Builder(operation, placement, commonType(operation, operands, items));
  const shares = build(builder, items);
  return new Held(placement, builder.resultType, shares, { parents: builder.parents });
}
