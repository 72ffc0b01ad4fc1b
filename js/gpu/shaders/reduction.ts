// Elementwise passes and reductions. A workgroup takes a few outputs; the threads that share one
// each combine a short run in order, and then meet in a tree. Long reductions write partial
// results, which a later pass reduces in turn.
import type { DType } from '../../base/dtype.js';
import type { Combiner } from '../plan.js';
import { stepOn, type Access, type Axis } from './access.js';
import { countOf, reachOf, type Box } from './box.js';
import { combined, declareOrder, identityOf } from './combining.js';
import {
  axesIn,
  meetInTree,
  outputAxes,
  termDType,
  writeFormulas,
  writeOutputs,
  writeParts,
  type Parts,
  type Pass,
} from './pass.js';
import { THREADS, type Dispatch, type Shader } from './shader.js';
import {
  ceilDiv,
  exampleOf,
  guessOf,
  isAtMost,
  minus,
  plus,
  powerFor,
  roundUp,
  times,
  type Size,
} from './sizes.js';
import { lanesOf, typeOf } from './values.js';

// The most that one thread combines in order, while there is room for more partial results.
const RUN = 32;
// And when there is not. A run of n loses up to n / 2^24 of its terms' magnitudes.
const LONGEST_RUN = 512;

/** Neighbouring threads should read neighbouring elements of the largest input. */
function arrangementOf(pass: Pass, box: Box): { sharers: number; isAlong: boolean } {
  const [kept, reduced] = [outputAxes(pass), axesIn(pass, 'reduced')];
  const [outputs, length] = [kept, reduced].map((axes) => guessOf(countOf(box, axes)));
  const spanOf = (load: Access): number => {
    const [before, end] = reachOf(load, box);
    return load.buffer ? exampleOf(end) - exampleOf(before) : 0;
  };
  const largest = pass.body.loads.reduce((a, b) => (spanOf(b) > spanOf(a) ? b : a));
  const stepOf = (axes: Axis[]): number =>
    (axes.length > 0 && Math.abs(exampleOf(stepOn(largest, axes[axes.length - 1])))) || Infinity;
  // Whether those neighbours share an output.
  const isAlong = length > 1 && stepOf(reduced) <= stepOf(kept);
  const room = isAlong ? THREADS : THREADS / powerFor(outputs, 32);
  return { isAlong, sharers: powerFor(Math.floor(length / 8), room) };
}

export function partsOfReduction(pass: Pass, box: Box, mostParts: number): Parts {
  const size = countOf(box, axesIn(pass, 'reduced'));
  const { sharers } = arrangementOf(pass, box);
  const runs = (length: number): number => Math.ceil(guessOf(size) / (sharers * length));
  const count = Math.max(Math.min(mostParts, runs(RUN)), runs(LONGEST_RUN));
  const length = roundUp(ceilDiv(size, count), sharers);
  isAtMost(length, sharers * LONGEST_RUN);
  return { count, length };
}

/** How a running total is kept: its type, its identity, and the bodies of three functions. */
type Total = [type: string, identity: string, lift: string, combine: string, result: string];

type Combining = Pick<Pass, 'combiner' | 'shift' | 'positions' | 'positionOutput'>;

function totalOf(shader: Shader, dtype: DType, pass: Combining): Total {
  const combiner = pass.combiner as Combiner;
  const shift = pass.shift === undefined ? undefined : shader.uniform(pass.shift);
  if (shift && dtype === 'f32') {
    const factor = `bitcast<f32>((127 - ${shift}) << 23u)`;
    const result = pass.positionOutput ? 'bitcast<f32>(total.x)' : `scaledOnce(total, ${factor})`;
    const lift = 'vec2i(bitcast<i32>(x), position)';
    return ['vec2i', 'vec2i()', lift, `addOrScale(a, b, ${factor})`, result];
  }
  const identity = identityOf(combiner, dtype);
  if (!pass.positions) {
    const lift = shift ? `scaledDown(x, ${shift})` : 'x';
    return [typeOf(dtype), identity, lift, combined(combiner, dtype, 'a', 'b'), 'total'];
  }
  shader.declarations += `struct Found { x: ${typeOf(dtype)}, y: i32 }
${declareOrder(dtype, combiner === 'maximum', true)}fn better(a: Found, b: Found) -> Found {
let takesSecond = precedes(b.x, a.x) | (!precedes(a.x, b.x) & (b.y < a.y));
return Found(select(a.x, b.x, takesSecond), select(a.y, b.y, takesSecond));
}\n`;
  return [
    'Found',
    `Found(${identity}, 0x7fffffff)`,
    'Found(x, position)',
    'better(a, b)',
    'total.x',
  ];
}

