// JavaScript's side of the heap-as-a-cache design, which `core/base/storage.h` explains.
//
// Each storage has a cell, which holds what stands for its data while that is not in the heap.
// Handles refer to the cells that they need, and the engine only to those that are resident. So what
// has left the heap lives exactly as long as some value needs it, and the garbage collector frees
// it even in a synchronous loop.
import { Handle } from './handles.js';

/** A run that can be repeated. */
export interface Recipe {
  /** Those of `Skeletons.run` if there are two, and otherwise those of `Promises.materialize`. */
  readonly items: unknown[];
  /** For each of its results that may be dropped. */
  readonly outputs: (Cell | undefined)[];
  /** The most recipes on a path down from here. */
  readonly depth: number;
  /** The cells without recipes that it leads down to, and so keeps alive. */
  readonly roots: readonly Cell[];
  /** Roughly what the records of the graphs on that path take. */
  readonly graphBytes: number;
}

/** Kept data that only a GPU has. */
export interface Remote {
  /** Copies it to its cell's `saved`. */
  bringBack(operation: string): Promise<void>;
}

export class Cell {
  isResident = false;
  /** Whether something that the engine has given up depends on this data. */
  isNeeded = false;
  /** The data; or beside a successor, a patch that turns the successor's data into it. */
  saved: Uint8Array | undefined = undefined;
  successor: Cell | undefined = undefined;
  recipe: Recipe | undefined = undefined;
  remote: Remote | undefined = undefined;
  /** The items of a cache that has not run. */
  pending: unknown[] | undefined = undefined;

  constructor(
    readonly id: number,
    readonly bytes: number,
  ) {}

  get isDropped(): boolean {
    return !this.isResident && this.recipe !== undefined;
  }
}

export const resident = new Map<number, Cell>();

export function makeResident(cell: Cell): Cell {
  cell.isResident = true;
  resident.set(cell.id, cell);
  return cell;
}

export function leave(cell: Cell): true {
  cell.isResident = false;
  resident.delete(cell.id);
  return true;
}

type Visit = (part: Handle | Cell) => void;

/** Visits the handles and cells among a call's first `count` items, which may be nested. */
export function forEachPart(items: readonly unknown[], visit: Visit, count = items.length): void {
  // Not `for of`, which is slow on arrays of many kinds.
  for (let at = 0; at < count; at++) {
    const item = items[at];
    if (typeof item !== 'object') continue;
    if (Array.isArray(item)) forEachPart(item, visit);
    else if (item instanceof Handle || item instanceof Cell) visit(item);
  }
}

export const forEachPartOf = (handle: Handle, visit: Visit): void =>
  forEachPart(handle.items, visit, handle.maker?.parts);

/** The cells beneath a call's items, by id. */
export function collectCells(items: readonly unknown[]): Map<number, Cell> {
  const cells = new Map<number, Cell>();
  // Iterating a set reaches what is added on the way, and each entry once.
  const handles = new Set<Handle>();
  const visit = (part: Handle | Cell): void =>
    void (part instanceof Cell ? cells.set(part.id, part) : handles.add(part));
  forEachPart(items, visit);
  for (const handle of handles) forEachPartOf(handle, visit);
  return cells;
}

// The cells that the current call can reach. Most calls never ask, so they are collected on demand.
export const currentCall = {
  items: undefined as readonly unknown[] | undefined,
  cells: undefined as Map<number, Cell> | undefined,
  /** Whether it has asked for data that was dropped. */
  hasMissed: false,
};

export const reachableCells = (): Map<number, Cell> =>
  (currentCall.cells ??= collectCells(currentCall.items ?? []));

/** The cell of a storage that the current call has returned. A negative id is that of a new one. */
export function cellFor(id: number, bytes: number): Cell {
  if (id < 0) return makeResident(new Cell(-id, bytes));
  const known = resident.get(id) ?? reachableCells().get(id);
  if (known) return known;
  // An assignment has made it, and it has been evicted already.
  const cells = new Set(reachableCells().values());
  for (const { successor } of cells) if (successor) cells.add(successor);
  return [...cells].find((cell) => cell.id === id) as Cell;
}
