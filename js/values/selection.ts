// Selections whose shape depends on the data. Each runs a mask, counts it, and runs the rest.
import { build, expectTensors, takeTensors } from '../engine/calls.js';
import { withData } from '../engine/exchange.js';
import { OpError } from '../errors.js';
import { scope } from '../scope.js';
import { upload } from '../upload.js';
import { PROMISES, SkeletonPromise, Tensor, type Value } from './classes.js';

/** Steps whose errors name the operation that the user called. */
class Selection {
  constructor(readonly caller: string) {}

  build(operation: string, ...items: unknown[]): Value {
    if (items.some((item) => item instanceof SkeletonPromise)) {
      throw new OpError(
        'InvalidArgument',
        `${this.caller}: the result's shape depends on the data, so it cannot have a slot beneath it, as in a skeleton or a compiled function; mask with where() instead`,
      );
    }
    return build(PROMISES, operation, items, this.caller);
  }

  run(...roots: unknown[]): Tensor[] {
    expectTensors(this.caller, roots.length);
    return withData(this.caller, [roots], (native) =>
      takeTensors(Tensor, this.caller, native.Promises.materialize()),
    );
  }

  count(mask: Tensor): number {
    return this.run(mask.sum())[0].item() as number;
  }

  select(x: unknown, mask: Value): Tensor {
    // Together, since a mask is usually computed from what it selects from.
    const [data, flags] = this.run(x, mask);
    return this.run(this.build('selectByMask', data, flags, this.count(flags)))[0];
  }
}

export const nonzero = (x: unknown): Tensor =>
  scope(() => {
    const steps = new Selection('nonzero');
    const [mask] = steps.run(steps.build('cast', x, 'bool'));
    return steps.run(steps.build('truePositions', mask, steps.count(mask)))[0];
  });

export const filter = (x: unknown, mask: unknown): Tensor =>
  scope(() => {
    const steps = new Selection('filter');
    // Nothing in an empty array says that it is of booleans.
    const flags = Array.isArray(mask)
      ? upload(Tensor, 'filter', mask, { dtype: mask.length === 0 ? 'bool' : undefined })
      : mask;
    return steps.select(x, steps.build('checkedMask', x, flags));
  });

export const unique = (x: unknown): Tensor =>
  scope(() => {
    const steps = new Selection('unique');
    const sorted = steps.build('sort', steps.build('reshape', x, [-1]), 0, false);
    return steps.select(sorted, steps.build('startsOfRuns', sorted));
  });
