// Building operations.
import { checked, results } from './exchange.js';
import { Handle, type Maker } from './handles.js';
import { engine } from './native.js';
import { recover, send } from './sending.js';

export type Wrapper<T> = new (handle: Handle) => T;
/** The classes for a promise without a slot beneath it, and for one with. */
export type Wrappers<T> = readonly [Wrapper<T>, Wrapper<T>];

export const wrapPromise = <T>(
  wrappers: Wrappers<T>,
  promise: number,
  maker: Maker | undefined,
  items: unknown[],
): T => new wrappers[promise & 1](new Handle(promise >>> 1, maker, items));

const makers = new Map<string, { operation: number }>();

export function makerOf(operation: string): { operation: number } {
  let maker = makers.get(operation);
  if (!maker) {
    maker = { operation: engine(operation).native.Promises.find(operation) };
    makers.set(operation, maker);
  }
  return maker;
}

function buildPromise(caller: string, operation: number, items: unknown[], count: number): number {
  for (;;) {
    try {
      send(caller, items, count);
      return checked(caller, engine(caller).native.Promises.build(operation));
    } catch (error) {
      if (!recover(caller, items, error)) throw error;
    }
  }
}

/**
 * It takes `items` over, and the result holds all that is among them. `caller` is the name that
 * errors give, where that is not the operation's own.
 */
export function build<T>(
  wrappers: Wrappers<T>,
  operation: string,
  items: unknown[],
  caller = operation,
): T {
  const maker = makerOf(operation);
  return wrapPromise(wrappers, buildPromise(caller, maker.operation, items, 0), maker, items);
}

/** For an operation with `count` results. */
export function buildAll<T extends { handle: Handle }>(
  wrappers: Wrappers<T>,
  operation: string,
  items: unknown[],
  count: number,
): T[] {
  const maker = { ...makerOf(operation), siblings: [] as Handle[] };
  const first = buildPromise(operation, maker.operation, items, count);
  const all = [];
  for (let at = 0; at < count; at++) {
    all.push(wrapPromise(wrappers, at === 0 ? first : results()[at - 1], maker, items));
    maker.siblings.push(all[at].handle);
  }
  return all;
}
