// A plan and a run's facts, as `core/gpu/description.cpp` writes them. `core/plan/plan.h` and the
// primitives say what the fields mean.
import { dtypeInfo, type DType } from '../base/dtype.js';
import { checked, results } from '../engine/exchange.js';
import { engine, heapNumbers, lastMessage } from '../engine/native.js';

/** A symbolic size is the text of its place among the facts. */
export type PlanSize = number | string;

export const NO_BUFFER = -1;

export type PlanAccess = [
  buffer: number,
  dtype: DType,
  shape: PlanSize[],
  strides: PlanSize[],
  offset: PlanSize,
  offsetArgument: number,
];

/** Operands number a kernel's values: its loads first, then its instructions' results. */
export type Instruction = [opcode: string, dtype: DType, operands: number[]];

export type Combiner = 'add' | 'mul' | 'maximum' | 'minimum';
export type Reduction = [
  combiner: Combiner,
  axes: number[],
  findsIndex: boolean,
  isScaled: boolean,
];

export type PlanKernel = [
  shape: PlanSize[],
  loads: PlanAccess[],
  instructions: Instruction[],
  output: number,
  reduction?: Reduction,
];

export type WindowAxis = [stride: number, dilation: number, before: PlanSize];
export type Addressing = [walkedAxes: number[], indexedAxes: number[], isChecked: boolean];

export const enum Distribution {
  UpTo,
  Uniform,
  Normal,
}

/** The fields of each routine that the GPU has. */
export interface Fields {
  scan: [combiner: Combiner, axis: number];
  assemble: [startsFromWhole: boolean, places: PlanAccess[], feeders: PlanKernel[]];
  matmul: [codeBits: number, groupSize: number];
  pack: [];
  convolution: [axes: WindowAxis[], groups: number];
  attention: [scaleBits: number, isCausal: boolean];
  windowGradient: [isOfPool: boolean, axes: WindowAxis[], taps: number[]];
  sort: [descending: boolean, givesIndices: boolean];
  gather: Addressing;
  scatter: [combiner: Combiner | 'copy', addressing: Addressing];
  searchSorted: [countsEquals: boolean];
  random: [distribution: Distribution];
  iterate: [
    states: number,
    histories: number,
    hasTest: boolean,
    body: Plan,
    offsets: PlanSize[],
    slots: number[],
  ];
  require: [];
}

export type Kind = keyof Fields;

export type PlanRoutine = {
  [K in Kind]: [
    kind: K,
    dtype: DType,
    shape: PlanSize[],
    inputs: PlanAccess[],
    outputs: number[],
    fields: Fields[K],
  ];
}[Kind];

export type Rows = [rowAxes: number, locals: number[]];
export type Step = [kernels: PlanKernel[], routine: PlanRoutine | null, rows?: Rows];

export interface Plan {
  buffers: [dtype: DType, shape: PlanSize[]][];
  steps: Step[];
  arguments: number[];
  caches: number[];
  roots: number[];
}

export interface WholePlan extends Plan {
  sizes: [probe: number, isSymbol: boolean][];
}

export function readPlan(operation: string, run: number): WholePlan {
  checked(operation, engine().native.Runs.describePlan(run));
  return JSON.parse(lastMessage()) as WholePlan;
}

/** What differs between the runs of a plan: its sizes, then its arguments, then its offsets. */
export function readFacts(operation: string, run: number): Float64Array {
  checked(operation, engine().native.Runs.facts(run));
  const [start, length] = [results()[0] / 8, results()[1]];
  return heapNumbers(start + length).slice(start, start + length);
}

/** The facts of one argument. */
export const enum Fact {
  /** 0 for a constant, a size or a slot. */
  Storage,
  StorageBytes,
  ByteOffset,
  IsNumber,
  /** The first of four, if it is a single number. */
  Word,
  Count = Word + 4,
}

export const factsOfArgument = (plan: WholePlan, argument: number): number =>
  plan.sizes.length + Fact.Count * argument;

export const countIn = (facts: Float64Array, shape: PlanSize[]): number =>
  shape.reduce(
    (count: number, size) => count * (typeof size === 'number' ? size : facts[Number(size)]),
    1,
  );

export const bytesIn = (dtype: DType): number => dtypeInfo(dtype).bytes;

/** A step's kernels, with those that feed its routine. */
export const kernelsOf = ([kernels, routine]: Step): PlanKernel[] =>
  routine?.[0] === 'assemble' ? [...routine[5][2], ...kernels] : kernels;

export const writesOf = (step: Step): number[] => [
  ...new Set([...(step[1]?.[4] ?? []), ...kernelsOf(step).map((kernel) => kernel[3])]),
];

/** The buffers that a step reads and does not write. */
export function readsOf(step: Step): number[] {
  const accesses = [...(step[1]?.[3] ?? []), ...kernelsOf(step).flatMap(([, loads]) => loads)];
  const own = [NO_BUFFER, ...writesOf(step)];
  return [...new Set(accesses.map(([buffer]) => buffer))].filter((id) => !own.includes(id));
}
