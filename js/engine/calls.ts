// The calls that make nodes: building an operation, running graphs, and moving data in and out.
import { cellFor, mergeSources, type Sources } from './cells.js';
import { checked, reserve, results, send, withData } from './exchange.js';
import { checkHandleLimit, Handle } from './handles.js';
import { engine, heapBytes } from './native.js';

export type Wrapper<T> = new (handle: Handle, sources: Sources) => T;
/** The classes for a promise without a slot beneath it, and for one with. */
export type Wrappers<T> = readonly [Wrapper<T>, Wrapper<T>];

export const wrapPromise = <T>(wrappers: Wrappers<T>, promise: number, sources: Sources): T =>
  new wrappers[promise & 1](new Handle('Promises', promise >>> 1), sources);

const operationNumbers = new Map<string, number>();

function numberOf(operation: string): number {
  let number = operationNumbers.get(operation);
  if (number === undefined) {
    number = engine(operation).native.Promises.find(operation);
    operationNumbers.set(operation, number);
  }
  return number;
}

/** `caller` is the name that errors give, where that is not the operation's own. */
export function build<T>(
  wrappers: Wrappers<T>,
  operation: string,
  items: readonly unknown[],
  caller = operation,
): T {
  checkHandleLimit(caller);
  const sources = send(caller, items);
  return wrapPromise(
    wrappers,
    checked(caller, engine(caller).native.Promises.build(numberOf(operation))),
    sources,
  );
}

/** For an operation with `count` results. */
export function buildAll<T extends { sources: Sources }>(
  wrappers: Wrappers<T>,
  operation: string,
  items: readonly unknown[],
  count: number,
): T[] {
  reserve(operation, count);
  const all = [build(wrappers, operation, items)];
  for (let at = 1; at < count; at++)
    all.push(wrapPromise(wrappers, results()[at - 1], all[0].sources));
  return all;
}

/** Makes room for `count` tensors in a call's results. It goes before the call's items are sent. */
export function expectTensors(operation: string, count: number): void {
  checkHandleLimit(operation);
  reserve(operation, 3 * count);
}

/** Wraps the tensors that a call has returned. */
export function takeTensors<T>(wrapper: Wrapper<T>, operation: string, status: number): T[] {
  const count = checked(operation, status);
  const numbers = results();
  const tensors = [];
  for (let at = 0; at < 3 * count; at += 3) {
    const panels = numbers[at + 2] === 0 ? undefined : cellFor(numbers[at + 2]);
    tensors.push(
      new wrapper(
        new Handle('Promises', numbers[at]),
        mergeSources(cellFor(numbers[at + 1]), panels),
      ),
    );
  }
  return tensors;
}

/** A tensor whose bytes are yet to be written, through `accessBytes`. */
export function allocate<T>(
  wrapper: Wrapper<T>,
  operation: string,
  shape: unknown,
  dtype: string,
): T {
  expectTensors(operation, 1);
  return withData(operation, [shape, dtype], (native) =>
    takeTensors(wrapper, operation, native.Tensors.allocate()),
  )[0];
}

/** Gives `access` the first `length` row-major bytes of a value, in the heap and only for the call. */
export function accessBytes<T>(
  operation: string,
  value: unknown,
  length: number,
  access: (bytes: Uint8Array) => T,
): T {
  const handle = withData(operation, [value], (native) =>
    checked(operation, native.Tensors.expose()),
  );
  try {
    return access(heapBytes(results()[0], length));
  } finally {
    engine().native.Promises.release(handle);
  }
}
