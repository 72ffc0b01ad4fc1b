// Cuts a shader's work into boxes, in each of which every access fits one binding.
import { bytesIn } from '../plan.js';
import { Refusal, stepOn, type Access, type Axis, type Linear } from './access.js';
import {
  exampleOf,
  isAtMost,
  least,
  minus,
  most,
  pinned,
  plus,
  times,
  type Size,
} from './sizes.js';

export interface Limits {
  bindingBytes: number;
  /** For data. */
  bindings: number;
  /** Along one axis. */
  workgroups: number;
}

export type Box = ReadonlyMap<Axis, { readonly start: number; readonly size: Size }>;

// Shaders count in i32.
const MOST_POSITIONS = 2 ** 30;
// What aligning a window's two ends can add to it.
const ALIGNMENT_SLACK = 256 + 16;

export const wholeBox = (axes: readonly Axis[]): Box =>
  new Map(axes.map((axis) => [axis, { start: 0, size: axis.size }]));

export const extentOf = (box: Box, axis: Axis): Size => box.get(axis)?.size ?? 1;

export const countOf = (box: Box, axes: readonly Axis[]): Size =>
  times(...axes.map((axis) => extentOf(box, axis)));

/** The value at the box's first position. */
export const originOf = (linear: Linear, box: Box): Size =>
  plus(linear.offset, ...[...box].map(([axis, { start }]) => times(start, stepOn(linear, axis))));

/** How far before and past its origin an access reaches in a box. */
export function reachOf(access: Access, box: Box): [before: Size, end: Size] {
  const moves = [...box].map(([axis, { size }]) => times(minus(size, 1), stepOn(access, axis)));
  return [
    plus(...moves.map((move) => least(move, 0))),
    plus(access.parts ?? 1, ...moves.map((move) => most(move, 0))),
  ];
}

export const fitsOneBinding = ({ buffer }: Access, limits: Limits): boolean =>
  !buffer || isAtMost(buffer.bytes, limits.bindingBytes - 16);

/**
 * Shrinks the first box until it fits. `workOf` counts the positions of a box, which must also not
 * outlast a watchdog.
 */
export function fitBox(
  first: Box,
  accesses: readonly Access[],
  limits: Limits,
  workOf: (box: Box) => Size,
): Box {
  const box = new Map(first);
  // Halves the axis that contributes most. Multiples of four keep vector loads aligned.
  const halve = (weightOf: (axis: Axis, size: number) => number): void => {
    const weights = [...box].map(([axis, { size }]) =>
      axis.isWhole ? 0 : weightOf(axis, exampleOf(size)),
    );
    const heaviest = Math.max(0, ...weights);
    if (heaviest === 0) throw new Refusal("a part that cannot be split passes the GPU's limits");
    const [axis, { size }] = [...box][weights.indexOf(heaviest)];
    const length = pinned(size);
    box.set(axis, {
      start: 0,
      size: length > 8 ? 4 * Math.ceil(length / 8) : Math.ceil(length / 2),
    });
  };
  for (const access of accesses) {
    if (fitsOneBinding(access, limits)) continue;
    const room = Math.floor((limits.bindingBytes - ALIGNMENT_SLACK) / bytesIn(access.dtype));
    for (;;) {
      const [before, end] = reachOf(access, box);
      if (isAtMost(minus(end, before), room)) break;
      halve((axis, size) => (size - 1) * Math.abs(exampleOf(stepOn(access, axis))));
    }
  }
  while (!isAtMost(workOf(box), MOST_POSITIONS)) halve((_, size) => size - 1);
  return box;
}

/** How many boxes like `first` it takes to cover an axis. */
export function boxesAlong(first: Box, axis: Axis): number {
  const size = extentOf(first, axis);
  return size === axis.size ? 1 : Math.ceil(pinned(axis.size) / pinned(size));
}

/** The boxes like `first` that cover the axes, in row-major order. */
export function boxesLike(first: Box): Box[] {
  let boxes: Box[] = [new Map()];
  for (const [axis, { size }] of first) {
    const count = boxesAlong(first, axis);
    const pieces = Array.from({ length: count }, (_, piece) => {
      if (count === 1) return { start: 0, size };
      const start = piece * pinned(size);
      return { start, size: Math.min(pinned(size), pinned(axis.size) - start) };
    });
    boxes = boxes.flatMap((box) => pieces.map((piece) => new Map(box).set(axis, piece)));
  }
  return boxes;
}
