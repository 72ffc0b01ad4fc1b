// A plan as data.
import { checkOptions } from './arguments.js';
import type { DType } from './dtype.js';
import { chooseDevice, type Device } from './engine/devices.js';
import { checked, send } from './engine/exchange.js';
import { engine } from './engine/native.js';

/** One pass over data, or one routine such as a product with what is fused onto it. */
export interface PlanStep {
  ops: string[];
  /** Of its output. A symbolic size is its text. */
  shape: (number | string)[];
  dtype: DType;
  device: 'cpu' | 'gpu';
  why: string;
  /** Steps with the same number write to the same memory. */
  buffer: number;
}

const MAX_OPS_SHOWN = 12;

/** What `explain` gives. */
export class Explanation {
  constructor(readonly steps: PlanStep[]) {}

  toString(): string {
    if (this.steps.length === 0) return 'nothing to compute';
    const lines = this.steps.map(({ ops, shape, dtype, device, why, buffer }, index) => {
      const more = ops.length > MAX_OPS_SHOWN ? ` and ${ops.length - MAX_OPS_SHOWN} more` : '';
      return `${index + 1}. ${ops.slice(0, MAX_OPS_SHOWN).join(', ')}${more} -> ${dtype}[${shape.join(', ')}] in buffer ${buffer}, on the ${device} (${why})`;
    });
    return lines.join('\n');
  }
}

export function explain(root: unknown, options?: { device?: Device }): Explanation {
  const { device } = checkOptions('explain', options, ['device']);
  const choice = chooseDevice('explain', device);
  send('explain', [[root]]);
  const { Promises, Engine } = engine().native;
  checked('explain', Promises.explain(choice));
  return new Explanation(JSON.parse(Engine.lastMessage()) as PlanStep[]);
}
