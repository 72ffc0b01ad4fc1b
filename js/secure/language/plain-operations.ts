// Operations at a host or on constants: the ordinary ones, with the rules of each type.
import { isPlainObject } from '../../base/arguments.js';
import { ArithmeticMethods } from '../../ops/arithmetic.js';
import { isList } from '../../ops/array-operands.js';
import { concat, stack } from '../../ops/creation.js';
import { LogicMethods } from '../../ops/logic.js';
import { NodeReference, SizeReference } from '../../engine/references.js';
import { OpError } from '../../base/errors.js';
import type { Value } from '../../values/classes.js';
import { boundsAfter, boundsAround, boundsIn, type Bounded, type Bounds } from './bounds.js';
import {
  checkRange,
  checkScalarShows,
  isScalar,
  roundTo,
  scalarShare,
  wrapFloats,
} from './encoding.js';
import { checkMirroredAt, Held, refuse, refuseOperand, stepAfter } from './held.js';
import { mirror, mirrorRecipe } from './moves.js';
import type { Placement } from './placements.js';
import { isNegative, readsSign, signedFloats, signedReading } from './signed.js';
import {
  checkType,
  isFixed,
  isRing,
  isSharedType,
  plainDTypeOf,
  refuseOtherDType,
  sameType,
  type SecureType,
} from './types.js';

/** They only rearrange or select elements. */
export const LAYOUT_OPERATIONS = new Set(
  `view reshape asContiguous transpose broadcast slice flip squeeze unsqueeze slidingWindow pad tile
  withSlice take concat stack`.split(/\s+/),
);

// Their scalars are elements, and so wrap as the type does.
const ELEMENT_OPERATIONS = new Set(['add', 'sub', 'mul', 'and', 'or', 'xor', 'where']);
// Their scalars go into the result, which fixed point then rounds.
const ROUNDING_OPERATIONS = new Set(
  'add sub where maximum minimum clamp clampMin clampMax'.split(' '),
);
// On floats, these give the same bits on every build. The others may use a fused multiply-add.
const EXACT_OPERATIONS = new Set([
  ...LAYOUT_OPERATIONS,
  ...`cast bitcast add sub mul div neg abs sign sqrt relu floor ceil round trunc where clamp clampMin
  clampMax maximum minimum max min argmax argmin sum sort argsort equal notEqual less lessEqual greater
  greaterEqual`.split(/\s+/),
]);
const ON_BITS: Partial<Record<string, string>> = { add: 'xor', sub: 'xor', neg: 'asContiguous' };
const COUNTING_OPERATIONS = new Set(['sum', 'cumsum', 'nanSum', 'mean', 'matmul']);

/** Replaces each leaf of an operation's arguments, which may be in a list or among options. */
export function mapArguments(
  items: readonly unknown[],
  change: (leaf: unknown) => unknown,
): unknown[] {
  return items.map((item) => {
    if (Array.isArray(item)) return item.map((entry) => change(entry));
    if (!isPlainObject(item)) return change(item);
    return Object.fromEntries(Object.entries(item).map(([key, value]) => [key, change(value)]));
  });
}

/** Calls the tensor method or function of this name. The first item is its subject. */
export function callOrdinary(
  name: string,
  [subject, ...rest]: readonly unknown[],
): Value | Value[] {
  if (name === 'concat' || name === 'stack')
    return (name === 'concat' ? concat : stack)(subject as Value[], rest[0] as number);
  return (subject as Record<string, (...items: unknown[]) => Value>)[name](...rest);
}

export function refuseCountingBits(operation: string): never {
  throw new OpError(
    'UnsupportedDType',
    `${operation}: bits add by exclusive or; to count them, use where(1, 0) first`,
  );
}

/** A list may stand for a tensor's operand. Here it would have no type and no bounds. */
function refuseLists(operation: string, items: readonly unknown[]): void {
  const isElementwise = [ArithmeticMethods, LogicMethods].some(({ prototype }) =>
    Object.hasOwn(prototype, operation),
  );
  const others: Partial<Record<string, unknown>> = {
    matmul: items[1],
    conv2d: items[1],
    withSlice: items[2],
    scatter: items[2],
    pad: (items[2] as { value?: unknown } | undefined)?.value,
  };
  const list = (isElementwise ? items : [others[operation]]).find(isList);
  if (list) refuseOperand(operation, list);
}

function commonPlacement(operation: string, operands: readonly Held[]): Placement {
  const { placement } = operands.find((x) => x.placement.kind === 'host') ?? operands[0];
  for (const x of operands) {
    if (x.placement.kind === 'mirrored') checkMirroredAt(operation, x, placement);
    else if (!x.placement.equals(placement)) {
      refuse(
        operation,
        `the operands are at ${String(placement)} and ${String(x.placement)}; share them, or reveal one to the other's host`,
      );
    }
  }
  return placement;
}

/** The types that the result may take: a condition's does not count. */
function elementTypes(operation: string, operands: readonly Held[], items: readonly unknown[]) {
  const types = operands.slice(operation === 'where' ? 1 : 0).map((x) => x.type);
  const [first, ...others] = types.filter(isFixed);
  const other = others.find((type) => !sameType(type, first));
  if (other)
    throw new OpError(
      'UnsupportedDType',
      `${operation}: cannot mix ${String(first)} and ${String(other)}`,
    );
  const countsBits = types.length === 0 && operands[0].type === 'bit';
  const areWhole = items.slice(1).every((x) => typeof x === 'bigint' || Number.isInteger(x));
  return countsBits && areWhole ? (['ring64'] as SecureType[]) : types;
}

const isFloat = (x: Value): boolean => x.dtype.includes('f');

