// Makes sure that a call can be repeated, before the engine gives up its result. What it reads is
// marked as needed, and is then saved, not freed, when the engine has done with it.
import { Cell, forEachPart } from './cells.js';
import { SkeletonHandle, type Handle } from './handles.js';

// The state of the one search in progress. This runs for every value that a careless loop makes.
const marked: (Handle | Cell)[] = [];
let readsData = false;
let isPossible = true;

function mark(part: Handle | Cell): void {
  if (part.isNeeded) return;
  part.isNeeded = true;
  marked.push(part);
}

function check(part: Handle | Cell): void {
  if (part instanceof Cell) {
    if (part.successor) mark(part.successor);
    // Data that an operation never refers to, as a gradient may not, can be gone.
    else if (!(part.isResident || part.saved || part.recipe || part.pending))
      isPossible &&= !readsData;
  } else if (part.maker) {
    readsData ||= part instanceof SkeletonHandle;
    forEachPart(part.items, mark);
  } else {
    isPossible &&= part instanceof SkeletonHandle && part.id !== 0;
  }
}

function search(): boolean {
  isPossible = true;
  for (let at = 0; at < marked.length; at++) check(marked[at]);
  if (!isPossible) for (const part of marked) part.isNeeded = false;
  marked.length = 0;
  return isPossible;
}

/** Returns false, and marks nothing, if the handle could not be built again. */
export function keepHandle(handle: Handle): boolean {
  if (handle.isNeeded) return true;
  readsData = false;
  mark(handle);
  return search();
}

/** The same for a run on these items. */
export function keepRun(items: readonly unknown[]): boolean {
  readsData = true;
  forEachPart(items, mark);
  return search();
}
