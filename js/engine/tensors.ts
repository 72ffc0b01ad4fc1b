// The calls that give tensors, and those that reach their bytes. `bindings/descriptions.h` is the
// other side.
import { makerOf, type Wrapper } from './calls.js';
import { Cell, cellFor, currentCall } from './cells.js';
import { checked, results } from './exchange.js';
import { Handle } from './handles.js';
import { engine, heapBytes, heapNumbers, type Native } from './native.js';
import { recipeFor } from './recipes.js';
import { withData } from './sending.js';
import { BENEATH } from './storage-host.js';

const enum Flag {
  IsCheap = 1,
  IsPending = 2,
  HasBeneath = 4,
}

const SAME_ANCESTRY = -1;
const DESCRIPTION = BENEATH + 1;

/** Wraps the tensors that the current call has returned. If it was a run, they may get its recipe. */
export function takeTensors<T>(
  wrapper: Wrapper<T>,
  operation: string,
  status: number,
  isRun = false,
): T[] {
  const count = checked(operation, status);
  const given = currentCall.items as unknown[];
  let at = results()[0] / 8;
  const rows = heapNumbers(at + results()[1]);
  const restore = makerOf('restore');
  const tensors = new Array<T>(count);
  let ancestry: number[] | undefined;
  let cheap: (Cell | undefined)[] | undefined;
  for (let index = 0; index < count; index++) {
    const [id, storage, bytes] = [rows[at], rows[at + 1], rows[at + 2]];
    const panels = rows[at + 3] === 0 ? undefined : cellFor(rows[at + 3], rows[at + 4]);
    const ends = rows[at + 5];
    at += 6;
    if (ends !== SAME_ANCESTRY) ancestry = ends > 0 ? [] : undefined;
    for (let end = 0; end < ends; end++) ancestry?.push(rows[at++]);

    const items = new Array<unknown>(DESCRIPTION + rows[at++]);
    const flags = rows[at];
    const cell = flags & Flag.IsPending ? new Cell(-storage, bytes) : cellFor(storage, bytes);
    items[0] = cell;
    items[1] = panels;
    items[2] = ancestry;
    items[BENEATH] = flags & Flag.HasBeneath ? given[0] : undefined;
    for (let to = DESCRIPTION; to < items.length; to++) items[to] = rows[at++];
    if (flags & Flag.IsPending) cell.pending = items;
    if (isRun && flags & Flag.IsCheap && storage < 0)
      (cheap ??= new Array<undefined>(count))[index] = cell;
    tensors[index] = new wrapper(new Handle(id | 0, restore, items));
  }
  if (cheap) {
    const recipe = recipeFor(given, cheap);
    for (const cell of cheap) if (cell) cell.recipe = recipe;
  }
  return tensors;
}

/** Makes a call that gives one tensor. */
export const tensorFrom = <T>(
  wrapper: Wrapper<T>,
  operation: string,
  items: unknown[],
  call: (native: Native) => number,
): T => withData(operation, items, (native) => takeTensors(wrapper, operation, call(native)))[0];

/** A tensor whose bytes are yet to be written, through `accessBytes`. */
export const allocate = <T>(
  wrapper: Wrapper<T>,
  operation: string,
  shape: unknown,
  dtype: string,
  isNumber = false,
): T =>
  tensorFrom(wrapper, operation, [shape, dtype, isNumber], ({ Tensors }) => Tensors.allocate());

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
    engine().native.Promises.release(handle, false);
  }
}

/** The only element of a value, if it has one and that is of a common dtype. */
export const readNumber = (operation: string, value: unknown): number | undefined =>
  withData(operation, [value], (native) =>
    checked(operation, native.Tensors.item()) > 0 ? results()[0] : undefined,
  );
