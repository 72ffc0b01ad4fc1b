// Refuses arguments past the last that a call takes. JavaScript would drop them, and `log(2)`
// would then quietly do something other than what was meant.
import { describe, tagOf } from './arguments.js';
import { OpError } from './errors.js';

// NumPy or PyTorch also take these lists spread out.
const TAKE_A_LIST = ['transpose', 'reshape', 'view', 'broadcast', 'tile', 'flip', 'zeros', 'ones'];

/** As `map` and its kin call a function: with an item, its index and the array. */
const isArrayCallback = (given: ArrayLike<unknown>): boolean =>
  given.length === 3 &&
  typeof given[1] === 'number' &&
  Array.isArray(given[2]) &&
  Object.is(given[2][given[1]], given[0]);

/** Every public function starts with this. An `undefined` counts as left out. */
export function refuseSurplus(operation: string, given: ArrayLike<unknown>, most: number): void {
  for (let at = most; at < given.length; at++) {
    if (given[at] === undefined || (most === 1 && isArrayCallback(given))) continue;
    const takes = most === 0 ? 'no arguments' : `at most ${most} argument${most > 1 ? 's' : ''}`;
    const all = Array.from(given);
    const hint =
      TAKE_A_LIST.includes(operation) && all.every((item) => typeof item === 'number')
        ? `; pass a list, as in ${operation}([${all.join(', ')}])`
        : '';
    throw new OpError(
      'InvalidArgument',
      `${operation}: takes ${takes}, but argument ${at + 1} is ${describe(given[at])}${hint}`,
    );
  }
}

type Method = (this: unknown, ...given: unknown[]) => unknown;

function guarded(name: string, method: Method): Method {
  const most = method.length;
  if (tagOf(method) === 'AsyncFunction') {
    return async function (...given) {
      refuseSurplus(name, given, most);
      return await method.apply(this, given);
    };
  }
  return function (...given) {
    if (given.length > most) refuseSurplus(name, given, most);
    return method.apply(this, given);
  };
}

/** Replaces each of an object's own methods by what `wrap` makes of it, with its name and length. */
export function replaceMethods<T extends object>(
  owner: T,
  wrap: (name: string, method: Method) => Method,
): T {
  for (const [name, property] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
    if (typeof property.value !== 'function' || name === 'constructor') continue;
    const value = Object.defineProperties(wrap(name, property.value as Method), {
      name: { value: name },
      length: { value: (property.value as Method).length },
    });
    Object.defineProperty(owner, name, { value });
  }
  return owner;
}

/**
 * Applies `refuseSurplus` to each of an object's own methods, but for those named as `variadic`. A
 * method's limit is its `length`, so none may have a default parameter.
 */
export const guardMethods = <T extends object>(owner: T, variadic: readonly string[] = []): T =>
  replaceMethods(owner, (name, method) =>
    variadic.includes(name) ? method : guarded(name, method),
  );
