// Branches and loops.
import { fail, filled, stacked, type Term } from '../../ops/composite.js';
import { iterate } from '../../ops/iterate.js';
import type { Size } from '../../values/dim.js';
import type { Graph } from '../graph.js';
import { Known, numbersIn, tensorOf, UNKNOWABLE, type Given } from '../values/data.js';
import { fixed, isEqual } from '../values/sizes.js';
import { GRAPH, NUMBER, NUMBERS, required } from './attributes.js';
import { operator, type Call, type Operator } from './operator.js';

const MAX_TRIPS = 100_000;
// A longer loop would make too large a plan.
const MOST_TRACED_TRIPS = 256;
const MANY = { outputs: Infinity, isImpure: true };

const isTrue = (condition: Given): boolean => numbersIn(condition)[0] !== 0;

/** `iterate` over lists, for a step that gives its next states and then what to record. */
export function scanned(
  initial: Term[],
  count: Size,
  step: (states: Term[], at: Term) => Term[],
): Term[] {
  let recorded: Term[] = [];
  const loop = iterate as unknown as (...given: unknown[]) => { state: Term[]; history: Term[] };
  const { state, history } = loop(
    (states: Term[], at: Term) => {
      const results = step(states, at);
      recorded = results.slice(initial.length);
      return results.slice(0, initial.length);
    },
    initial,
    { count, record: () => recorded },
  );
  return [...state, ...history];
}

/** Runs `body` while `next` gives its inputs, and gives its last states and then its stacked records. */
function repeated(
  call: Call,
  body: Graph,
  initial: Given[],
  next: (states: Given[], trip: number) => Given[] | undefined,
): Given[] {
  let states = initial;
  const records = body.outputs.slice(initial.length).map((): Term[] => []);
  for (let trip = 0, inputs; (inputs = next(states, trip)); trip++) {
    if (trip === MAX_TRIPS) fail(`a loop may take ${MAX_TRIPS} steps`, 'LimitExceeded');
    if (trip === MOST_TRACED_TRIPS) call.refuseTracing();
    const results = call.settle(call.run(body, inputs));
    states = results.slice(0, initial.length);
    records.forEach((record, at) => record.push(tensorOf(results[initial.length + at])));
  }
  return [
    ...states,
    ...records.map((record) => (record.length > 0 ? stacked(record, 0) : filled([0], 0, 'f32'))),
  ];
}

const loop = operator(
  { body: GRAPH },
  ([most, first, ...initial], { body }, call) => {
    const limit = most ? numbersIn(most)[0] : Infinity;
    const next = (states: Given[], trip: number): Given[] | undefined =>
      trip < limit && ((most && !first) || isTrue(states[0]))
        ? [new Known('i64', [], [trip]), ...states]
        : undefined;
    return repeated(call, body, [first ?? new Known('bool', [], [1]), ...initial], next).slice(1);
  },
  MANY,
);

function scan(call: Call, body: Graph, initial: Term[], lists: Term[]): Term[] {
  const [count] = lists[0].shape;
  if (!lists.every((list) => isEqual(list.shape[0], count))) fail('its inputs differ in length');
  try {
    return scanned(initial, count, (states, at) =>
      call.run(body, [...states, ...lists.map((list) => list.take(at))]).map(tensorOf),
    );
  } catch (error) {
    // A body whose sizes depend on its data cannot be traced once for all steps.
    if (error !== UNKNOWABLE) throw error;
    const next = (states: Given[], trip: number) =>
      trip < fixed(count) ? [...states, ...lists.map((list) => list.slice(trip))] : undefined;
    return repeated(call, body, initial, next).map(tensorOf);
  }
}

const SCAN = {
  body: GRAPH,
  num_scan_inputs: required(NUMBER),
  directions: NUMBERS,
  scan_input_axes: NUMBERS,
  scan_input_directions: NUMBERS,
  scan_output_axes: NUMBERS,
  scan_output_directions: NUMBERS,
};

export const CONTROL: Record<string, Operator> = {
  If: operator(
    { then_branch: GRAPH, else_branch: GRAPH },
    ([condition], branches, call) =>
      call.run(isTrue(condition) ? branches.then_branch : branches.else_branch, []),
    MANY,
  ),
  Loop: loop,
  Scan: operator(
    SCAN,
    (inputs, how, call) => {
      const run = (given: Term[]): Term[] => {
        const states = given.length - how.num_scan_inputs;
        const lists = given.slice(states).map((list, at) => {
          const moved = list.moveAxis(how.scan_input_axes?.[at] ?? 0, 0);
          return (how.directions ?? how.scan_input_directions)?.[at] ? moved.flip(0) : moved;
        });
        return scan(call, how.body, given.slice(0, states), lists).map((y, at) =>
          at < states
            ? y
            : (how.scan_output_directions?.[at - states] ? y.flip(0) : y).moveAxis(
                0,
                how.scan_output_axes?.[at - states] ?? 0,
              ),
        );
      };
      if (call.opset > 8) return run(inputs.map(tensorOf));
      // Opset 8 has a batch axis before everything.
      if (inputs[0]) fail('sequence lengths are not supported', 'UnsupportedOperator');
      const batches = inputs.slice(1).map(tensorOf);
      const results = Array.from({ length: fixed(batches[0].shape[0]) }, (_, at) =>
        run(batches.map((batch) => batch.slice(at))),
      );
      return results[0].map((_, at) =>
        stacked(
          results.map((own) => own[at]),
          0,
        ),
      );
    },
    MANY,
  ),
};
