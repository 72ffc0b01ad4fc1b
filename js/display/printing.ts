// The methods that show any value, as text, as HTML or as a plan.
import { checkOptions } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import type { Device } from '../engine/devices.js';
import { planOf } from '../engine/plan.js';
import { headingOf, type Runnable } from '../values/classes.js';
import { scope } from '../values/scope.js';
import { ValueBase } from '../values/value-base.js';
import { Explanation } from './explanation.js';
import { bundleOf, elementOf, frame, type PageElement } from './markup.js';
import { drawPlan } from './plan-picture.js';
import { chooseForm, drawValues, type DisplayOptions } from './table-or-heat-map.js';
import { formatValues } from './text.js';

type AnyValue = ValueBase<DType, boolean>;

const isKnown = (value: AnyValue): value is Runnable => value.hasData;

function drawValue(operation: string, value: AnyValue, options?: DisplayOptions): string {
  const form = chooseForm(operation, options);
  const heading = headingOf(value);
  if (isKnown(value))
    return frame(
      heading,
      scope(() => drawValues(operation, value, form)),
    );
  return frame(heading, value.handle.isDisposed ? '' : drawPlan(planOf(value)));
}

export abstract class DisplayMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The plan that would compute this. It runs nothing. */
  explain(options?: { device?: Device; keep?: boolean }): Explanation {
    const { device, keep } = checkOptions('explain', options, ['device', 'keep']);
    return new Explanation(planOf(this, device, keep));
  }

  /** The class, dtype and shape, and the values if they are known. It runs nothing. */
  override toString(): string {
    const heading = headingOf(this);
    return isKnown(this) ? `${heading}\n${scope(() => formatValues(this))}` : heading;
  }

  /**
   * HTML for a notebook: a table or heat map of the values if they are known, and otherwise a
   * picture of the graph and its fused plan. It runs nothing.
   */
  toHtml(options?: DisplayOptions): string {
    return drawValue('toHtml', this, options);
  }

  /** What `toHtml` gives, as a DOM element. */
  toElement(options?: DisplayOptions): PageElement {
    return elementOf(drawValue('toElement', this, options));
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](): string {
    return this.toString();
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): object {
    return bundleOf(this);
  }
}
