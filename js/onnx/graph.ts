// A model's graph once it has been checked. Each value has a number, unique in the model.
import type { TensorMessage } from './file/messages.js';
import type { Operator } from './operators/operator.js';
import type { Datum } from './values/data.js';

/** The number of an optional input or output that is left out. */
export const ABSENT = -1;

export interface Constant {
  message: TensorMessage;
  /** The steps that read it. */
  readers: Step[];
  datum?: Datum;
}

export interface Step {
  /** For errors. */
  title: string;
  operator: Operator;
  opset: number;
  attributes: Record<string, unknown>;
  inputs: number[];
  outputs: number[];
  /** The inputs, and what its subgraphs take from around them. */
  reads: number[];
  /** The values that no later step reads. */
  releases: number[];
}

export interface Graph {
  inputs: number[];
  outputs: number[];
  /** Each follows those that it reads from. */
  steps: Step[];
  /** The values that it takes from the graphs around it. */
  captured: number[];
}

/** Puts steps in running order, which is usually the one that they have. Gives a step on a cycle if there is one. */
export function sortSteps(steps: readonly Step[]): Step[] | Step {
  const makers = new Map(steps.flatMap((step) => step.outputs.map((id) => [id, step] as const)));
  makers.delete(ABSENT);
  const sorted = new Set<Step>();
  // For each step on the path, how many of its reads have been followed.
  const followed = new Map<Step, number>();
  for (const path of steps.map((step) => [step])) {
    for (let step; (step = path.at(-1)) && !sorted.has(step);) {
      const count = followed.get(step) ?? 0;
      followed.set(step, count + 1);
      const maker = makers.get(step.reads[count]);
      if (count === step.reads.length) sorted.add(path.pop() as Step);
      else if (!maker || sorted.has(maker)) continue;
      else if (followed.has(maker)) return maker;
      else path.push(maker);
    }
  }
  return [...sorted];
}

export function linkGraph(inputs: number[], outputs: number[], steps: Step[]): Graph {
  const own = new Set([...inputs, ...steps.flatMap((step) => step.outputs)]);
  const readLater = new Set(outputs);
  for (const step of steps.toReversed()) {
    step.releases = [...step.reads, ...step.outputs].filter(
      (id) => own.has(id) && !readLater.has(id),
    );
    for (const id of step.reads) readLater.add(id);
  }
  return { inputs, outputs, steps, captured: [...readLater].filter((id) => !own.has(id)) };
}
