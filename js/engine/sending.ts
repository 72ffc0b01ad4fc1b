// Sends a call's items, having first built or computed again whatever the engine has given up.
import { allocating, OpError } from '../base/errors.js';
import {
  Cell,
  cellFor,
  collectCells,
  currentCall,
  forEachPart,
  forEachPartOf,
  reachableCells,
  type Recipe,
} from './cells.js';
import { checked, results, write } from './exchange.js';
import { clock, Handle, SkeletonHandle } from './handles.js';
import { engine, heapBytes, lastMessage, type Native } from './native.js';
import { noteRebuilt, sweepAll, sweepIfDue } from './sweeping.js';

// Disposed handles that have an object again, for the sake of what was made from them.
let borrowed: Handle[] | undefined;

function whileBorrowing(work: () => void): void {
  if (borrowed) return work();
  borrowed = [];
  try {
    work();
  } finally {
    for (const handle of borrowed.reverse()) handle.release();
    borrowed = undefined;
  }
}

function adopt(handle: Handle, id: number): void {
  handle.id = id;
  handle.usedAt = clock.now;
  if (handle.isDisposed) borrowed?.push(handle);
  else handle.enlist();
  noteRebuilt();
}

/** Takes the node back if some graph still holds it. */
function revive(handle: Handle): boolean {
  if (handle.id === 0 && handle.serial > 0) {
    const id = engine().native.Promises.revive(handle.serial);
    if (id !== 0) adopt(handle, id);
  }
  return handle.id !== 0;
}

/** Items: outputs and slots. Returns its id, and adds its cells to the items. */
export function makeSkeleton(operation: string, items: unknown[]): number {
  return withData(operation, items, ({ Skeletons }) => {
    const id = checked(operation, Skeletons.create());
    const storages = JSON.parse(lastMessage()) as number[];
    // Earlier ones stay, since what was composed from it may hold them.
    const cells = (items[2] ??= []) as Cell[];
    for (let at = 0; at < storages.length; at += 2) {
      const cell = cellFor(storages[at], storages[at + 1]);
      if (!cells.includes(cell)) cells.push(cell);
    }
    return id;
  });
}

function make(operation: string, handle: Handle): void {
  if (handle instanceof SkeletonHandle) return adopt(handle, makeSkeleton(operation, handle.items));
  const { Promises } = engine().native;
  const siblings = handle.maker?.siblings ?? [handle];
  write(operation, handle.items, siblings.length);
  const first = checked(operation, Promises.build(handle.maker?.operation ?? -1));
  for (const [at, sibling] of siblings.entries()) {
    const id = (at === 0 ? first : results()[at - 1]) >>> 1;
    if (revive(sibling)) {
      Promises.release(id, false);
    } else {
      Promises.renumber(id, sibling.serial);
      adopt(sibling, id);
    }
  }
}

/** It does not recurse, since graphs can be very deep. */
function rebuild(operation: string, items: readonly unknown[]): void {
  const stack: Handle[] = [];
  const push = (part: Handle | Cell): void => {
    if (part instanceof Handle && part.id === 0) stack.push(part);
  };
  forEachPart(items, push);
  for (let height = stack.length; height > 0; height = stack.length) {
    const handle = stack[height - 1];
    if (revive(handle)) {
      stack.pop();
      continue;
    }
    forEachPartOf(handle, push);
    if (stack.length === height) make(operation, handle);
  }
}

/** Takes `items` over: it puts handles in place of values, and copies in place of lists. */
export function send(operation: string, items: unknown[], resultCount = 0): void {
  if (!borrowed) sweepIfDue();
  if (write(operation, items, resultCount)) return;
  whileBorrowing(() => rebuild(operation, items));
  write(operation, items, resultCount);
}

/** Leaves the results as saved copies, which come back as any others do. */
function recompute(operation: string, recipe: Recipe): void {
  const { items, outputs } = recipe;
  recomputeDropped(operation, collectCells(items));
  const { Promises, Skeletons } = engine().native;
  const length = 2 * outputs.length;
  const sources = withData(
    operation,
    items,
    () => {
      checked(operation, items.length === 2 ? Skeletons.rerun() : Promises.rerun());
      return results().slice(0, length);
    },
    length,
  );
  try {
    for (const [at, cell] of outputs.entries()) {
      if (!cell?.isDropped) continue;
      cell.saved = allocating(operation, cell.bytes, () =>
        heapBytes(sources[2 * at + 1], cell.bytes).slice(),
      );
      cell.recipe = undefined;
    }
  } finally {
    for (let at = 0; at < sources.length; at += 2) Promises.release(sources[at], false);
  }
}

function recomputeDropped(operation: string, cells: Map<number, Cell>): boolean {
  let didAny = false;
  for (const cell of cells.values()) {
    if (!cell.isDropped) continue;
    whileBorrowing(() => recompute(operation, cell.recipe as Recipe));
    didAny = true;
  }
  return didAny;
}

/** Whether a call on `items` that threw `error` could now succeed. */
export function recover(operation: string, items: readonly unknown[], error: unknown): boolean {
  const isFull = error instanceof OpError && ['OutOfMemory', 'LimitExceeded'].includes(error.code);
  if (!isFull || borrowed) return false;
  // So that what the call reads is all that counts as used.
  clock.now++;
  forEachPart(items, (part) => part instanceof Handle && (part.usedAt = clock.now));
  return sweepAll();
}

/** Sends the items, then runs `call`, during which the engine may ask for the data beneath them. */
export function withData<T>(
  operation: string,
  items: unknown[],
  call: (native: Native) => T,
  resultCount = 0,
): T {
  for (;;) {
    send(operation, items, resultCount);
    currentCall.items = items;
    try {
      return call(engine(operation).native);
    } catch (error) {
      const cells = currentCall.hasMissed ? reachableCells() : undefined;
      currentCall.cells = undefined;
      currentCall.hasMissed = false;
      if (!(cells ? recomputeDropped(operation, cells) : recover(operation, items, error)))
        throw error;
    } finally {
      currentCall.items = currentCall.cells = undefined;
    }
  }
}
