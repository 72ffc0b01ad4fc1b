// Matrix products, which convolutions are too.
import { countOf, type Box } from './box.js';
import { declareRight, leftOperand, writeBatch } from './operands.js';
import { axesIn, meetInTree, writeOutputs, writeParts, type Parts, type Pass } from './pass.js';
import { THREADS, type Dispatch, type Shader } from './shader.js';
import { ceilDiv, guessOf, isAtMost, powerFor, roundUp, times, type Size } from './sizes.js';

// Enough to keep a large GPU busy.
const WANTED_GROUPS = 256;
// A run of n terms loses up to n / 2^24 of their magnitudes. So a tile's sums move from registers to
// totals after each stretch of depth, and a workgroup takes a limited number of stretches.
const STRETCH = 256;
const DEEPEST_PART = 128 * STRETCH;
// Of a row by a matrix, the most depth that one thread takes.
const LONGEST_RUN = 1024;
// A multiply-add, in elements of other work.
export const WORK_OF_A_TERM = 2 ** -8;

const sizesOf = (pass: Pass, box: Box): Size[] =>
  (['kept', 'row', 'column', 'reduced'] as const).map((role) => countOf(box, axesIn(pass, role)));

const isOfOneRow = (pass: Pass): boolean => axesIn(pass, 'row').length === 0;

/** How many vectors a thread keeps along each side. The larger tile does twice the arithmetic for each load. */
function quadsOf(pass: Pass, box: Box): number {
  const [batches, rows, columns] = sizesOf(pass, box).map(guessOf);
  const groups = batches * Math.ceil(rows / 128) * Math.ceil(columns / 128);
  return Math.min(rows, columns) > 64 && groups >= WANTED_GROUPS / 2 ? 2 : 1;
}

const sharersOf = (depth: Size): number => powerFor(guessOf(depth) / 8, 32);

export function partsOfProduct(pass: Pass, box: Box, mostParts: number): Parts {
  const sizes = sizesOf(pass, box);
  const [batches, rows, columns, depth] = sizes.map(guessOf);
  const sharers = sharersOf(sizes[3]);
  const side = 64 * quadsOf(pass, box);
  const [tiles, shallowest, deepest] = isOfOneRow(pass)
    ? [Math.ceil((columns * sharers) / (4 * THREADS)), 64 * sharers, LONGEST_RUN * sharers]
    : [Math.ceil(rows / side) * Math.ceil(columns / side), 512, DEEPEST_PART];
  // With few tiles, the depth is split between workgroups too.
  const wanted = Math.min(WANTED_GROUPS / (batches * tiles), depth / shallowest, mostParts);
  const count = Math.max(Math.floor(wanted), Math.ceil(depth / deepest));
  const length = roundUp(ceilDiv(sizes[3], count), 32);
  isAtMost(length, deepest);
  return { count, length };
}

/** Declares `put`, which stores four sums side by side. */
function declarePut(shader: Shader, pass: Pass): void {
  const [rows, columns] = [axesIn(pass, 'row'), axesIn(pass, 'column')];
  const outputs = writeOutputs(shader, pass);
  shader.declarations += `fn put(part: i32, row: i32, first: i32, sums: vec4f) {
if (row >= ${shader.count(rows)}) { return; }
${shader.coordinates('row', rows)}for (var i = 0; i < min(4, ${shader.count(columns)} - first); i++) {
let column = first + i; let incoming = sums[i];
${shader.coordinates('column', columns)}${outputs}}
}\n`;
}

function writeDepths(shader: Shader, { length }: Parts, depth: Size): string {
  const each = shader.uniform(length);
  return `let first = part * ${each}; let end = clamp(${shader.uniform(depth)}, first, first + ${each});\n`;
}

/** Each thread takes four columns, and shares their depth with others. */
function writeRowProduct(shader: Shader, pass: Pass, parts: Parts): Dispatch {
  const [batches, , columns, depth] = sizesOf(pass, shader.box);
  const sharers = sharersOf(depth);
  const together = THREADS / sharers;
  const tiles = ceilDiv(columns, 4 * together);
  leftOperand(shader, pass).declareFour('left', true);
  const isAlong = declareRight(shader, pass);
  declarePut(shader, pass);
  // The sums, and their risks.
  shader.declarations += `var<workgroup> totals: array<mat2x4f, ${THREADS}>;
fn combine(a: mat2x4f, b: mat2x4f) -> mat2x4f { return a + b; }\n`;
  const [sharer, neighbour] = isAlong
    ? [`thread % ${sharers}`, `thread / ${sharers}`]
    : [`thread / ${together}`, `thread % ${together}`];
  const tileCount = shader.uniform(tiles);
  const body = `${writeParts(shader, times(batches, tiles))}let batch = piece / ${tileCount};
${writeBatch(shader, pass, 'batch')}${writeDepths(shader, parts, depth)}let sharer = ${sharer};
let column = 4 * (piece % ${tileCount} * ${together} + ${neighbour});
var sums: vec4f; var rowRange = emptyRange(); var range = emptyRange();
for (var k = first + 4 * sharer; k < end; k += ${4 * sharers}) {
let factors = left(0, k); let block = right(column, k);
sums += block * factors;
rowRange = Range(min(rowRange.least, leastKey(factors)), max(rowRange.most, abs(factors)));
range = including(range, block);
}
var total = mat2x4f(sums, riskInRow(rowRange, range, (end - first) / ${sharers} + 4));
${meetInTree(sharers, isAlong ? 1 : together)}if (sharer == 0) {
checkSums(total[0], total[1]);
put(part, 0, column, total[0]);
}
`;
  return shader.build(body, times(batches, tiles, parts.count), times(batches, columns, depth));
}

