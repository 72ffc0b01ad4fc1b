// A tensor's values as text, laid out as NumPy lays them out.
import type { DType } from '../dtype.js';
import type { Runnable } from '../values/classes.js';

const MAX_ELEMENTS = 1000;
const LINE_WIDTH = 80;
const DIGITS: Partial<Record<DType, number>> = { f16: 4, f32: 7, f64: 8 };

function formatElement(element: number | bigint, dtype: DType): string {
  if (dtype === 'bool') return String(element === 1);
  const digits = DIGITS[dtype];
  if (digits === undefined) return String(element);
  if (Object.is(element, -0)) return '-0';
  // Whole numbers keep all their digits, while the dtype can tell them apart.
  if (Number.isInteger(element) && Math.abs(element as number) < 1e9) return String(element);
  const rounded = Number((element as number).toPrecision(digits));
  return Math.abs(rounded) >= 1e9 ? rounded.toExponential() : String(rounded);
}

/** How many entries to show at the start and at the end of each axis. */
function endsFor(shape: readonly number[]): (readonly [head: number, tail: number])[] {
  const endsWith = (edge: number): (readonly [number, number])[] =>
    shape.map((size) => (size > 2 * edge ? [edge, edge] : [size, 0]));
  const fits = (ends: (readonly [number, number])[]): boolean =>
    ends.reduce((count, [head, tail]) => count * (head + tail), 1) <= MAX_ELEMENTS;
  const ends = [Infinity, 3, 2].map(endsWith).find(fits) ?? endsWith(1);
  // At a high rank, even two entries an axis are too many.
  for (let axis = 0; !fits(ends); axis++) ends[axis] = [1, 0];
  return ends;
}

export function formatValues(value: Runnable): string {
  const { shape, dtype, rank } = value;
  if (value.size === 0) return '[]';
  const ends = endsFor(shape);
  const isCut = ends.map(([head, tail], axis) => head + tail < shape[axis]);
  // Cutting the longest axes first keeps the copies small.
  const cutAxes = [...shape.keys()]
    .filter((axis) => isCut[axis])
    .sort((a, b) => shape[b] - shape[a]);
  const shown = cutAxes.reduce<Runnable>((rest, axis) => {
    const [head, tail] = ends[axis];
    const kept = Array.from({ length: head + tail }, (_, i) => (i < head ? i : i - head - tail));
    return rest.take(kept, axis);
  }, value);
  const cells = Array.from<number | bigint, string>(shown.data(), (element) =>
    formatElement(element, dtype),
  );
  const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), 0);

  let next = 0;
  const layOut = (axis: number): string => {
    if (axis === rank) return cells[next++].padStart(width);
    const items = Array.from({ length: shown.shape[axis] }, () => layOut(axis + 1));
    if (isCut[axis]) items.splice(ends[axis][0], 0, '...');
    const indent = ' '.repeat(axis + 1);
    if (axis < rank - 1)
      return `[${items.join(`,${'\n'.repeat(Math.min(rank - axis - 1, 2))}${indent}`)}]`;
    const perLine = Math.max(1, Math.floor((LINE_WIDTH - rank) / (width + 2)));
    return `[${items.map((item, i) => (i === 0 ? '' : i % perLine === 0 ? `,\n${indent}` : ', ') + item).join('')}]`;
  };
  return layOut(0);
}
