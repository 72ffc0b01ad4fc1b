// JavaScript's side of the heap-as-a-cache design, which `core/base/storage.h` explains.
//
// Each storage has a cell, which holds its data while that is evicted. Values refer to the cells
// that they need, and the engine only to those that are resident. So evicted data lives exactly as
// long as some value needs it, and the garbage collector frees it even in a synchronous loop.
import { devices } from './devices.js';
import { heapBytes } from './native.js';

export class Cell {
  saved: Uint8Array | undefined;

  constructor(
    readonly id: number,
    /** What a cache needs until it has run. */
    public pending?: { sources: Sources },
  ) {}
}

/** The cells beneath a value, shared between values as their graphs are. */
export type Sources = Cell | readonly Sources[] | undefined;

export function mergeSources(a: Sources, b: Sources): Sources {
  if (a === b || b === undefined) return a;
  if (a === undefined) return b;
  // A loop that keeps using the same few tensors then adds nothing to the chain.
  if (!(a instanceof Cell) && a.includes(b)) return a;
  return !(b instanceof Cell) && b.includes(a) ? b : [a, b];
}

export function collectCells(sources: Sources): Map<number, Cell> {
  const cells = new Map<number, Cell>();
  const seen = new Set<Sources>([undefined]);
  for (const stack = [sources]; stack.length > 0;) {
    const next = stack.pop();
    if (seen.has(next)) continue;
    seen.add(next);
    if (next instanceof Cell) {
      cells.set(next.id, next);
      stack.push(next.pending?.sources);
    } else {
      for (const part of next ?? []) stack.push(part);
    }
  }
  return cells;
}

const resident = new Map<number, Cell>();
let newestId = 0;

// The cells that the current call can reach. Most calls never ask, so they are collected on demand.
let callSources: Sources;
let callCells: Map<number, Cell> | undefined;

export function setCallSources(sources: Sources, cells?: Map<number, Cell>): void {
  callSources = sources;
  callCells = cells;
}

const reachable = (id: number): Cell | undefined =>
  (callCells ??= collectCells(callSources)).get(id);

/** The cell of a storage that the current call has returned, which may be a new one. */
export function cellFor(id: number): Cell {
  let cell = id > newestId ? undefined : (resident.get(id) ?? reachable(id));
  if (!cell) {
    cell = new Cell(id);
    resident.set(id, cell);
    newestId = Math.max(newestId, id);
  }
  return cell;
}

export function cellForCache(id: number, sources: Sources): Cell {
  newestId = Math.max(newestId, id);
  return new Cell(id, { sources });
}

/** Called by the engine, and so must not throw. */
export const storageHost = {
  save(id: number, address: number, length: number): boolean {
    const cell = resident.get(id);
    if (!cell) return false;
    try {
      cell.saved = heapBytes(address, length).slice();
    } catch {
      return false;
    }
    return resident.delete(id);
  },

  restore(id: number, address: number): void {
    const cell = reachable(id) as Cell & { saved: Uint8Array };
    heapBytes(address, cell.saved.length).set(cell.saved);
    (cell as Cell).saved = undefined;
    resident.set(id, cell);
  },

  filled(id: number): void {
    const cell = reachable(id) as Cell;
    cell.pending = undefined;
    resident.set(id, cell);
  },

  freed(id: number): void {
    resident.delete(id);
    devices.gpu?.forget(id);
  },
};
