// The calls to `bindings/secure_class.cpp`.
import { wrapPromise } from '../../engine/calls.js';
import { checked, results } from '../../engine/exchange.js';
import { engine, lastMessage } from '../../engine/native.js';
import { send } from '../../engine/sending.js';
import type { ErrorCode } from '../../base/errors.js';
import { PROMISES, type Value } from '../../values/classes.js';
import type { Placement } from './placements.js';

// The engine knows hosts, inputs and checks by number. The numbers depend on what else the process
// has built, so nothing that parties compare may contain one.
const labels: string[] = [];
const numbers = new Map<string, number>();

export function numberFor(label: string): number {
  if (!numbers.has(label)) numbers.set(label, labels.push(label) - 1);
  return numbers.get(label) as number;
}

export const labelOf = (number: number): string => labels[number];

export interface ProtocolArguments {
  /** The names of the hosts that hold the shares. */
  parties?: readonly string[];
  /** Integers, or labels. */
  details?: readonly (number | string)[];
}

const MOST_RESULTS = 6;

/** Builds one of the engine's protocols. `operation` is the name that errors give. */
export function protocol(
  operation: string,
  name: string,
  [x = [], y = [], z = []]: readonly (readonly Value[])[],
  { parties = [], details = [] }: ProtocolArguments = {},
): Value[] {
  const integers = details.map((item) => (typeof item === 'string' ? numberFor(item) : item));
  const items = [name, parties.map(numberFor), integers, x, y, z];
  send(operation, items, MOST_RESULTS);
  const count = checked(operation, engine(operation).native.Secure.build());
  return Array.from(results().subarray(0, count), (promise) =>
    wrapPromise(PROMISES, promise, undefined, items),
  );
}

/** A public ring element as shares. */
export const knownShares = (operation: string, placement: Placement, x: Value): Value[] =>
  protocol(operation, 'known', [[x]]).slice(0, placement.kind === 'additive' ? 2 : 6);

/** `x`, unless `isValid` is false when the host computes it, which ends the run. */
export function checkAt(
  operation: string,
  host: string,
  x: Value,
  isValid: Value,
  fault: string,
  code: ErrorCode = 'InvalidArgument',
): Value {
  return protocol(operation, 'check', [[x], [isValid]], { details: [host, code, fault] })[0];
}

/** `x` at a host, where a computation may later connect another value in its place. */
export const linkAt = (operation: string, host: string, x: Value): Value =>
  protocol(operation, 'link', [[x]], { details: [host] })[0];

type Row = [number[], string, string, number[], number[], number[], number[], number[]];

/** A `LoweredNode` of `core/secure/lowering.h`. */
export interface LoweredNode {
  /** Its role if it is a boundary, its opcode if it is elementwise, and otherwise its kind. */
  name: string;
  /** Undefined if the value is public. */
  party: string | undefined;
  round: number;
  slot: Value | undefined;
  /** What its round gives, or a constant's data. */
  result: Value | undefined;
  dtype: string;
  shape: number[];
  /** A draw's holders, a message's sender, an input's or output's name, or a check's code and message. */
  labels: string[];
  /** Those of a primitive that is not a boundary. */
  fields: number[];
  inputs: number[];
  readers: number[];
}

/** `connected` are the values beneath links, whose data the outputs know nothing of. */
export function lower(outputs: readonly Value[], connected: readonly Value[]): LoweredNode[] {
  const items = [outputs, connected];
  send('computation', items);
  const { Secure } = engine('computation').native;
  checked('computation', Secure.lower());
  const wrap = (promise: number) =>
    promise < 0 ? undefined : wrapPromise(PROMISES, promise, undefined, items);
  return (JSON.parse(lastMessage()) as Row[]).map(
    ([[party, round, slot, result], name, dtype, shape, labels, fields, inputs, readers]) => ({
      name,
      party: party < 0 ? undefined : labelOf(party),
      round,
      slot: wrap(slot),
      result: wrap(result),
      dtype,
      shape,
      labels: labels.map(labelOf),
      fields,
      inputs,
      readers,
    }),
  );
}
