// Where in a buffer each position of a shader's work reads or writes.
import type { DType } from '../../base/dtype.js';
import { plus, times, type Size } from './sizes.js';

/** Why a step must run on the CPU at these sizes. */
export class Refusal extends Error {}

export interface Buffer {
  /** A plan's buffers keep their numbers. */
  readonly id: number;
  readonly bytes: Size;
}

/** Elements of one dtype. With neither a buffer nor words, each is its own index. */
export interface Source {
  readonly dtype: DType;
  readonly buffer?: Buffer;
  /** Of a single number, which travels in the uniforms. */
  readonly words?: readonly Size[];
}

/** A strided array, as a plan has it. */
export interface View extends Source {
  readonly shape: readonly Size[];
  readonly strides: readonly Size[];
  readonly offset: Size;
}

/** One of the loops that a shader stands for. Only products have rows and columns. */
export interface Axis {
  size: Size;
  role: 'kept' | 'row' | 'column' | 'reduced';
  /** It is never merged, dropped or cut. */
  readonly isWhole?: boolean;
}

/** `offset`, plus a multiple of the position on each axis. */
export interface Linear {
  readonly steps: ReadonlyMap<Axis, Size>;
  readonly offset: Size;
}

export interface Access extends Source, Linear {
  /** For partial results: how many there are at each position, one after another. */
  readonly parts?: number;
}

/** It holds where `position` is from 0 up to `limit`. */
export interface Bound {
  readonly position: Linear;
  readonly limit: Size;
}

export type Coordinate = Axis | Linear | Size;

export const axisOf = (size: Size, role: Axis['role'] = 'kept'): Axis => ({ size, role });
export const axesOf = (shape: readonly Size[], role?: Axis['role']): Axis[] =>
  shape.map((size) => axisOf(size, role));
export const wholeAxis = (size: Size, role: Axis['role']): Axis => ({ size, role, isWhole: true });

export const sizesOf = (axes: readonly Axis[]): Size[] => axes.map(({ size }) => size);
export const stepOn = ({ steps }: Linear, axis: Axis): Size => steps.get(axis) ?? 0;

/** The sum of each coordinate times its factor. */
export function weighted(coordinates: readonly Coordinate[], factors: readonly Size[]): Linear {
  const steps = new Map<Axis, Size>();
  let offset: Size = 0;
  coordinates.forEach((coordinate, at) => {
    const add = (step: Size, axis: Axis): void =>
      void steps.set(axis, plus(steps.get(axis) ?? 0, times(step, factors[at])));
    if (typeof coordinate === 'number' || 'sheet' in coordinate) {
      offset = plus(offset, times(coordinate, factors[at]));
    } else if ('role' in coordinate) {
      add(1, coordinate);
    } else {
      coordinate.steps.forEach(add);
      offset = plus(offset, times(coordinate.offset, factors[at]));
    }
  });
  return { steps, offset };
}

export const rowMajor = (shape: readonly Size[]): Size[] =>
  shape.map((_, axis) => times(...shape.slice(axis + 1)));

/** The row-major position on several axes. */
export const flattened = (...axes: Axis[]): Linear => weighted(axes, rowMajor(sizesOf(axes)));

/** The element of `view` at these coordinates. */
export function at(view: View, coordinates: readonly Coordinate[]): Access {
  const { dtype, buffer, words, strides, offset } = view;
  return { dtype, buffer, words, ...weighted([offset, ...coordinates], [1, ...strides]) };
}

/** A position as an `i32` value. */
export const positionOf = (coordinate: Coordinate): Access => ({
  dtype: 'i32',
  ...weighted([coordinate], [1]),
});

export const numberOf = (dtype: DType, ...words: Size[]): Access => ({
  dtype,
  words,
  ...weighted([], []),
});
