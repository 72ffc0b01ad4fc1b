// A plan as SVG. Like a commit graph, it has a row for each input and operation, and a lane for each
// value until its last use, so that no line ever passes under a label or a dot.
import { typeText } from '../base/dtype.js';
import { timeText, type PlanStep } from '../engine/plan.js';
import { escapeText, note } from './markup.js';

const ROWS_AT_EACH_END = 24;
const ROW = 20;
const LANE = 14;
const MARGIN = 16;
const CHARACTER = 7.3;
const COLOURS = { cpu: '#5b82f5', gpu: '#d9822b' };

interface Row {
  name: string;
  detail: string;
  reads: Row[];
  /** The index of the step that computes it. */
  step?: number;
}

function listRows(steps: PlanStep[]): Row[] {
  // Scalars and indices are too many to draw, so their readers mention them.
  const values: (Row | string)[] = [];
  steps.forEach((planStep, step) => {
    const { inputs, ops, operands } = planStep;
    for (const input of inputs)
      values.push(
        input.shape.length > 0
          ? { name: '', detail: `input ${typeText(input)}`, reads: [] }
          : 'scalar',
      );
    ops.forEach((name, op) => {
      const read = [...new Set(operands[op].map((value) => values[value] ?? 'index'))];
      const mentions = read
        .filter((value) => typeof value === 'string')
        .map((text) => ` (${text})`);
      const detail = mentions.join('') + (op === ops.length - 1 ? ` → ${typeText(planStep)}` : '');
      values.push({ name, detail, step, reads: read.filter((value) => typeof value !== 'string') });
    });
  });
  return values.filter((value) => typeof value !== 'string');
}

/** One row stands for the middle of a long plan, and takes over its edges. */
function foldMiddle(rows: Row[]): void {
  const count = rows.length - 2 * ROWS_AT_EACH_END;
  if (count < 2) return;
  const fold: Row = { name: '', detail: `⋮ ${count} more`, reads: [] };
  const hidden = rows.splice(ROWS_AT_EACH_END, count, fold);
  const shown = new Set(rows);
  fold.reads = [...new Set(hidden.flatMap((row) => row.reads.filter((read) => shown.has(read))))];
  for (const row of rows)
    row.reads = [...new Set(row.reads.map((read) => (shown.has(read) ? read : fold)))];
}

function assignLanes(rows: Row[]): Map<Row, number> {
  const lastReaders = new Map(rows.flatMap((row) => row.reads.map((read) => [read, row])));
  const lanes = new Map<Row, number>();
  // For each lane, the row that frees it.
  const busyUntil: (Row | undefined)[] = [];
  for (const row of rows) {
    // Continuing an operand's lane keeps a chain straight.
    let lane = busyUntil.indexOf(row);
    if (lane < 0) lane = [...busyUntil, undefined].indexOf(undefined);
    busyUntil.forEach((reader, other) => reader === row && (busyUntil[other] = undefined));
    busyUntil[lane] = lastReaders.get(row);
    lanes.set(row, lane);
  }
  return lanes;
}

export function drawPlan(steps: PlanStep[]): string {
  if (steps.length === 0) return note('nothing to compute');
  const rows = listRows(steps);
  foldMiddle(rows);
  const lanes = assignLanes(rows);
  const xOf = (row: Row): number => MARGIN + LANE * (lanes.get(row) as number);
  const left = Math.max(...rows.map(xOf)) + MARGIN;
  const titleOf = (step: number): string => {
    const { device, ops } = steps[step];
    return `step ${step + 1} · ${device.toUpperCase()}${ops.length > 1 ? ` · ${ops.length} fused` : ''}${timeText(steps[step], ' · ')}`;
  };
  const lengths = rows.map(({ name, detail, step }) =>
    Math.max((name + detail).length, step === undefined ? 0 : titleOf(step).length),
  );
  const width = Math.ceil(left + CHARACTER * Math.max(...lengths) + MARGIN);

  const heights = new Map<Row, number>();
  let [boxes, edges, marks] = ['', '', ''];
  let y = -ROW / 2;
  let top = 0;
  const label = (name: string, detail: string): string =>
    `<text x="${left}" y="${y + 4}">${escapeText(name)}<tspan opacity=".75">${escapeText(detail)}</tspan></text>`;
  rows.forEach((row, at) => {
    const { step } = row;
    if (step !== undefined && step !== rows[at - 1]?.step) {
      top = y + ROW / 2 + 3;
      y += ROW + 5;
      marks += label('', titleOf(step));
    }
    heights.set(row, (y += ROW));
    const x = xOf(row);
    for (const read of row.reads)
      edges += `M${xOf(read)} ${heights.get(read)}V${y - LANE}Q${xOf(read)} ${y} ${x} ${y}`;
    const colour = step === undefined ? '#8a8f9c' : COLOURS[steps[step].device];
    marks += `<circle cx="${x}" cy="${y}" r="4" fill="${colour}"/>${label(row.name, row.detail)}`;
    if (step !== undefined && step !== rows[at + 1]?.step) {
      y += 7;
      boxes +=
        `<rect x="1" y="${top}" width="${width - 2}" height="${y + ROW / 2 - 3 - top}" rx="7" fill="${colour}" ` +
        `fill-opacity=".12" stroke="${colour}"><title>${escapeText(steps[step].why)}</title></rect>`;
    }
  });
  return (
    `<svg role="group" aria-label="Plan" width="${width}" height="${y + ROW / 2}" fill="currentColor" ` +
    `style="display:block;max-width:none">${boxes}` +
    `<path d="${edges}" fill="none" stroke="currentColor" stroke-width="1.5" opacity=".45"/>${marks}</svg>`
  );
}
