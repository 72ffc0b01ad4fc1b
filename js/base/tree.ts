// Trees: a leaf, or arrays, plain objects and Maps of trees.
import { isMap, isPlainObject } from './arguments.js';
import { OpError } from './errors.js';

const MAX_DEPTH = 64;

export function checkDepth(operation: string, depth: number): void {
  if (depth <= MAX_DEPTH) return;
  throw new OpError(
    'InvalidArgument',
    `${operation}: arguments and results may nest ${MAX_DEPTH} deep, and not in a cycle`,
  );
}

type Path = readonly unknown[];

/** A copy with each leaf replaced. The path is valid only during the call. */
export function mapTree(
  operation: string,
  tree: unknown,
  replace: (leaf: unknown, path: Path) => unknown,
): unknown {
  const path: unknown[] = [];
  const mapEntry = ([key, item]: [unknown, unknown]): [unknown, unknown] => {
    checkDepth(operation, path.push(key));
    const mapped = map(item);
    path.pop();
    return [key, mapped];
  };
  const map = (node: unknown): unknown => {
    if (Array.isArray(node)) return Array.from(node, (item, at) => mapEntry([at, item])[1]);
    if (isPlainObject(node)) return Object.fromEntries(Object.entries(node).map(mapEntry));
    return isMap(node) ? new Map([...node].map(mapEntry)) : replace(node, path);
  };
  return map(tree);
}

/** As it would be written after the tree's name. */
export const pathText = (path: Path): string =>
  path.map((key) => (typeof key === 'string' ? `.${key}` : `[${String(key)}]`)).join('');

export function leavesOf(operation: string, tree: unknown): unknown[] {
  const leaves: unknown[] = [];
  mapTree(operation, tree, (leaf) => leaves.push(leaf));
  return leaves;
}

/** The structure of `model`, around other leaves. */
export function withLeaves(operation: string, model: unknown, leaves: readonly unknown[]): unknown {
  let next = 0;
  return mapTree(operation, model, () => leaves[next++]);
}