/** The result of an operation, at the host or the mirror where its operands are. */
function placeResult(
  operation: string,
  placement: Placement,
  operands: readonly Held[],
  [type, x]: [SecureType, Value],
  bounds: Bounds,
): Held {
  if (placement.kind === 'host') {
    const lineage = stepAfter(operands.map((held) => held.lineage));
    return new Held(placement, type, [x], lineage, { bounds });
  }
  const isInexact =
    !EXACT_OPERATIONS.has(operation) && (isFloat(x) || operands.some((y) => isFloat(y.parts[0])));
  return isInexact || operands.some((held) => held.variesByBuild)
    ? mirrorRecipe(operation, placement, [type, x], bounds)
    : mirror(operation, placement, type, x);
}

function castPlain(x: Held, to: unknown): Held {
  const type = checkType('cast', to);
  const dtype = plainDTypeOf(type);
  const toFloats = isFixed(type) || dtype.includes('f');
  const plain = isRing(x.type) && toFloats ? signedFloats(x.parts[0]) : x.parts[0];
  const host = x.placement.kind === 'host' ? x.placement.names[0] : undefined;
  const what = host === undefined ? 'the constant' : `what '${host}' casts`;
  let cast: Value;
  if (isFixed(type)) cast = checkRange('cast', type, roundTo(type, plain), what, host);
  else if (isRing(type) && isFloat(plain))
    cast = wrapFloats(type, checkRange('cast', type, plain.cast('f64'), what, host));
  else if (x.type === 'ring64' && type === 'ring128')
    cast = isNegative(plain).where(plain.neg().cast(dtype).neg(), plain.cast(dtype));
  else cast = plain.cast(dtype);
  const [low, high] = x.bounds;
  const bounds = boundsIn(type, isRing(type) ? [Math.trunc(low), Math.trunc(high)] : x.bounds);
  return placeResult('cast', x.placement, [x], [type, cast], bounds);
}

/** The arguments as the ordinary operation takes them. */
function plainArguments(
  operation: string,
  operands: readonly Held[],
  items: readonly unknown[],
  elements: SecureType | undefined,
  isSigned: boolean,
): unknown[] {
  const ring = operands.map((x) => x.type).find(isRing);
  const isAlone = operands.every((x) => x.parts[0].dtype === operands[0].parts[0].dtype);
  const signed = ring && isSigned ? signedReading(operation, ring, isAlone) : undefined;
  return mapArguments(items, (item) => {
    if (item instanceof Held) return signed?.value(item) ?? item.parts[0];
    if (item instanceof NodeReference || item instanceof SizeReference)
      refuseOperand(operation, item);
    if (!isScalar(item)) return item;
    if (isFixed(elements)) {
      if (ROUNDING_OPERATIONS.has(operation)) checkScalarShows(operation, elements, item);
    } else if (isSharedType(elements) && ELEMENT_OPERATIONS.has(operation)) {
      return scalarShare(operation, elements, item);
    }
    return signed?.scalar(item) ?? item;
  });
}

const boundedArguments = (items: readonly unknown[]): Bounded[] =>
  items.flat().flatMap((item): Bounded[] => {
    if (item instanceof Held) return [item];
    const number = typeof item === 'bigint' ? item : Number(item);
    return isScalar(item) ? [{ bounds: boundsAround(number, number), size: 1, shape: [] }] : [];
  });

export function operatePlain(
  operation: string,
  operands: readonly Held[],
  items: readonly unknown[],
): Held | Held[] {
  if (operation === 'cast') return castPlain(operands[0], items[1]);
  refuseLists(operation, items);
  const placement = commonPlacement(operation, operands);
  const types = elementTypes(operation, operands, items);
  const areBits = types.includes('bit') && types.every((type) => plainDTypeOf(type) === 'bool');
  if (areBits && COUNTING_OPERATIONS.has(operation)) refuseCountingBits(operation);
  const elements = areBits ? 'bit' : (types.find(isRing) ?? types.find(isFixed));

  const call = (isSigned: boolean) =>
    callOrdinary(
      (areBits && ON_BITS[operation]) || operation,
      plainArguments(operation, operands, items, elements, isSigned),
    );
  let results = call(readsSign(operation) || operands.some((x) => isFloat(x.parts[0])));
  // Whatever makes floats of a ring's elements depends on their size.
  if (isRing(elements) && operation !== 'bitcast' && [results].flat().some(isFloat))
    results = call(true);

  const settle = (result: Value): Held => {
    refuseOtherDType(operation, result.dtype);
    const wasSigned = elements === 'ring64' && result.dtype === 'i64' && readsSign(operation);
    const x = wasSigned ? result.bitcast('u64') : result;
    const candidates = operation === 'bitcast' ? [] : types.filter(isSharedType);
    if (operands.some((operand) => isSharedType(operand.type))) candidates.push('bit');
    const type = candidates.find((candidate) => plainDTypeOf(candidate) === x.dtype) ?? x.dtype;
    const isLayout = LAYOUT_OPERATIONS.has(operation);
    const rounded =
      isFixed(type) && (!isLayout || operation === 'pad' || operation === 'withSlice')
        ? roundTo(type, x)
        : x;
    const bounds = boundsAfter(operation, boundedArguments(items), x);
    // Rounding to another dtype would move a bound, but nothing rounds what is only rearranged.
    const isSame = isLayout && operation !== 'withSlice' && operands.length === 1;
    return placeResult(
      operation,
      placement,
      operands,
      [type, rounded],
      isSame ? bounds : boundsIn(type, bounds),
    );
  };
  return Array.isArray(results) ? results.map(settle) : settle(results);
}
