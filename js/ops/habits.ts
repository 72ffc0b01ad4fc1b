// Errors for calls that work in NumPy or on JavaScript's arrays, which say what to write here.
import { OpError } from '../base/errors.js';
import { replaceMethods } from '../base/surplus.js';
import { Runnable, SkeletonPromise, TensorPromise, Value } from '../values/classes.js';
import { composite } from './composite.js';
import { runnable } from './sets.js';

/** `x.slice(1, 3)` is two indices, and was perhaps meant as one range. */
export const suggestRanges = (group: { prototype: object }): object =>
  replaceMethods(group.prototype, (name, method) => {
    if (name !== 'slice') return method;
    return function (...given) {
      try {
        return method.apply(this, given);
      } catch (error) {
        const isPair = given.length === 2 && given.every(Number.isInteger);
        if (!(isPair && error instanceof OpError && error.code.endsWith('OutOfBounds')))
          throw error;
        const hint = `each argument is for one axis, so a range is slice([${given.join(', ')}])`;
        throw new OpError(error.code, `${error.message}; ${hint}`);
      }
    };
  });

/** Gives a value with a slot beneath it the methods that it lacks, so that they can say why. */
export function refuseReadingSlots(): void {
  const names = [Runnable, TensorPromise]
    .flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
    .filter((name) => !(name in SkeletonPromise.prototype));
  for (const name of names) {
    Object.defineProperty(SkeletonPromise.prototype, name, {
      value(this: Value): never {
        return composite(name, () => runnable(this));
      },
      configurable: true,
      writable: true,
    });
  }
}
