// A plan as text and as a picture.
import { typeText } from '../base/dtype.js';
import { timeText, type PlanStep } from '../engine/plan.js';
import { bundleOf, elementOf, frame, type PageElement } from './markup.js';
import { drawPlan } from './plan-picture.js';

const MAX_OPS_SHOWN = 12;

/** What `explain` and `profile` give: a plan as data, as text and as a picture. */
export class Explanation<Step extends PlanStep = PlanStep> {
  /** The steps, in running order. */
  readonly steps: Step[];

  /** @internal */
  constructor(steps: Step[]) {
    this.steps = steps;
  }

  /** A line for each step. */
  toString(): string {
    if (this.steps.length === 0) return 'nothing to compute';
    const lines = this.steps.map((step, index) => {
      const { ops, device, why, buffer } = step;
      const more = ops.length > MAX_OPS_SHOWN ? ` and ${ops.length - MAX_OPS_SHOWN} more` : '';
      return `${index + 1}. ${ops.slice(0, MAX_OPS_SHOWN).join(', ')}${more} -> ${typeText(step)} in buffer ${buffer}, on the ${device} (${why})${timeText(step, ': ')}`;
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
