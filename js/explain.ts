// A plan as data.
import { checkOptions } from './arguments.js';
import { bundleOf, elementOf, frame, typeText, type PageElement } from './display/markup.js';
import { drawPlan } from './display/plan-picture.js';
import type { DType } from './dtype.js';
import { chooseDevice, type Device } from './engine/devices.js';
import { checked, send } from './engine/exchange.js';
import { engine, lastMessage } from './engine/native.js';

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
}

const MAX_OPS_SHOWN = 12;

/** What `explain` gives: a plan as data, as text and as a picture. */
export class Explanation {
  /** The steps, in running order. */
  readonly steps: PlanStep[];

  /** @internal */
  constructor(steps: PlanStep[]) {
    this.steps = steps;
  }

  /** A line for each step. */
  toString(): string {
    if (this.steps.length === 0) return 'nothing to compute';
    const lines = this.steps.map((step, index) => {
      const { ops, device, why, buffer } = step;
      const more = ops.length > MAX_OPS_SHOWN ? ` and ${ops.length - MAX_OPS_SHOWN} more` : '';
      return `${index + 1}. ${ops.slice(0, MAX_OPS_SHOWN).join(', ')}${more} -> ${typeText(step)} in buffer ${buffer}, on the ${device} (${why})`;
    });
    return lines.join('\n');
  }

  /** HTML with a picture of the graph, in which a box holds each step's fused operations. */
  toHtml(): string {
    return frame('', drawPlan(this.steps));
  }

  /** What `toHtml` gives, as a DOM element. */
  toElement(): PageElement {
    return elementOf(this.toHtml());
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): object {
    return bundleOf(this);
  }
}

export function explain(root: unknown, options?: { device?: Device }): Explanation {
  const { device } = checkOptions('explain', options, ['device']);
  const choice = chooseDevice('explain', device);
  send('explain', [[root]]);
  const { Promises } = engine().native;
  checked('explain', Promises.explain(choice));
  return new Explanation(JSON.parse(lastMessage()) as PlanStep[]);
}
