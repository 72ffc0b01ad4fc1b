// What the engine calls when data leaves or enters the heap. None of it may throw.
import { Cell, currentCall, leave, makeResident, reachableCells, resident } from './cells.js';
import { devices } from './devices.js';
import { keepRun } from './keeping.js';
import { copyFromHeap, engine, heapBytes } from './native.js';

/** As `StorageHost::Restored`. */
const enum Restored {
  No,
  FromCopy,
  FromPatches,
}

/** Where a cache's items have the value that it is computed from. */
export const BENEATH = 2;

const PIECE_BYTES = 16;

/** Each piece is a `PatchPiece` and its bytes. */
function applyPatch(data: Uint8Array, patch: Uint8Array): void {
  const view = new DataView(patch.buffer);
  for (let at = 0; at < patch.length;) {
    const offset = view.getUint32(at, true);
    const count = view.getUint32(at + 4, true);
    const stride = view.getInt32(at + 8, true);
    const length = view.getUint32(at + 12, true);
    at += PIECE_BYTES;
    for (let run = 0, to = offset; run < count; run++, to = (to + stride) >>> 0, at += length) {
      if (length > 64) data.set(patch.subarray(at, at + length), to);
      else for (let i = 0; i < length; i++) data[to + i] = patch[at + i];
    }
  }
}

function drop(cell: Cell): boolean {
  if (cell.recipe && keepRun(cell.recipe.items)) return leave(cell);
  cell.recipe = undefined;
  return false;
}

function save(cell: Cell, address: number): boolean {
  cell.recipe = undefined;
  cell.saved = copyFromHeap(address, cell.bytes);
  return cell.saved !== undefined && leave(cell);
}

function withResident(id: number, act: (cell: Cell) => boolean): boolean {
  const cell = resident.get(id);
  return cell !== undefined && act(cell);
}

export const storageHost = {
  save: (id: number, address: number): boolean => withResident(id, (cell) => save(cell, address)),
  drop: (id: number): boolean => withResident(id, drop),

  restore(id: number, address: number): Restored {
    const cell = reachableCells().get(id) as Cell;
    const patches: Uint8Array[] = [];
    let whole = cell;
    for (; whole.successor; whole = whole.successor) patches.push(whole.saved as Uint8Array);
    const source = whole.isResident
      ? heapBytes(engine().native.Tensors.addressOfStorage(whole.id), cell.bytes)
      : whole.saved;
    currentCall.hasMissed = !source;
    if (!source) return Restored.No;
    const data = heapBytes(address, cell.bytes);
    data.set(source);
    for (const patch of patches.reverse()) applyPatch(data, patch);
    cell.saved = cell.successor = undefined;
    makeResident(cell);
    return patches.length > 0 ? Restored.FromPatches : Restored.FromCopy;
  },

  overwritten(id: number, successor: number, address: number, length: number): boolean {
    const cell = resident.get(id);
    const patch = copyFromHeap(address, length);
    if (!cell || !patch) return false;
    cell.recipe = undefined;
    cell.saved = patch;
    cell.successor = makeResident(new Cell(successor, cell.bytes));
    cell.successor.isNeeded = cell.isNeeded;
    devices.gpu?.forget(id);
    return leave(cell);
  },

  filled(id: number): void {
    const cell = reachableCells().get(id) as Cell & { pending: unknown[] };
    cell.pending[BENEATH] = undefined;
    (cell as Cell).pending = undefined;
    makeResident(cell);
  },

  freed(id: number, address: number): void {
    devices.gpu?.forget(id);
    const cell = resident.get(id);
    if (!cell || (cell.isNeeded && (drop(cell) || save(cell, address)))) return;
    cell.recipe = undefined;
    leave(cell);
  },
};
