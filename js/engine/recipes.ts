// Decides which results keep the run that made them.
//
// Such a result can leave the heap without a copy, which is what makes a loop that frees nothing as
// quick as one that does. But it keeps alive what it was computed from, and reading it late repeats
// every run since the last real copy. Both are bounded here.
import { Cell, forEachPart, type Recipe } from './cells.js';
import type { Handle } from './handles.js';

const MAX_DEPTH = 64;
const MAX_HANDLES = 512;
const MAX_ROOTS = 32;
const BYTES_OF_A_HANDLE = 200;
// What a recipe may keep alive, as a multiple of all its results and of the smallest.
const TIMES_ALL = 4;
const TIMES_SMALLEST = 16;

export function recipeFor(items: unknown[], outputs: (Cell | undefined)[]): Recipe | undefined {
  // Iterating a set reaches what is added on the way, and each entry once.
  const handles = new Set<Handle>();
  const roots: Cell[] = [];
  let [depth, graphBytes, rootBytes] = [0, 0, 0];
  const addRoot = (cell: Cell): void => {
    if (roots.length > MAX_ROOTS || roots.includes(cell)) return;
    roots.push(cell);
    rootBytes += cell.bytes;
  };
  const visit = (part: Handle | Cell): void => {
    if (!(part instanceof Cell)) return void handles.add(part);
    if (!part.recipe) return addRoot(part);
    part.recipe.roots.forEach(addRoot);
    depth = Math.max(depth, part.recipe.depth);
    graphBytes = Math.max(graphBytes, part.recipe.graphBytes);
  };
  forEachPart(items, visit);
  for (const handle of handles) {
    if (handles.size > MAX_HANDLES) return undefined;
    forEachPart(handle.items, visit);
  }
  graphBytes += handles.size * BYTES_OF_A_HANDLE;

  let [all, smallest] = [0, Infinity];
  for (const cell of outputs) {
    all += cell?.bytes ?? 0;
    smallest = Math.min(smallest, cell?.bytes ?? Infinity);
  }
  const fits = rootBytes + graphBytes <= Math.min(TIMES_ALL * all, TIMES_SMALLEST * smallest);
  return fits && depth < MAX_DEPTH && roots.length <= MAX_ROOTS
    ? { items, outputs, depth: depth + 1, roots, graphBytes }
    : undefined;
}
