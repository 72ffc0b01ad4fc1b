// Questions about views, and other shapes for them.
import { bytesIn } from '../plan.js';
import { rowMajor, type View } from '../shaders/access.js';
import {
  exampleOf,
  isAlwaysEqual,
  isAtMost,
  isEqual,
  keyOf,
  times,
  type Size,
} from '../shaders/sizes.js';

export const isEmpty = (shape: readonly Size[]): boolean => shape.some((size) => isAtMost(size, 0));

/** A number that a size will stay at or below, with room for it to grow. */
export function ceilingOf(size: Size): number {
  const ceiling = typeof size === 'number' ? size : 16 * Math.max(exampleOf(size), 16);
  isAtMost(size, ceiling);
  return ceiling;
}

/** The same elements in the same order, if strides can express that. */
export function reshaped(view: View, shape: readonly Size[]): View | undefined {
  // Runs of axes that continue each other, the innermost first.
  const runs: { size: Size; stride: Size }[] = [];
  for (let axis = view.shape.length - 1; axis >= 0; axis--) {
    const [size, stride, last] = [view.shape[axis], view.strides[axis], runs.at(-1)];
    if (size === 1) continue;
    if (last && isAlwaysEqual(stride, times(last.stride, last.size)))
      last.size = times(last.size, size);
    else runs.push({ size, stride });
  }
  const strides: Size[] = [];
  let taken: Size = 1;
  for (const size of shape.toReversed()) {
    if (size !== 1 && runs.length === 0) return;
    strides.unshift(size === 1 ? 0 : times(runs[0].stride, taken));
    taken = times(taken, size);
    if (size === 1 || !isAlwaysEqual(taken, runs[0].size)) continue;
    runs.shift();
    taken = 1;
  }
  return runs.length === 0 ? { ...view, shape, strides } : undefined;
}

/** For a view that is known to be contiguous, or a single number. */
export const inShape = (view: View, shape: readonly Size[]): View => ({
  ...view,
  shape,
  strides: rowMajor(shape),
});

export const permuted = (view: View, order: readonly number[]): View => ({
  ...view,
  shape: order.map((axis) => view.shape[axis]),
  strides: order.map((axis) => view.strides[axis]),
});

export function isAllOfItsBuffer(view: View): boolean {
  const count = times(...view.shape);
  return (
    view.buffer !== undefined &&
    (count === 1 || reshaped(view, [count])?.strides[0] === 1) &&
    isEqual(view.buffer.bytes, times(count, bytesIn(view.dtype))) &&
    isEqual(view.offset, 0)
  );
}

/** The same for views of the same elements. */
export const identityOf = ({ dtype, buffer, words = [], shape, strides, offset }: View): string =>
  `${dtype} ${buffer?.id} ${[...words, ...shape, ...strides, offset].map(keyOf).join()}`;
