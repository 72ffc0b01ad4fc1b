// How an operator is declared.
import { fail, type Term } from '../../ops/composite.js';
import type { Rng } from '../../ops/random.js';
import type { Graph } from '../graph.js';
import { tensorOf, type Given } from '../values/data.js';
import type { Attributes, Declared } from './attributes.js';

/** What an operator may ask of the run that it is part of. */
export interface Call {
  opset: number;
  /** Whether each output is wanted. */
  wants: readonly boolean[];
  run(graph: Graph, inputs: readonly Given[]): Given[];
  /** Computes these, and all else that is still needed, if nothing wants them lazy. */
  settle(data: readonly Given[]): Given[];
  /** Ends a trace, so that the model runs as it goes instead. */
  refuseTracing(): void;
  /** This node's own generator. */
  random(seed?: number): Rng;
}

type Results = Given | Given[];

/** The input that is a product's right operand, and the order of its axes as that. */
export type Packing = readonly [input: number, axes: readonly number[]];

export interface Operator {
  attributes: Declared;
  /** Whether it implements the input at a position. */
  inputs(at: number): boolean;
  outputs(at: number): boolean;
  /** If it is, its results are not constants even where its inputs are. */
  isImpure: boolean;
  packs?(attributes: Record<string, unknown>, rank: number): Packing | undefined;
  apply(inputs: Given[], attributes: Record<string, unknown>, call: Call): Results;
}

interface Traits<D extends Declared> {
  /** How many it implements, or their positions. The defaults are all inputs, and one output. */
  inputs?: number | readonly number[];
  outputs?: number | readonly number[];
  isImpure?: boolean;
  packs?(attributes: Attributes<D>, rank: number): Packing | undefined;
}

const among =
  (positions: number | readonly number[]) =>
  (at: number): boolean =>
    typeof positions === 'number' ? at < positions : positions.includes(at);

export const operator = <D extends Declared>(
  attributes: D,
  apply: (inputs: Given[], attributes: Attributes<D>, call: Call) => Results,
  { inputs = Infinity, outputs = 1, isImpure = false, ...rest }: Traits<D> = {},
): Operator => ({
  ...rest,
  attributes,
  apply,
  isImpure,
  inputs: among(inputs),
  outputs: among(outputs),
});

/** One that takes all its inputs as tensors. The first `needed` must be there. */
export const onTensors = <D extends Declared>(
  needed: number,
  attributes: D,
  apply: (inputs: Term[], attributes: Attributes<D>, call: Call) => Results,
  traits?: Traits<D>,
): Operator =>
  operator(
    attributes,
    (inputs, values, call) => {
      const length = Math.max(needed, inputs.length);
      const tensors = Array.from({ length }, (_, at) =>
        (inputs[at] ?? at < needed) ? tensorOf(inputs[at]) : undefined,
      );
      return apply(tensors as Term[], values, call);
    },
    traits,
  );

/** An axis, counted from 0. */
export const axisIn = (rank: number, axis: number): number =>
  axis >= -rank && axis < rank
    ? (axis + rank) % rank
    : fail(`rank ${rank} has no axis ${axis}`, 'AxesOutOfBounds');
