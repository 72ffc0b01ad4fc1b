// Attention. A thread takes one query and some of the keys, and keeps a softmax that it rescales
// whenever it meets a higher score. No score is stored.
import {
  at,
  axesOf,
  axisOf,
  Refusal,
  stepOn,
  weighted,
  wholeAxis,
  type Access,
  type Axis,
  type View,
} from '../shaders/access.js';
import { countOf } from '../shaders/box.js';
import { meetInTree, shareTotal } from '../shaders/pass.js';
import { THREADS, type Dispatch, type Shader } from '../shaders/shader.js';
import {
  ceilDiv,
  guessOf,
  isAtMost,
  minus,
  pinned,
  powerFor,
  times,
  type Size,
} from '../shaders/sizes.js';
import { cast } from '../shaders/values.js';
import type { Lowering } from './lowering.js';
import type { Routine } from './routine.js';

// A query and its share of the results stay in registers.
const DEEPEST = 256;
const WIDEST_TILE = 64;
// The most keys that one thread adds up in order.
const LONGEST_RUN = 512;
const WANTED_THREADS = 2 ** 15;

function sharersOf(keys: Size, queries: number): number {
  const length = guessOf(keys);
  const useful = Math.min(queries < THREADS ? length : length / 8, WANTED_THREADS / queries);
  const sharers = powerFor(Math.max(useful, (4 * length) / LONGEST_RUN), THREADS);
  if (!isAtMost(keys, sharers * LONGEST_RUN)) throw new Refusal('it has too many keys for the GPU');
  return sharers;
}

/** Declares `four`, the elements along `axis` from `first` on, with zeros past its end. */
function writeFour(shader: Shader, access: Access, axis: Axis, first: string): string {
  const [name, size] = [shader.name(axis), pinned(axis.size)];
  if (stepOn(access, axis) === 1 && access.buffer) {
    return `let ${name} = ${first};
let four = select(vec4f(), ${shader.loadFloats(access)}, vec4i(0, 1, 2, 3) + ${name} < vec4i(${size}));\n`;
  }
  return `var four = vec4f();
for (var ${name} = ${first}; ${name} < min(${first} + 4, ${size}); ${name}++) {
four[${name} % 4] = ${cast(access.dtype, 'f32', shader.load(access))};
}\n`;
}

const declareSharing = (
  sharers: number,
): string => `var<workgroup> totals: array<vec4f, ${THREADS}>;
fn plus(a: vec4f, b: vec4f) -> vec4f { return a + b; }
fn weightOf(score: f32, peak: f32) -> f32 { return select(exp(max(score - peak, -86.0)), 0.0, score - peak < -86.0); }
${['plus', 'max']
  .map(
    (combine) => `fn ${combine}OfAll(own: vec4f, thread: i32, sharer: i32) -> vec4f {
var total = own;
${meetInTree(sharers, THREADS / sharers, combine)}${shareTotal(THREADS / sharers)}workgroupBarrier();
return total;
}\n`,
  )
  .join('')}`;

export function lowerAttention(lowering: Lowering, routine: Routine<'attention'>): void {
  const { shape, inputs, outputs, fields } = routine;
  const [q, k, v, lengths, given] = inputs as [View, View, View, View, View?];
  const [batch, query] = [axesOf(shape.slice(0, -2)), axisOf(shape[shape.length - 2])];
  const [key, depth] = k.shape.slice(-2).map((size) => wholeAxis(size, 'reduced'));
  const column = wholeAxis(shape[shape.length - 1], 'column');
  if (pinned(depth.size) > DEEPEST) throw new Refusal('its heads are too wide for the GPU');
  const queries = at(q, [...batch, query, depth]);
  const [keys, values] = [at(k, [...batch, key, depth]), at(v, [...batch, key, column])];
  const [length, output] = [at(lengths, batch), at(outputs[0], [...batch, query, column])];
  const scores = [...batch, query, key].slice(-(given?.shape.length ?? 0));
  const bias =
    given &&
    at(
      given,
      given.shape.map((size, axis) => (size === 1 ? 0 : scores[axis])),
    );
  const rows = [...batch, query];
  const tiles = Math.ceil(pinned(column.size) / WIDEST_TILE);
  const [depthQuads, columnQuads] = [depth, column].map(({ size }) => Math.ceil(pinned(size) / 4));
  const quads = Math.min(columnQuads, WIDEST_TILE / 4);
  const workEach = times(key.size, (depthQuads + quads) / 16);

  const write = (shader: Shader): Dispatch => {
    const count = countOf(shader.box, rows);
    const sharers = sharersOf(key.size, guessOf(count));
    const together = THREADS / sharers;
    const [keyName, capacity] = [shader.name(key), shader.extent(key)];
    const later = shader.position(weighted([minus(query.size, 1), query], [1, -1]));
    shader.declarations += declareSharing(sharers);
    const body = `let sharer = thread / ${together};
let row = group / ${tiles} * ${together} + thread % ${together};
let isWanted = row < ${shader.uniform(count)};
let firstColumn = group % ${tiles} * ${WIDEST_TILE};
${shader.coordinates('row', rows)}let keyCount = select(0, ${shader.load(length)}, isWanted);
doubtIf(u32(keyCount) > u32(${capacity}), UNANSWERED);
let seen = clamp(keyCount, 0, ${capacity})${fields[1] ? ` - max(${later}, 0)` : ''};
var query: array<vec4f, ${depthQuads}>;
for (var i = 0; i < ${depthQuads}; i++) {
${writeFour(shader, queries, depth, '4 * i')}query[i] = four;
}
var peak = -0x1.fffffep127f; var weights = 0.0; var sums: array<vec4f, ${quads}>;
for (var ${keyName} = sharer; ${keyName} < seen; ${keyName} += ${sharers}) {
let bias = ${bias ? shader.load(bias) : '0.0'};
${bias ? 'if (bitcast<u32>(bias) == (INFINITY | SIGN)) { continue; }' : ''}
var terms = vec4f();
for (var i = 0; i < ${depthQuads}; i++) {
${writeFour(shader, keys, depth, '4 * i')}terms = fma(query[i], four, terms);
}
let score = hidden(dot(terms, vec4f(1)) * bitcast<f32>(${shader.uniform(fields[0])}) + bias);
doubtIf(!isFinite(score), UNANSWERED);
let higher = max(peak, score);
let fade = weightOf(peak, higher); let weight = weightOf(score, higher);
peak = higher;
weights = weights * fade + weight;
for (var i = 0; i < ${quads}; i++) {
${writeFour(shader, values, column, 'firstColumn + 4 * i')}sums[i] = sums[i] * fade + weight * four;
}
}
let fade = weightOf(peak, maxOfAll(vec4f(peak), thread, sharer).x);
let allWeights = plusOfAll(vec4f(weights * fade), thread, sharer).x;
for (var i = 0; i < ${quads}; i++) {
let results = plusOfAll(sums[i] * fade, thread, sharer) / max(allWeights, 0.5);
for (var lane = 0; lane < 4; lane++) {
let ${shader.name(column)} = firstColumn + 4 * i + lane;
if (isWanted && sharer == 0 && ${shader.name(column)} < ${pinned(column.size)}) {
doubtIf(!isFinite(hidden(results[lane])), UNANSWERED);
${shader.store(output, 'results[lane]')}}
}
}
`;
    return shader.build(body, times(ceilDiv(count, together), tiles), times(count, workEach));
  };
  const accesses = [queries, keys, values, length, bias, output];
  lowering.inBoxes([...rows, key, depth, column], rows, accesses, write, workEach);
}
