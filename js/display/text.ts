// A tensor's values as text, laid out as NumPy lays them out.
import type { Runnable } from '../values/classes.js';
import { cellsAt, endsFor } from './summary.js';

const MAX_ELEMENTS = 1000;
const LINE_WIDTH = 80;

export function formatValues(value: Runnable): string {
  const { shape, rank } = value;
  if (value.size === 0) return '[]';
  const ends = endsFor(shape, MAX_ELEMENTS, [3, 2]);
  const cells = cellsAt(value, ends);
  const width = cells.reduce((widest, cell) => Math.max(widest, cell.length), 0);

  let next = 0;
  const layOut = (axis: number): string => {
    if (axis === rank) return cells[next++].padStart(width);
    const [head, tail] = ends[axis];
    const items = Array.from({ length: head + tail }, () => layOut(axis + 1));
    if (head + tail < shape[axis]) items.splice(head, 0, '...');
    const indent = ' '.repeat(axis + 1);
    if (axis < rank - 1)
      return `[${items.join(`,${'\n'.repeat(Math.min(rank - axis - 1, 2))}${indent}`)}]`;
    const perLine = Math.max(1, Math.floor((LINE_WIDTH - rank) / (width + 2)));
    return `[${items.map((item, i) => (i === 0 ? '' : i % perLine === 0 ? `,\n${indent}` : ', ') + item).join('')}]`;
  };
  return layOut(0);
}