/** The code that keeps a thread's share of a tile in registers. */
function writeRegisters(quads: number): [declare: string, step: string, carry: string] {
  let [declare, step, carry] = ['', '', ''];
  for (let quad = 0; quad < quads; quad++) {
    step += `let across${quad} = slabs[s * width + x + ${512 + 16 * quad}];
let down${quad} = slabs[s * width + y + ${16 * quad}];\n`;
  }
  for (let place = 0; place < 4 * quads * quads; place++) {
    const [row, sum] = [Math.floor(place / quads), `sum${place}`];
    declare += `var ${sum} = vec4f();\n`;
    step += `${sum} = fma(vec4f(down${row >> 2}[${row % 4}]), across${place % quads}, ${sum});\n`;
    // An index that the compiler cannot know keeps the totals out of the registers.
    carry += `totals[zero() + ${place}] += ${sum}; ${sum} = vec4f();\n`;
  }
  return [declare, step, carry];
}

/**
 * A workgroup of 16 by 16 threads computes a square tile, a slab of depth at a time. Both slabs
 * together fill the 16 KiB of workgroup memory that every device has. Each is 128 blocks of 4 by 4,
 * so half of the threads fetch one, and half the other.
 */
function writeTiledProduct(shader: Shader, pass: Pass, parts: Parts): Dispatch {
  const [batches, rows, columns, depth] = sizesOf(pass, shader.box);
  const quads = quadsOf(pass, shader.box);
  const [side, slabDepth, vectors] = [64 * quads, 32 / quads, 4 * quads * quads];
  const tiles = [rows, columns].map((size) => ceilDiv(size, side));
  const [rowTiles, columnTiles] = tiles.map((count) => shader.uniform(count));
  const left = leftOperand(shader, pass);
  left.declareBlock('left');
  // Neighbouring threads fetch blocks that are neighbours in memory.
  const [leftPlace, rightPlace] = [left.runsInDepth, declareRight(shader, pass)].map((inDepth) =>
    inDepth
      ? `vec2i(block / ${slabDepth / 4}, block % ${slabDepth / 4})`
      : `vec2i(block % ${side / 4}, block / ${side / 4})`,
  );
  declarePut(shader, pass);
  const [declare, step, carry] = writeRegisters(quads);
  // Each slab is fetched while the one before is multiplied. Fetching and storing are each written
  // once, since compilers inline every call, and take seconds over many.
  const body = `${writeParts(shader, times(batches, ...tiles))}const width = ${side / 4}; const depth = ${slabDepth};
let column = piece % ${columnTiles} * ${side}; let row = piece / ${columnTiles} % ${rowTiles} * ${side};
let batch = piece / ${columnTiles} / ${rowTiles};
${writeBatch(shader, pass, 'batch')}${writeDepths(shader, parts, depth)}let x = thread % 16; let y = thread / 16;
let isLeft = thread < 128; let block = thread % 128;
let place = select(${rightPlace}, ${leftPlace}, isLeft);
let line = select(column, row, isLeft) + 4 * place.x;
let home = select(512, 0, isLeft) + 4 * place.y * width + place.x;
${declare}var totals: array<vec4f, ${vectors}>; var next: mat4x4f; var range = emptyRange();
for (var k = first - depth; k < end; k += depth) {
slabs[home] = next[0]; slabs[home + width] = next[1]; slabs[home + 2 * width] = next[2]; slabs[home + 3 * width] = next[3];
range = including(range, next);
workgroupBarrier();
let ahead = k + depth + 4 * place.y;
if (isLeft) { next = left(line, ahead); } else { next = right(line, ahead); }
if (k >= first) {
for (var s = 0; s < depth; s++) {
${step}}
if ((k + depth - first) % ${STRETCH} == 0 || k + depth >= end) {
${carry}}
}
workgroupBarrier();
}
shareRanges(range, home, place.y == 0, width, depth);
for (var i = 0; i < ${vectors}; i++) {
let own = i / ${quads};
let down = 4 * y + own / 4 * 64 + own % 4; let across = 4 * x + i % ${quads} * 64;
checkSums(totals[i], riskInTile(down, across, width, end - first));
put(part, row + down, column + across, totals[i]);
}
`;
  const work = times(batches, rows, columns, depth, WORK_OF_A_TERM);
  return shader.build(body, times(batches, ...tiles, parts.count), work);
}

export const writeProduct = (shader: Shader, pass: Pass, parts: Parts): Dispatch =>
  (isOfOneRow(pass) ? writeRowProduct : writeTiledProduct)(shader, pass, parts);
