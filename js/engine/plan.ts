// A plan as data.
import type { DType } from '../base/dtype.js';
import { checkKeep, chooseDevice, type Device, type Place } from './devices.js';
import { checked } from './exchange.js';
import { engine, lastMessage } from './native.js';
import { send } from './sending.js';

/** One pass over data, or one routine such as a product with what is fused onto it. */
export interface PlanStep {
  /** The tensors, slots and scalars that this step is the first to read. */
  inputs: Pick<PlanStep, 'shape' | 'dtype'>[];
  /** The names of its operations, in running order. */
  ops: string[];
  /**
   * The values that each of `ops` reads. A plan's values are numbered from 0, step by step:
   * `inputs`, then the results of `ops`. -1 is an element's own index, as in `arange`.
   */
  operands: number[][];
  /** The shape of its output. A symbolic size is its text. */
  shape: (number | string)[];
  /** The dtype of its output. */
  dtype: DType;
  /** Where it would run. */
  device: 'cpu' | 'gpu';
  /** The reason for that device. */
  why: string;
  /** Steps with the same number write to the same memory. */
  buffer: number;
  /** From `profile` only: how long it ran. On the GPU, that includes its transfers and one round trip. */
  ms?: number;
}

/** For the end of a step's line or title. */
export const timeText = ({ ms, device }: PlanStep, separator: string): string =>
  ms === undefined
    ? ''
    : `${separator}${ms.toFixed(ms < 10 ? 3 : 1)} ms${device === 'gpu' ? ' with transfers' : ''}`;

/** The steps that the engine has just written. One reason stands for all of them on the CPU. */
function readSteps(places: Place[] | string): PlanStep[] {
  return (JSON.parse(lastMessage()) as (Omit<PlanStep, 'why'> & { why: number })[]).map((step) => {
    const { onGpu, ...rest } =
      typeof places === 'string' ? { onGpu: false, why: places } : places[step.why];
    return { ...step, device: onGpu ? 'gpu' : 'cpu', ...rest };
  });
}

export function stepsOfRun(
  operation: string,
  run: number,
  places: Place[] | string,
  isTimed: boolean,
): PlanStep[] {
  send(operation, [typeof places === 'string' ? [] : places.map(({ onGpu }) => Number(onGpu))]);
  checked(operation, engine().native.Runs.explain(run, isTimed));
  return readSteps(places);
}

/** The steps that would compute `root`. It runs nothing. */
export function planOf(root: unknown, device?: Device, keep?: boolean): PlanStep[] {
  const operation = 'explain';
  const [gpu, keeps] = [chooseDevice(operation, device), checkKeep(operation, keep)];
  send(operation, [[root]]);
  const { Promises, Runs } = engine().native;
  if (typeof gpu === 'string') return (checked(operation, Promises.explain()), readSteps(gpu));
  const run = checked(operation, Promises.plan());
  try {
    const places = gpu.place({ operation, run, insists: device === 'gpu', keeps });
    return stepsOfRun(operation, run, places, false);
  } finally {
    Runs.release(run);
  }
}
