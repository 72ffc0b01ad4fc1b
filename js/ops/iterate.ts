// Loops that run in the engine.
import { checkFunction, checkOptions, describe, invalid } from '../base/arguments.js';
import { typeText } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { refuseSurplus } from '../base/surplus.js';
import { withLeaves } from '../base/tree.js';
import { buildAll } from '../engine/calls.js';
import { PROMISES, Value, type SkeletonPromise } from '../values/classes.js';
import { Dim } from '../values/dim.js';
import type { Lazy } from '../values/value-base.js';
import { slot } from './creation.js';
import { whileInStep } from './random.js';
import {
  inOrderOf,
  valuesIn,
  type HasSlotIn,
  type LazyTree,
  type ValueTree,
} from './value-trees.js';

/** Options of `iterate`. It needs `count` or `until`. */
export interface IterateOptions<State, Recorded> {
  /** How many steps to take, or with `until` the most. Without `record`, it may be an integer tensor. */
  count?: number | Dim | Value;
  /** Whether to stop, as a `bool` of one element. It is tested before each step. */
  until?: (state: State) => Value<'bool'>;
  /** What to keep of the state after each step. It cannot go with `until`. */
  record?: (state: State) => Recorded;
}

/** What `iterate` gives. All of it is lazy, and `materialize` computes it in one run. */
export type Iteration<State, Recorded, S extends boolean> = {
  /** The state after the last step. */
  state: LazyTree<State, S>;
  /** How many steps ran. */
  steps: Lazy<'i32', S>;
} & ([Recorded] extends [never]
  ? unknown
  : {
      /** What `record` gave, stacked along a new first axis. */
      history: LazyTree<Recorded, S>;
    });

const operation = 'iterate';
const MOST_STEPS = 2 ** 31 - 1;

function refuse(reason: string): never {
  throw new OpError('InvalidArgument', `${operation}: ${reason}`);
}

function nextState(first: Map<string, Value>, returned: unknown): Value[] {
  const refuseChange = (place: string, was: string, is: string): never =>
    refuse(
      `the step must keep the state's structure, shapes and dtypes, but turns state${place} from ${was} into ${is}`,
    );
  const next = valuesIn(operation, "the step's result", returned);
  return inOrderOf(first, next, refuseChange, { dtypes: true });
}

function checkTest(stops: unknown): Value {
  if (stops instanceof Value && stops.dtype === 'bool' && stops.size === 1) return stops as Value;
  const got = stops instanceof Value ? typeText(stops as Value) : describe(stops);
  return refuse(`until must give a bool tensor of one element, as all() does, got ${got}`);
}

function checkCount(count: unknown, isRecorded: boolean): unknown {
  if (count instanceof Dim) return count;
  if (Number.isInteger(count) && (count as number) >= 0 && (count as number) <= MOST_STEPS)
    return count;
  const given = count instanceof Value ? (count as Value) : undefined;
  if (!given || isRecorded || !/^[iu]/.test(given.dtype) || given.size !== 1)
    throw invalid(operation, 'count', `an integer from 0 to ${MOST_STEPS}`, count);
  return given.reshape([]).cast('f64').clamp(0, MOST_STEPS).cast('i32');
}

/**
 * Applies `step` to a state again and again, in the engine. The step is traced once, and gets the
 * state and its own number from 0. It must keep the state's structure, shapes and dtypes.
 */
export function iterate<const State, Recorded = never>(
  step: (
    state: LazyTree<State, true>,
    i: SkeletonPromise<'i32'>,
  ) => NoInfer<ValueTree<LazyTree<State, true>>>,
  initial: State,
  options: IterateOptions<LazyTree<State, true>, Recorded>,
): Iteration<State, Recorded, HasSlotIn<State>> {
  refuseSurplus(operation, arguments, 3);
  return buildLoop(step as never, initial, options as never) as never;
}

function buildLoop(
  step: (state: unknown, i: Value) => unknown,
  initial: unknown,
  options: IterateOptions<unknown, unknown>,
): unknown {
  checkFunction(operation, 'the step', step);
  const { count, until, record } = checkOptions(operation, options, ['count', 'until', 'record']);
  if (until !== undefined) checkFunction(operation, 'until', until);
  if (record !== undefined) checkFunction(operation, 'record', record);
  if (until && record) refuse('record cannot go with until, since a history has a fixed length');
  if (count === undefined && !until) refuse('needs the option count or until');
  const most = checkCount(count ?? MOST_STEPS, record !== undefined);

  const first = valuesIn(operation, 'the initial state', initial);
  const asState = (values: readonly Value[]): unknown => withLeaves(operation, initial, values);
  const start = [...first.values()];
  const [slots, index] = [start.map((value) => value.toSlot()), slot([], 'i32')];
  try {
    const [next, recorded, stops] = whileInStep(index, () => {
      const values = nextState(first, step(asState(slots), index));
      return [values, record?.(asState(values)), until && checkTest(until(asState(values)))];
    });
    const histories = record ? [...valuesIn(operation, "record's result", recorded).values()] : [];
    const stopsAtOnce = until && checkTest(until(asState(start)));
    const items = [slots, index, next, histories, stops, start, most, stopsAtOnce];
    const results = buildAll(PROMISES, operation, items, start.length + histories.length + 1);
    const history = record && withLeaves(operation, recorded, results.slice(start.length));
    return { state: asState(results), ...(record && { history }), steps: results.at(-1) };
  } finally {
    for (const placeholder of [...slots, index]) placeholder.dispose();
  }
}
