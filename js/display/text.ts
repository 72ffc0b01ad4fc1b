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

/** How many entries to show at each end of a long axis. */
function edgeFor(shape: readonly number[]): number {
  const shownWith = (edge: number): number =>
    shape.reduce((count, size) => count * Math.min(size, 2 * edge), 1);
  return [Infinity, 3, 2].find((edge) => shownWith(edge) <= MAX_ELEMENTS) ?? 1;
}

export function formatValues(value: Runnable): string {
  const { shape, dtype, rank } = value;
  if (value.size === 0) return '[]';
  const edge = edgeFor(shape);
  const isCut = shape.map((size) => size > 2 * edge);
  // Cutting the longest axes first keeps the copies small.
  const cutAxes = [...shape.keys()]
    .filter((axis) => isCut[axis])
    .sort((a, b) => shape[b] - shape[a]);
  const shown = cutAxes.reduce<Runnable>((rest, axis) => {
    const ends = Array.from({ length: 2 * edge }, (_, i) => (i < edge ? i : i - 2 * edge));
    return rest.take(ends, axis);
  }, value);
  const cells = Array.from<number | bigint, string>(shown.data(), (element) =>
    formatElement(element, dtype),
  );
  const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), 0);

  let next = 0;
  const layOut = (axis: number): string => {
    if (axis === rank) return cells[next++].padStart(width);
    const items = Array.from({ length: shown.shape[axis] }, () => layOut(axis + 1));
    if (isCut[axis]) items.splice(edge, 0, '...');
    const indent = ' '.repeat(axis + 1);
    if (axis < rank - 1)
      return `[${items.join(`,${'\n'.repeat(Math.min(rank - axis - 1, 2))}${indent}`)}]`;
    const perLine = Math.max(1, Math.floor((LINE_WIDTH - rank) / (width + 2)));
    return `[${items.map((item, i) => (i === 0 ? '' : i % perLine === 0 ? `,\n${indent}` : ', ') + item).join('')}]`;
  };
  return layOut(0);
}
