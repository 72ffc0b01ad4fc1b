// Plain loops that the engine's results are compared with.
import { dtypeInfo } from 'lazuli';
import { sizeOf } from './random.mjs';

// Globals are slow to reach from inside Jest's sandbox.
const { BigInt, Number, Math } = globalThis;

export const stridesOf = (shape) => shape.map((_, axis) => sizeOf(shape.slice(axis + 1)));

/** `offset` plus the dot product of `strides` with each position of `shape`, in row-major order. */
export function positions(shape, strides, offset = 0) {
  let current = Int32Array.of(offset);
  shape.forEach((size, axis) => {
    const next = new Int32Array(current.length * size);
    for (let i = 0, at = 0; i < current.length; i++) {
      for (let j = 0; j < size; j++) next[at++] = current[i] + j * strides[axis];
    }
    current = next;
  });
  return current;
}

export function pickAt(data, places) {
  const picked = new data.constructor(places.length);
  for (let i = 0; i < places.length; i++) picked[i] = data[places[i]];
  return picked;
}

/** The positions of the first element of each lane along `axes`, and of the others from there. */
export function lanesOf(shape, axes) {
  const strides = stridesOf(shape);
  const among = (isChosen) => {
    const keep = (_, axis) => axes.includes(axis) === isChosen;
    return positions(shape.filter(keep), strides.filter(keep));
  };
  return { starts: among(false), steps: among(true) };
}

/** `reduce` of each lane along `axes`. */
export function reduceLanes(data, shape, axes, reduce) {
  const { starts, steps } = lanesOf(shape, axes);
  const lane = new data.constructor(steps.length);
  return Array.from(starts, (start) => {
    for (let i = 0; i < steps.length; i++) lane[i] = data[start + steps[i]];
    return reduce(lane);
  });
}

/** Replaces each lane along `axis` by `transform` of it. */
export function mapLanes(data, shape, axis, transform) {
  const { starts, steps } = lanesOf(shape, [axis]);
  const result = new Array(data.length).fill(0);
  reduceLanes(data, shape, [axis], transform).forEach((lane, at) => {
    for (let i = 0; i < steps.length; i++) result[starts[at] + steps[i]] = lane[i];
  });
  return result;
}

/** Maps a whole number onto an integer dtype as its arithmetic does, in the form that `data()` gives. */
export function wrapperFor(dtype) {
  const { bytes, kind } = dtypeInfo(dtype);
  const wrap = kind === 'int' ? BigInt.asIntN : BigInt.asUintN;
  return bytes < 8 ? (x) => Number(wrap(8 * bytes, BigInt(x))) : (x) => wrap(8 * bytes, BigInt(x));
}

/** The sort order: NaN is the largest value, and -0 ties with 0. */
export const ascending = (x, y) => (x < y ? -1 : x > y ? 1 : (x !== x) - (y !== y));

/** The spacing of a float dtype's values around `x`. */
export function ulpAt(x, dtype) {
  const [fraction, leastExponent] = dtype === 'f32' ? [23, -126] : [52, -1022];
  const size = Math.abs(x);
  let exponent = Math.floor(Math.log2(size));
  if (2 ** exponent > size) exponent--;
  return 2 ** (Math.max(exponent, leastExponent) - fraction);
}
