// Results are too large to send between processes, so each is reduced to a random projection per
// block. Every element counts, in its position, and two projections differ by about the Euclidean
// distance between the blocks.

import { seededRandom } from './inputs.mjs';

const BLOCKS = 256;
// An error is judged against its block's norm, which a lone value near zero would make too strict.
const SMALLEST_BLOCK = 64;

export function fingerprint({ shape, data }) {
  const random = seededRandom(0);
  const blockLength = Math.max(SMALLEST_BLOCK, Math.ceil(data.length / BLOCKS));
  const blocks = [];
  for (let start = 0; start < data.length; start += blockLength) {
    const end = Math.min(start + blockLength, data.length);
    let projection = 0;
    let squares = 0;
    for (let i = start; i < end; i++) {
      const value = Number(data[i]);
      const weight = random() * 2 - 1;
      // Weights stay away from zero, where they would hide an element.
      projection += value * (weight + Math.sign(weight) / 2);
      squares += value * value;
    }
    blocks.push({ start, projection, norm: Math.sqrt(squares) });
  }
  const isFloat = data instanceof Float32Array || data instanceof Float64Array;
  return { shape: [...shape], isFloat, blocks };
}

function outputDifference(ours, theirs, tolerance) {
  if (String(ours.shape) !== String(theirs.shape)) {
    return `shape [${ours.shape}] against [${theirs.shape}]`;
  }
  if (ours.blocks.length !== theirs.blocks.length) return 'different element counts';
  for (const [index, { start, projection, norm }] of ours.blocks.entries()) {
    const other = theirs.blocks[index].projection;
    const allowed = ours.isFloat ? tolerance * norm : 0;
    // A NaN may arrive as null, which arithmetic would take for zero.
    const finite = Number.isFinite(projection) && Number.isFinite(other);
    if (!finite || Math.abs(projection - other) > allowed) {
      return `the block from element ${start} projects to ${projection} against ${other}`;
    }
  }
}

/** Describes the first difference between two lists of fingerprints, if there is one. */
export function findDifference(ours, theirs, tolerance) {
  if (ours.length !== theirs.length) return `${ours.length} outputs against ${theirs.length}`;
  for (const [index, output] of ours.entries()) {
    const difference = outputDifference(output, theirs[index], tolerance);
    if (difference) return `output ${index}: ${difference}`;
  }
}
