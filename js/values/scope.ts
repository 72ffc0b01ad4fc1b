// Prompt release of everything that a function makes.
import { checkFunction, isMap, isPlainObject, tagOf } from '../base/arguments.js';
import { Owner, owners, unscoped, type Handle } from '../engine/handles.js';
import { Owned } from '../engine/references.js';
import { OpError } from '../base/errors.js';
import { refuseSurplus } from '../base/surplus.js';

// A scope releases its own handles, so only one around a very long loop needs sweeping.
const SWEEP_PERIOD = 2 ** 15;

function handlesIn(result: unknown): Iterable<Handle> {
  if (typeof result !== 'object') return [];
  if (result instanceof Owned) return [result.handle];
  const handles = new Set<Handle>();
  // Iterating a set reaches what is added on the way, and each entry once.
  const reached = new Set<unknown>([result]);
  const reach = (items: Iterable<unknown>): void => {
    for (const item of items) if (typeof item === 'object') reached.add(item);
  };
  for (const item of reached) {
    if (item instanceof Owned) handles.add(item.handle);
    else if (Array.isArray(item) || isMap(item) || tagOf(item) === 'Set')
      reach(item as Iterable<unknown>);
    else if (isPlainObject(item)) reach(Object.values(item));
  }
  return handles;
}

/**
 * Runs a synchronous function, then disposes all that it made except what it returns, which may be
 * inside arrays, Maps, Sets and plain objects.
 */
export function scope<T>(fn: () => T): T {
  refuseSurplus('scope', arguments, 1);
  checkFunction('scope', 'the argument', fn);
  const made = new Owner(SWEEP_PERIOD);
  owners.push(made);
  try {
    const result = fn();
    if (tagOf(result) === 'Promise') {
      // It is about to fail on disposed values, and the error below says why.
      (result as Promise<unknown>).catch(() => undefined);
      throw new OpError(
        'InvalidArgument',
        'scope: the function must be synchronous, but returned a Promise',
      );
    }
    for (const handle of handlesIn(result)) {
      if (handle.owner === made) handle.moveTo(owners[owners.length - 2]);
    }
    return result;
  } finally {
    owners.pop();
    made.close();
  }
}

/** Runs `fn` so that no scope around it disposes what it makes. */
export function outsideScopes<T>(fn: () => T): T {
  owners.push(unscoped);
  try {
    return fn();
  } finally {
    owners.pop();
  }
}
