// Prompt release of everything that a function makes.
import { checkFunction, isMap, isPlainObject, tagOf } from '../base/arguments.js';
import { HandleList, scopes, type Handle } from '../engine/handles.js';
import { Owned } from '../engine/references.js';
import { OpError } from '../base/errors.js';
import { refuseSurplus } from '../base/surplus.js';

function handlesIn(result: unknown): Set<Handle> {
  const handles = new Set<Handle>();
  // Iterating a set reaches what is added on the way, and each entry once.
  const reached = new Set([result]);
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
  const made = new HandleList();
  let kept: Set<Handle> | undefined;
  scopes.push(made);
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
    kept = handlesIn(result);
    return result;
  } finally {
    scopes.pop();
    for (const handle of made.handles) {
      if (kept?.has(handle)) scopes.at(-1)?.add(handle);
      else handle.release();
    }
  }
}

/** Runs `fn` so that no scope around it disposes what it makes. */
export function outsideScopes<T>(fn: () => T): T {
  scopes.push(undefined);
  try {
    return fn();
  } finally {
    scopes.pop();
  }
}
