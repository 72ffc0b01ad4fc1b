// Functions that trace another over slots, and transform its graph.
import { checkFunction, checkOptions, describe, invalid } from '../base/arguments.js';
import { typeText } from '../base/dtype.js';
import { OpError, type ErrorCode } from '../base/errors.js';
import { refuseSurplus } from '../base/surplus.js';
import { mapTree, pathText, withLeaves } from '../base/tree.js';
import { buildAll } from '../engine/calls.js';
import { PROMISES, Value } from '../values/classes.js';
import { isInexactDType } from './array-operands.js';
import { iota, type Term } from './composite.js';
import { slot } from './creation.js';
import { whileInStep } from './random.js';
import {
  inOrderOf,
  valuesIn,
  type HasSlotIn,
  type LazyTree,
  type ValueTree,
} from './value-trees.js';

/** Options of `vmap`. */
export interface VmapOptions {
  /**
   * The axis that holds the examples, for all arguments or for each. `null` passes an argument as
   * it is. The default is 0.
   */
  inAxes?: number | readonly (number | null)[];
}

type Traced = (...args: unknown[]) => unknown;
type Given<T> = T extends Value ? Value<T['dtype']> : T extends object ? ValueTree<T> : T;

function refuse(operation: string, reason: string, code: ErrorCode = 'InvalidArgument'): never {
  throw new OpError(code, `${operation}: ${reason}`);
}

/** `x` with its examples along the first axis. */
function examplesOf(x: unknown, axis: number, place: string): Term {
  if (!(x instanceof Value)) {
    const advice = 'to pass it as it is, give null for it in inAxes';
    refuse('vmap', `${place} must be a tensor, got ${describe(x)}; ${advice}`);
  }
  if (axis >= x.rank || axis < -x.rank)
    refuse('vmap', `${place}, of ${typeText(x as Term)}, has no axis ${axis}`, 'AxesOutOfBounds');
  return axis === 0 ? (x as Term) : (x as Term).moveAxis(axis, 0);
}

function mapExamples(fn: Traced, axes: readonly (number | null)[], args: unknown[]): unknown {
  if (axes.length !== args.length)
    refuse('vmap', `inAxes has ${axes.length} entries, for ${args.length} arguments`);
  const batches: Term[] = [];
  const slots: Term[] = [];
  const toSlot = (leaf: unknown, axis: number, place: string): Term => {
    const batch = examplesOf(leaf, axis, place);
    const [size, first] = [batch, batches[0] ?? batch].map(({ shape }) => String(shape[0]));
    if (size !== first)
      refuse(
        'vmap',
        `${place} has ${size} examples, and an earlier one ${first}`,
        'CannotBroadcast',
      );
    batches.push(batch);
    slots.push(slot(batch.shape.slice(1), batch.dtype));
    return slots[slots.length - 1];
  };
  try {
    const examples = args.map((arg, at) => {
      const axis = axes[at];
      if (axis === null) return arg;
      return mapTree('vmap', arg, (leaf, path) =>
        toSlot(leaf, axis, `argument ${at}${pathText(path)}`),
      );
    });
    if (slots.length === 0) refuse('vmap', 'no argument is mapped, so there are no examples');
    const number = toSlot(iota(batches[0].shape[0]), 0, '');
    const returned = whileInStep(number, () => fn(...examples));
    const results = [...valuesIn('vmap', "the function's result", returned).values()];
    const mapped = buildAll(PROMISES, 'vmap', [results, slots, batches], results.length);
    return withLeaves('vmap', returned, mapped);
  } finally {
    for (const placeholder of slots) placeholder.dispose();
  }
}

/**
 * Turns a function of one example into a function of a batch. It calls `fn` once, and each result
 * has the examples along a new first axis.
 */
export function vmap<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  options?: VmapOptions,
): <const Batches extends { [K in keyof Args]: Given<Args[K]> }>(
  ...args: Batches
) => LazyTree<Result, HasSlotIn<Batches>> {
  refuseSurplus('vmap', arguments, 2);
  checkFunction('vmap', 'the function', fn);
  const { inAxes = 0 } = checkOptions('vmap', options, ['inAxes']);
  const listed: unknown[] = Array.isArray(inAxes) ? [...(inAxes as unknown[])] : [inAxes];
  if (!listed.every((axis) => axis === null || Number.isInteger(axis)))
    throw invalid('vmap', 'inAxes', 'an axis, or an axis or null for each argument', inAxes);
  return (...args) => {
    const axes = Array.isArray(inAxes) ? listed : args.map(() => inAxes);
    return mapExamples(fn as Traced, axes as (number | null)[], args) as never;
  };
}

/** The tangent of each of `points`, in its dtype. */
function tangentsFor(points: Map<string, Value>, tangents: unknown): Value[] {
  const given = inOrderOf(points, valuesIn('jvp', 'tangents', tangents), (place, has, got) =>
    refuse('jvp', `inputs${place} is ${has}, but tangents${place} is ${got}`),
  );
  return [...points].map(([place, point], at) => {
    if (isInexactDType(point.dtype)) return (given[at] as Term).cast(point.dtype);
    const reason = `only floats have tangents, but inputs${place} is ${typeText(point)}`;
    return refuse('jvp', reason, 'UnsupportedDType');
  });
}

/**
 * The result of `fn(...inputs)`, and its derivative as the inputs move along `tangents`. That costs
 * a small multiple of the result, and keeps no history.
 */
export function jvp<const Inputs extends readonly unknown[], Result>(
  fn: (...args: Extract<LazyTree<Inputs, true>, unknown[]>) => Result,
  inputs: Inputs,
  tangents: { readonly [K in keyof Inputs]: unknown },
): [LazyTree<Result, HasSlotIn<Inputs>>, LazyTree<Result, HasSlotIn<Inputs>>] {
  refuseSurplus('jvp', arguments, 3);
  checkFunction('jvp', 'the function', fn);
  for (const [name, list] of Object.entries({ inputs, tangents })) {
    if (!Array.isArray(list)) throw invalid('jvp', name, 'an array, one for each argument', list);
  }
  const points = valuesIn('jvp', 'inputs', inputs);
  const seeds = tangentsFor(points, tangents);
  const slots = [...points.values()].map((point) => point.toSlot());
  try {
    const returned = (fn as Traced)(...(withLeaves('jvp', inputs, slots) as unknown[]));
    const results = [...valuesIn('jvp', "the function's result", returned).values()];
    const items = [results, slots, [...points.values()], seeds];
    const both = buildAll(PROMISES, 'jvp', items, 2 * results.length);
    const trees = [0, results.length].map((at) => withLeaves('jvp', returned, both.slice(at)));
    return trees as never;
  } finally {
    for (const temporary of [...slots, ...seeds]) temporary.dispose();
  }
}