/** Declares `totals`, `lift` and `combine`, each with `suffix`. Gives the identity, and the result of `total`. */
export function declareTotal(
  shader: Shader,
  term: DType,
  pass: Combining,
  suffix = '',
): [identity: string, result: string] {
  const [type, identity, lift, combine, result] = totalOf(shader, lanesOf(term), pass);
  shader.declarations += `var<workgroup> totals${suffix}: array<${type}, ${THREADS}>;
fn lift${suffix}(x: ${typeOf(term)}, position: i32) -> ${type} { return ${lift}; }
fn combine${suffix}(a: ${type}, b: ${type}) -> ${type} { return ${combine}; }
`;
  return [identity, result];
}

/** Several passes may share a dispatch, if none reads or overwrites what another writes. */
export function writeElementwise(shader: Shader, ...passes: Pass[]): Dispatch {
  let [body, before]: [string, Size] = ['', 0];
  for (const pass of passes) {
    const [code, result] = writeFormulas(shader, pass.body);
    body += `{
let own = group * ${THREADS} + thread - ${shader.uniform(before)};
if (u32(own) < u32(${shader.count(pass.axes)})) {
${shader.coordinates('own', pass.axes)}var incoming: ${typeOf(termDType(pass))};
if (${shader.holds(pass.termBounds)}) {\n${code}incoming = ${result};\n}
${writeOutputs(shader, pass)}}
}\n`;
    before = plus(before, countOf(shader.box, pass.axes));
  }
  return shader.build(body, ceilDiv(before, THREADS), before);
}

export function writeReduction(shader: Shader, pass: Pass, parts: Parts): Dispatch {
  const { box } = shader;
  const [kept, reduced] = [outputAxes(pass), axesIn(pass, 'reduced')];
  const { sharers, isAlong } = arrangementOf(pass, box);
  const together = THREADS / sharers;
  const pieces = ceilDiv(countOf(box, kept), together);
  const [identity, result] = declareTotal(shader, termDType(pass), pass);
  const [sharer, neighbour] = isAlong
    ? [`thread % ${sharers}`, `thread / ${sharers}`]
    : [`thread / ${together}`, `thread % ${together}`];
  const each = shader.uniform(parts.length);
  const [values, value] = writeFormulas(shader, pass.body);
  // Threads past the last output have no terms, but must reach the barriers.
  const body = `${writeParts(shader, pieces)}let sharer = ${sharer};
let output = piece * ${together} + ${neighbour};
let isWanted = output <= ${shader.uniform(minus(countOf(box, kept), 1))};
${shader.coordinates('output', kept)}var total = ${identity};
let end = select(0, min((part + 1) * ${each}, ${shader.count(reduced)}), isWanted);
for (var r = part * ${each} + sharer; r < end; r += ${sharers}) {
${shader.coordinates('r', reduced)}if (${shader.holds(pass.termBounds)}) {
${values}total = combine(total, lift(${value}, ${pass.positions ? shader.load(pass.positions) : 0}));
}
}
${meetInTree(sharers, isAlong ? 1 : together)}if (isWanted && sharer == 0) {
let incoming = ${result};
${writeOutputs(shader, pass, 'total.y')}}
`;
  return shader.build(body, times(pieces, parts.count), countOf(box, pass.axes));
}
