// A plan as data.
import type { DType } from '../base/dtype.js';
import { chooseDevice, type Device } from './devices.js';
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

/** The steps that would compute `root`. It runs nothing. */
export function planOf(root: unknown, device?: Device): PlanStep[] {
  const choice = chooseDevice('explain', device);
  send('explain', [[root]]);
  checked('explain', engine().native.Promises.explain(choice));
  return JSON.parse(lastMessage()) as PlanStep[];
}
