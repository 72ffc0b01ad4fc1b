// Runs that time each step of their plan.
import type { DType } from '../base/dtype.js';
import { profileInSlices, type KeepOptions } from '../engine/async-run.js';
import type { PlanStep } from '../engine/plan.js';
import { handleOf, Owned } from '../engine/references.js';
import type { Runnable } from '../values/classes.js';
import { ValueBase } from '../values/value-base.js';
import { Explanation } from './explanation.js';

const operation = 'profile';

export abstract class ProfileMethod<D extends DType> extends ValueBase<D, false> {
  /** Runs this as `materializeAsync` does, and gives its plan with `ms` on each step. It keeps no result. */
  async profile(options?: KeepOptions<boolean>): Promise<Explanation<Required<PlanStep>>> {
    return new Explanation(
      await profileInSlices({ operation, items: [[this]], source: 'Promises' }, options),
    );
  }
}

export abstract class SkeletonProfileMethod extends Owned {
  /** Runs as `runAsync` does, and gives the plan with `ms` on each step. It keeps no result. */
  async profile(
    inputs: readonly Runnable[],
    options?: KeepOptions<boolean>,
  ): Promise<Explanation<Required<PlanStep>>> {
    const items = [handleOf(operation, this), inputs];
    return new Explanation(
      await profileInSlices({ operation, items, source: 'Skeletons' }, options),
    );
  }
}
