// Elementwise arithmetic on shapes. Each gives undefined where the engine has to do it.
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { countOf } from '../../io/elements.js';
import { floorDiv, minus, plus, times } from '../../ops/composite.js';
import type { Size } from '../../values/dim.js';
import { isFloat, isSmall, Known, positionOf, type Given } from './data.js';
import { fixed, isAtLeast, isEqual, larger, smaller } from './sizes.js';

export type Fold = (...operands: Size[]) => Size | boolean | undefined;

function fits(entry: Size | boolean | undefined, dtype: DType): boolean {
  if (typeof entry !== 'number')
    return entry !== undefined && (typeof entry === 'boolean' || dtypeInfo(dtype).bytes >= 4);
  const { min, max } = dtypeInfo(dtype);
  // Whole floats are exact, unless they are zeros, which have a sign.
  if (isFloat({ dtype })) return Number.isInteger(entry) && entry !== 0 && Math.abs(entry) < 256;
  return Number.isSafeInteger(entry) && entry >= min && entry <= max;
}

/** `dtype` is that of a result that is not a boolean. The default is the last input's. */
export function folded(inputs: readonly Given[], fold: Fold, dtype?: DType): Known | undefined {
  const isWhole = (x: Given): x is Known =>
    x instanceof Known &&
    x.entries.every((entry) => typeof entry === 'object' || Number.isInteger(entry));
  if (inputs.length < fold.length || !inputs.every(isWhole)) return;
  const { shape } = inputs.reduce((a, b) =>
    b.rank > a.rank || (b.rank === a.rank && a.entries.length === 1) ? b : a,
  );
  const broadcasts = (x: Known): boolean =>
    x.shape.every((size, axis) => size === 1 || size === shape[shape.length - x.rank + axis]);
  if (!inputs.every(broadcasts) || countOf(shape) === 0) return;
  const entries = Array.from({ length: countOf(shape) }, (_, at) =>
    fold(...inputs.map((x) => x.at(positionOf(at, shape)) as Size)),
  );
  const type =
    typeof entries[0] === 'boolean' ? 'bool' : (dtype ?? inputs[inputs.length - 1].dtype);
  const isRight = isSmall(type, entries.length) && entries.every((entry) => fits(entry, type));
  return isRight ? Known.of(type, shape, entries as Size[]) : undefined;
}

const isOrdinary = (a: Size, b: Size): boolean => isAtLeast(a, 0) && isAtLeast(b, 1);
const remainder = (a: Size, b: Size): Size => minus(a, times(floorDiv(a, fixed(b)), b));
// The engine's sizes refuse to overflow, where a tensor wraps.
const modest =
  (fold: (a: Size, b: Size) => Size): Fold =>
  (a, b) =>
    [a, b].every((size) => typeof size !== 'number' || Math.abs(size) < 2 ** 31)
      ? fold(a, b)
      : undefined;

export const FOLDS = {
  add: modest(plus),
  sub: modest(minus),
  mul: modest(times),
  neg: (a) => modest(minus)(0, a),
  div: (a, b) => (isOrdinary(a, b) ? floorDiv(a, fixed(b)) : undefined),
  mod: (a, b) => (isOrdinary(a, b) ? remainder(a, b) : undefined),
  maximum: larger,
  minimum: smaller,
  equal: isEqual,
  greaterEqual: isAtLeast,
  lessEqual: (a, b) => isAtLeast(b, a),
  less: (a, b) => !isAtLeast(a, b),
  greater: (a, b) => !isAtLeast(b, a),
  not: (a) => a === 0,
  and: (a, b) => a !== 0 && b !== 0,
  or: (a, b) => a !== 0 || b !== 0,
  where: (condition, a, b) => (condition ? a : b),
} satisfies Record<string, Fold>;
