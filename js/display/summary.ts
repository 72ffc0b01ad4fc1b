// Chooses the elements that a display shows, and writes them as text.
import { isComplex, partDType, type DType } from '../base/dtype.js';
import type { Runnable } from '../values/classes.js';

const DIGITS: Partial<Record<DType, number>> = { bf16: 3, f16: 4, f32: 7, f64: 8 };

/** How many entries of an axis to show at its start and at its end. */
export type Ends = readonly [head: number, tail: number];

export function formatElement(element: number | bigint, dtype: DType): string {
  if (dtype === 'bool') return String(element === 1);
  const digits = DIGITS[dtype];
  if (digits === undefined) return String(element);
  if (Object.is(element, -0)) return '-0';
  // Whole numbers keep all their digits, while the dtype can tell them apart.
  if (Number.isInteger(element) && Math.abs(element as number) < 1e9) return String(element);
  const rounded = Number((element as number).toPrecision(digits));
  return Math.abs(rounded) >= 1e9 ? rounded.toExponential() : String(rounded);
}

/** Shows all, or else the widest of `edges` that leaves at most `limit` entries in all. */
export function endsFor(shape: readonly number[], limit: number, edges: number[]): Ends[] {
  const endsWith = (edge: number): Ends[] =>
    shape.map((size) => (size > 2 * edge ? [edge, edge] : [size, 0]));
  const fits = (ends: Ends[]): boolean =>
    ends.reduce((count, [head, tail]) => count * (head + tail), 1) <= limit;
  const ends = [Infinity, ...edges].map(endsWith).find(fits) ?? endsWith(1);
  // At a high rank, even two entries an axis are too many.
  for (let axis = 0; !fits(ends); axis++) ends[axis] = [1, 0];
  return ends;
}

export const indicesAt = ([head, tail]: Ends, size: number): number[] =>
  Array.from({ length: head + tail }, (_, i) => (i < head ? i : size + i - head - tail));

/** The elements at the ends of every axis, in row-major order. */
export function cellsAt(value: Runnable, ends: Ends[]): string[] {
  const { shape, dtype } = value;
  // Joining views of the corners copies nothing else, however large the value is.
  const corners = (ranges: (string | null)[]): Runnable => {
    const axis = ranges.length;
    if (axis === shape.length) return value.slice(...ranges);
    const [head, tail] = ends[axis];
    if (head + tail === shape[axis]) return corners([...ranges, null]);
    const first = corners([...ranges, `:${head}`]);
    if (tail === 0) return first;
    return first.derive('concat', [[first, corners([...ranges, `-${tail}:`])], axis]);
  };
  const cells = Array.from<number | bigint, string>(corners([]).data(), (element) =>
    formatElement(element, partDType(dtype)),
  );
  if (!isComplex(dtype)) return cells;
  return cells.flatMap((cell, at) =>
    at % 2 === 0 ? [] : `${cells[at - 1]}${cell.startsWith('-') ? '' : '+'}${cell}i`,
  );
}
