// A stable merge sort, in which each element works out its own place. For a top-k, each run keeps
// only its first elements.
import {
  at,
  axisOf,
  flattened,
  positionOf,
  wholeAxis,
  type Access,
  type Axis,
  type View,
} from '../shaders/access.js';
import { countOf } from '../shaders/box.js';
import { declareOrder } from '../shaders/combining.js';
import { THREADS, type Shader } from '../shaders/shader.js';
import { ceilDiv, powerFor, times, type Size } from '../shaders/sizes.js';
import { typeOf } from '../shaders/values.js';
import type { Lowering } from './lowering.js';
import type { Routine } from './routine.js';
import { ceilingOf, inShape } from './views.js';

const MERGED_AT_ONCE = 4;

/** Each is `[rows, kept]`. */
export interface Sorted {
  values?: View;
  positions?: View;
}

/** Rows of sorted runs, each of which stands for `length` elements and keeps the first `width`. */
interface Runs extends Sorted {
  length: number;
  width: Size;
}

/** The accesses that write runs, and the code that stores `value` and `position` by `run` and `place`. */
function writerOf(
  runs: Runs,
  row: Axis,
): [slot: Axis, accesses: Access[], (shader: Shader) => string] {
  const views = [runs.values, runs.positions];
  const slot = wholeAxis(((views[0] ?? views[1]) as View).shape[1], 'reduced');
  const [values, positions] = views.map((view) => view && at(view, [row, slot]));
  const write = (shader: Shader): string => {
    const width = shader.uniform(runs.width);
    return `if (place < ${width}) {
let ${shader.name(slot)} = run * ${width} + place;
${values ? shader.store(values, 'value') : ''}${positions ? shader.store(positions, 'position') : ''}}\n`;
  };
  return [slot, [values, positions].filter((access) => access !== undefined), write];
}

/** Each element counts those in its run that go before it. */
function sortRuns(lowering: Lowering, input: View, descending: boolean, runs: Runs): void {
  const [rows, length] = input.shape;
  const axes = [
    axisOf(rows),
    wholeAxis(ceilDiv(length, runs.length), 'kept'),
    wholeAxis(runs.length, 'kept'),
  ];
  const [row, run, within] = axes;
  const element = at(input, [row, flattened(run, within)]);
  const [slot, outputs, store] = writerOf(runs, row);
  lowering.inBoxes([...axes, slot], axes, [element, ...outputs], (shader) => {
    shader.declarations += `${declareOrder(input.dtype, descending)}var<workgroup> peers: array<${typeOf(input.dtype)}, ${THREADS}>;\n`;
    const count = countOf(shader.box, axes);
    const body = `let own = group * ${THREADS} + thread;
${shader.coordinates('own', axes)}let value = ${shader.load(element)};
peers[thread] = value;
workgroupBarrier();
let position = ${shader.load(positionOf(flattened(run, within)))};
let run = ${shader.name(run)}; let within = ${shader.name(within)};
let count = min(${shader.extent(within)}, ${shader.uniform(length)} - position + within);
if (own < ${shader.uniform(count)} && within < count) {
var place = 0;
for (var other = 0; other < count; other++) {
let peer = peers[thread - within + other];
place += i32(select(precedes(peer, value), !precedes(value, peer), other < within));
}
${store(shader)}}
`;
    return shader.build(body, ceilDiv(count, THREADS), times(count, runs.length / 16));
  });
}

