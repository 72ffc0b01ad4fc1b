// Values as an HTML table. The last axis runs across, and a row's heading is its other indices.
import type { Runnable } from '../values/classes.js';
import { cellsAt, endsFor, indicesAt } from './summary.js';

export const MAX_COLUMNS = 12;
const MAX_ROWS = 24;

const heading = (text: string | number): string =>
  `<th style="opacity:.7;font-weight:400;text-align:right">${text}</th>`;

export function drawTable(value: Runnable): string {
  const { shape, rank } = value;
  if (rank === 0) return `<div>${cellsAt(value, [])[0]}</div>`;
  const ends = [
    ...endsFor(shape.slice(0, -1), MAX_ROWS, [5, 3, 2]),
    ...endsFor(shape.slice(-1), MAX_COLUMNS, [4]),
  ];
  const cells = cellsAt(value, ends);
  const indices = ends.map((kept, axis) => indicesAt(kept, shape[axis]));
  const withGap = (items: string[], axis: number, gap: string): string => {
    if (items.length < shape[axis]) items.splice(ends[axis][0], 0, gap);
    return items.join('');
  };
  const row = (path: number[], items: string[]): string =>
    `<tr>${rank > 1 ? heading(path.join(', ')) : ''}${withGap(items, rank - 1, '<td>…</td>')}</tr>`;

  let next = 0;
  const rowsUnder = (path: number[]): string => {
    const axis = path.length;
    if (axis === rank - 1)
      return row(
        path,
        indices[axis].map(() => `<td>${cells[next++]}</td>`),
      );
    const rows = indices[axis].map((index) => rowsUnder([...path, index]));
    return withGap(rows, axis, `<tr>${heading('⋮')}</tr>`);
  };
  return (
    '<table style="font:inherit;color:inherit;width:auto;margin:0;text-align:right;white-space:nowrap;' +
    'border-collapse:separate;border-spacing:12px 0">' +
    `<thead>${row([], indices[rank - 1].map(heading))}</thead><tbody>${rowsUnder([])}</tbody></table>`
  );
}
