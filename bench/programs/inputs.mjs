// Inputs and checksums that inputs.py computes too.
import { tensor } from '../../dist/index.js';

/** Numbers in [0, 1) from a hash of each position, so that Python can make the same ones. */
export function noise(count, seed) {
  const values = new Float64Array(count);
  for (let i = 0; i < count; i++) {
    let bits = Math.imul(i + 1, 0x9e3779b1) + seed;
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    values[i] = ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
  return values;
}

/** A sum of magnitudes that is weighted by position, so that a misplaced element changes it. */
export function checksum(arrays) {
  let total = 0;
  for (const values of arrays) {
    for (let i = 0; i < values.length; i++) total += Math.abs(values[i]) * (1 + (i % 7));
  }
  return total;
}

export function random(shape, seed) {
  const count = shape.reduce((product, size) => product * size);
  return tensor(noise(count, seed), { shape });
}