/** Each element searches the runs that its own is merged with. */
function mergeRuns(
  lowering: Lowering,
  length: Size,
  descending: boolean,
  from: Runs,
  to: Runs,
): void {
  const stored = from.values as View;
  const [row, own] = [axisOf(stored.shape[0]), wholeAxis(stored.shape[1], 'kept')];
  const values = at(stored, [row, own]);
  const positions = from.positions && at(from.positions, [row, own]);
  const [slot, outputs, store] = writerOf(to, row);
  lowering.inBoxes([row, own, slot], [row, own], [values, positions, ...outputs], (shader) => {
    const [name, width] = [shader.name(own), shader.uniform(from.width)];
    shader.declarations += `${declareOrder(stored.dtype, descending)}fn countIn(run: i32) -> i32 {
return clamp(${shader.uniform(length)} - run * ${shader.uniform(from.length)}, 0, ${width});
}\n`;
    const body = `let home = ${name} / ${width}; let run = home / ${MERGED_AT_ONCE};
var place = ${name} % ${width};
if (place < countIn(home)) {
let value = ${shader.load(values)}; let position = ${positions ? shader.load(positions) : 0};
for (var other = run * ${MERGED_AT_ONCE}; other < (run + 1) * ${MERGED_AT_ONCE}; other++) {
var low = 0; var high = select(countIn(other), 0, other == home);
while (low < high) {
let middle = (low + high) / 2;
let ${name} = other * ${width} + middle;
let peer = ${shader.load(values)};
if (select(precedes(peer, value), !precedes(value, peer), other < home)) { low = middle + 1; } else { high = middle; }
}
place += low;
}
${store(shader)}}
`;
    return shader.buildForEach([row, own], body, 16);
  });
}

/** `input` is `[rows, length]`. */
export function sortRows(
  lowering: Lowering,
  input: View,
  descending: boolean,
  sorted: Sorted,
): void {
  const [rows, length] = input.shape;
  const kept = ((sorted.values ?? sorted.positions) as View).shape[1];
  const ceiling = ceilingOf(length);
  const runsOf = (runLength: number): Runs => {
    if (runLength >= ceiling) return { ...sorted, length: runLength, width: kept };
    const isCut = typeof kept === 'number' && kept < runLength;
    const shape = [rows, isCut ? times(ceilDiv(length, runLength), kept) : length];
    return {
      values: lowering.temporary(input.dtype, shape),
      positions: sorted.positions && lowering.temporary('i32', shape),
      length: runLength,
      width: isCut ? kept : runLength,
    };
  };
  let runs = runsOf(powerFor(ceiling, THREADS));
  sortRuns(lowering, input, descending, runs);
  while (runs.length < ceiling) {
    const longer = runsOf(runs.length * MERGED_AT_ONCE);
    mergeRuns(lowering, length, descending, runs, longer);
    runs = longer;
  }
}

export function lowerSort(lowering: Lowering, { inputs, outputs, fields }: Routine<'sort'>): void {
  const [input, output] = [inputs[0], outputs[0]].map((view) =>
    inShape(view, [times(...view.shape.slice(0, -1)), view.shape[view.shape.length - 1]]),
  );
  sortRows(lowering, input, fields[0], fields[1] ? { positions: output } : { values: output });
}

export function lowerSortedSearch(lowering: Lowering, routine: Routine<'searchSorted'>): void {
  const [sorted, wanted] = routine.inputs;
  const [axis, probe] = [axisOf(times(...wanted.shape)), wholeAxis(sorted.shape[0], 'reduced')];
  const [value, output] = [wanted, routine.outputs[0]].map((view) =>
    at(inShape(view, [axis.size]), [axis]),
  );
  const peer = at(sorted, [probe]);
  lowering.inBoxes([axis, probe], [axis], [value, output, peer], (shader) => {
    shader.declarations += declareOrder(sorted.dtype, false);
    const body = `let value = ${shader.load(value)};
var low = 0; var high = ${shader.extent(probe)};
while (low < high) {
let ${shader.name(probe)} = (low + high) / 2;
let peer = ${shader.load(peer)};
if (${routine.fields[0] ? '!precedes(value, peer)' : 'precedes(peer, value)'}) { low = ${shader.name(probe)} + 1; } else { high = ${shader.name(probe)}; }
}
${shader.store(output, 'low')}`;
    return shader.buildForEach([axis], body, 16);
  });
}
